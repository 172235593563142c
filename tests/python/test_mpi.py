import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.skipif(not importlib.util.find_spec("mpi4py"), reason="needs mpi4py")
def test_three_ranks_give_the_bits_of_one():
    command = [HERE.parent / "mpi" / "mpirun.sh", "3", sys.executable, "-m", "mpi4py"]
    ran = subprocess.run(
        [*command, HERE / "on_ranks.py"], capture_output=True, text=True, timeout=300
    )
    assert ran.stdout.count("all is well") == 3, ran.stderr

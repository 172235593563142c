"""test_mpi.py runs this on three ranks."""

import numpy as np
import pytest
from conftest import HAS_GPU, ON_MOCK, arrays_of
from mpi4py import MPI

import stenciltune
from stenciltune import mpi

CONFIG = {
    "Inputs": [{"Name": "u", "Type": "float"}],
    "Arguments": [{"Name": "rate", "Type": "float", "Value": 0.5}],
    "Stages": [{"Name": "half", "Scale": 0.5, "Expression": "u(1, 1)"}],
    "Outputs": [
        {"Name": "v", "Type": "float", "Feeds": "u", "Expression": "rate * half(0, -1) + y"}
    ],
    "Reductions": [{"Name": "total", "Op": "sum", "Expression": "u(0, 0)"}],
    "Border": "wrap",
}
stencil = stenciltune.stencil({"Stencil": CONFIG})
whole = np.random.default_rng(0).random((40, 12, 3), np.float32)
options = {"arguments": {"rate": 0.25}, "steps": 3}
arrays = arrays_of("cupy" if HAS_GPU or ON_MOCK else "numpy")
expected, totals = stencil(whole, channels=3, **options)

grid = mpi.Grid(stencil, (12, 40), MPI.COMM_WORLD.Create_cart([3]), channels=3)
assert (grid.ranks, grid.size[1]) == ((1, 3, 1), [14, 14, 12][MPI.COMM_WORLD.rank])
own = whole[grid.index("u")]
for given, download in [(own, np.array), (arrays.upload(own), arrays.download)]:
    result, own_totals = map(download, grid(given, **options))
    np.testing.assert_array_equal(result, expected[grid.index("v")], strict=True)
    np.testing.assert_array_equal(own_totals, totals, strict=True)

for wrong, words in [
    ((own[1:],), "rank 1: the input 'u' is 12x13"),
    ((), "rank 1: expected inputs"),
]:
    with pytest.raises(stenciltune.BadInputError, match=words):
        grid(*(wrong if MPI.COMM_WORLD.rank == 1 else (own,)))
with pytest.raises(stenciltune.BadInputError, match="thinner than its halo"):
    mpi.Grid(stencil, (4, 8), ranks=(1, 3))
is_odd = MPI.COMM_WORLD.rank == 1
with pytest.raises(stenciltune.BadInputError, match="rank 1: a count of ranks cannot be"):
    mpi.Grid(stencil, (12, 40), ranks=(1, 2**32 if is_odd else 3))
with pytest.raises(stenciltune.BadInputError, match="rank 1: a grid takes a Stencil"):
    mpi.Grid("gaussian3" if is_odd else stencil, (12, 40))
with pytest.raises(stenciltune.BadInputError, match="rank 1: TypeError"):
    grid.tune(seed=None if is_odd else 0)
with pytest.raises(stenciltune.BadInputError, match="rank 1: the input 'u' is"):
    grid(own[:0] if is_odd else own)
grid.close()
grid.close()
with pytest.raises(stenciltune.BadInputError, match="closed"):
    grid(own)
print("all is well")

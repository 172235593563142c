"""The `stenciltune` command, which is a program inside this package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    command = Path(__file__).parent / "bin" / "stenciltune"
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, which a program inherits.
    os.execv(command, ["stenciltune", *sys.argv[1:]])


if __name__ == "__main__":
    main()

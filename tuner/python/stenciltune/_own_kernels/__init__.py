"""Kernel Tuner's two calls. Each becomes a T1 file, which the library tunes or runs."""

from .run import run_kernel
from .tune import tune_kernel

__all__ = ["run_kernel", "tune_kernel"]

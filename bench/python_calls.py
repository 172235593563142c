"""The host's time for a call from Python, beside that of each library's own operations.

The image is so small that the GPU keeps up. Each figure is the median of 15 rounds of 300 calls,
each of which returns a new array. It needs a GPU, CuPy, PyTorch and JAX.
"""

import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import stenciltune

SHAPE = (256, 256)
ROUNDS, CALLS = 15, 300


def report(name: str, call: Callable[[], Any], wait: Callable[[Any], Any], target: int = 0) -> None:
    rounds = []
    for _ in range(ROUNDS):
        wait(call())
        start = time.perf_counter()
        for _ in range(CALLS):
            call()
        rounds.append((time.perf_counter() - start) / CALLS * 1e6)
    aim = f"  (target {target})" if target else ""
    print(f"{name:44}{statistics.median(rounds):7.1f} us{aim}", flush=True)


@stenciltune.define
def difference(src: Any) -> Any:
    return src(1, 0) - src(-1, 0)


def time_cupy(blur: stenciltune.Stencil, convolve: stenciltune.Stencil) -> None:
    import cupy
    from cupyx.scipy import ndimage

    def wait(_: Any) -> None:
        cupy.cuda.Device().synchronize()

    image, out = cupy.zeros((2, *SHAPE), "uint8")
    floats, weights = cupy.zeros(SHAPE, "float32"), [[0.1] * 3] * 3
    own_weights, plus_one = cupy.ones((3, 3)), cupy.ElementwiseKernel("T a", "T b", "b = a + 1")
    report("CuPy", lambda: blur(image), wait, target=12)
    report("  with out", lambda: blur(image, out=out), wait)
    report("  with nine weights", lambda: convolve(floats, arguments={"w": weights}), wait)
    report("  a defined function", lambda: difference(image), wait)
    report("  its ElementwiseKernel", lambda: plus_one(image), wait)
    report("  its ndimage.correlate", lambda: ndimage.correlate(floats, own_weights), wait)


def time_pytorch(blur: stenciltune.Stencil, convolve: stenciltune.Stencil) -> None:
    import torch

    def wait(_: Any) -> None:
        torch.cuda.synchronize()

    image, out = torch.zeros((2, *SHAPE), dtype=torch.uint8, device="cuda")
    learnt = torch.zeros(SHAPE, device="cuda", requires_grad=True)
    report("PyTorch", lambda: blur(image), wait, target=15)
    report("  with out", lambda: blur(image, out=out), wait)
    report("  a defined function", lambda: difference(image), wait)
    report("  recorded by autograd", lambda: convolve(learnt), wait)
    report("  its x + 1", lambda: image + 1, wait)


def time_jax(blur: stenciltune.Stencil) -> None:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax

    image = jax.numpy.zeros(SHAPE, "uint8")
    report("JAX, outside jit", lambda: blur(image), jax.block_until_ready, target=100)
    report("  its x + 1", lambda: image + 1, jax.block_until_ready)


if __name__ == "__main__":
    gaussian3, conv3 = stenciltune.stencil("gaussian3"), stenciltune.stencil("conv3")
    time_cupy(gaussian3, conv3)
    time_pytorch(gaussian3, conv3)
    time_jax(gaussian3)

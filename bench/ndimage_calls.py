"""Twenty common calls, of stenciltune.ndimage and of cupyx.scipy.ndimage, untuned.

Both get the same CuPy arrays, weights and footprints included, and return a new array. A time is
the wall clock from Python over calls made back to back, until the GPU has finished: the median of
7 rounds. Calls go round enough copies of the image that none finds it in L2. Our result must
agree with SciPy's on a corner of the image. It needs a GPU, CuPy and SciPy.
"""

import argparse
import contextlib
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

import stenciltune
from stenciltune import ndimage

PLANE, VOLUME = (2160, 3840), (256, 256, 256)
ROUNDS, ROUND_SECONDS, BYTES_IN_TURN = 7, 0.02, 200 << 20
TARGET_RATIO = 5


class Call(NamedTuple):
    function: str
    kind: str
    shape: tuple[int, ...]
    options: dict[str, Any]

    def __str__(self) -> str:
        shown = {
            k: "x".join(map(str, v.shape)) if np.ndim(v) > 1 else v for k, v in self[3].items()
        }
        options = ", ".join(f"{name}={value}" for name, value in shown.items())
        return f"{self.function}({options}), {self.kind}, {len(self.shape)}D"


def random_weights(*shape: int) -> Any:
    return np.random.default_rng(0).random(shape, np.float32)


DISC = np.hypot(*np.mgrid[-5:6, -5:6]) <= 5
CALLS = [
    Call("gaussian_filter", "float32", PLANE, {"sigma": 1}),
    Call("gaussian_filter", "float32", PLANE, {"sigma": 4}),
    Call("gaussian_filter", "uint8", PLANE, {"sigma": 2}),
    Call("gaussian_gradient_magnitude", "float32", PLANE, {"sigma": 1.5}),
    Call("uniform_filter", "float32", PLANE, {"size": 5}),
    Call("uniform_filter", "uint8", PLANE, {"size": 15}),
    Call("convolve", "float32", PLANE, {"weights": random_weights(7, 7)}),
    Call("sobel", "float32", PLANE, {}),
    Call("laplace", "float32", PLANE, {}),
    Call("median_filter", "uint8", PLANE, {"size": 3}),
    Call("median_filter", "float32", PLANE, {"size": 5}),
    Call("maximum_filter", "uint16", PLANE, {"size": 7}),
    Call("white_tophat", "uint8", PLANE, {"footprint": DISC}),
    Call("binary_opening", "bool", PLANE, {}),
    Call("gaussian_filter", "float32", VOLUME, {"sigma": 1}),
    Call("gaussian_laplace", "float32", VOLUME, {"sigma": 1}),
    Call("uniform_filter", "float32", VOLUME, {"size": 3}),
    Call("median_filter", "uint16", VOLUME, {"size": 3}),
    Call("grey_dilation", "uint8", VOLUME, {"size": 3}),
    Call("binary_erosion", "bool", VOLUME, {"iterations": 3}),
]


def random_image(call: Call) -> Any:
    values = np.random.default_rng(1).random(call.shape, np.float32)
    if call.kind == "bool":
        return values < 0.98
    return values if "float" in call.kind else (values * np.iinfo(call.kind).max).astype(call.kind)


def agrees_with_scipy(call: Call, image: Any, result: Any) -> bool:
    import scipy.ndimage

    kept, seen = ((slice(extent),) * image.ndim for extent in (40, 64))
    expected = getattr(scipy.ndimage, call.function)(image[seen], **call.options)[kept]
    tolerance = 1e-5 * abs(expected).max() if "float" in call.kind else 0
    return np.allclose(result[kept], expected, 0, tolerance)


def microseconds(
    run: Callable[[Any], Any], images: Sequence[Any], wait: Callable[[], Any]
) -> float:
    def each_of(count: int) -> float:
        wait()
        start = time.perf_counter()
        for index in range(count):
            run(images[index % len(images)])
        wait()
        return (time.perf_counter() - start) / count

    each_of(2)
    count = max(len(images), round(ROUND_SECONDS / each_of(3)))
    return statistics.median(each_of(count) for _ in range(ROUNDS)) * 1e6


def compare(call: Call, budget: str | None) -> float:
    import cupy
    import cupyx.scipy.ndimage

    image = random_image(call)
    images = [cupy.asarray(image)]
    images += [images[0].copy() for _ in range(BYTES_IN_TURN // image.nbytes)]
    options = {k: cupy.asarray(v) if np.ndim(v) else v for k, v in call.options.items()}
    # CuPy has no other way to iterate.
    options |= {"brute_force": True} if "iterations" in options else {}
    ours, theirs = (getattr(module, call.function) for module in (ndimage, cupyx.scipy.ndimage))
    start = time.perf_counter()
    with stenciltune.tuning(budget) if budget else contextlib.nullcontext():
        result = ours(images[0], **options).get()
    first = time.perf_counter() - start
    if not agrees_with_scipy(call, image, result):
        sys.exit(f"{call}: the result is not SciPy's")
    wait = cupy.cuda.Device().synchronize
    our_time = microseconds(lambda array: ours(array, **options), images, wait)
    their_time = microseconds(lambda array: theirs(array, **options), images, wait)
    ratio = their_time / our_time
    print(f"| {call} | {our_time:.0f} | {their_time:.0f} | {ratio:.1f} | {first:.1f} |", flush=True)
    return ratio


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the calls that have one of these")
    parser.add_argument("--budget", help="tune each call first, to see what that gains")
    given = parser.parse_args()
    calls = [call for call in CALLS if any(word in str(call) for word in given.words or [""])]
    print("| Call | µs | CuPy's µs | Ratio | First call, s |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as empty:
        os.environ.update(STENCILTUNE_DB=f"{empty}/results.db", STENCILTUNE_KERNEL_CACHE=empty)
        ratios = [compare(call, given.budget) for call in calls]
    mean = statistics.geometric_mean(ratios)
    print(f"\nThe geometric mean is {mean:.1f}, and the least {min(ratios):.1f}.")
    return 0 if mean >= TARGET_RATIO and min(ratios) >= 1 else 1


if __name__ == "__main__":
    sys.exit(main())

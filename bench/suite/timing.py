"""Times GPU work back to back, going round enough copies of its data to miss L2."""

import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import cupy as cp

Launch = Callable[[int], Any]
"""Does the work once, on the current stream and the given copy of the data."""

_hold_gpu = cp.RawKernel(
    """extern "C" __global__ void hold(long long cycles) {
      for (long long start = clock64(); clock64() - start < cycles;) {}
    }""",
    "hold",
)
_copy_vectors = cp.RawKernel(
    """extern "C" __global__ void copy(uint4* to, const uint4* from, long long count) {
      long long i = blockIdx.x * 256LL + threadIdx.x;
      if (i < count) to[i] = from[i];
    }""",
    "copy",
)


def copies_for(size_bytes: int) -> int:
    return math.ceil(6 * int(cp.cuda.Device().attributes["L2CacheSize"]) / size_bytes)


def peak_rate(in_double: bool) -> float:
    """Floating-point instructions a second."""
    device = cp.cuda.Device()
    architecture = int(device.compute_capability)
    lanes = 64 if architecture <= 80 else 128
    if in_double:
        lanes = lanes // 2 if architecture in (80, 90, 100) else 2
    return float(
        device.attributes["ClockRate"] * 1e3 * device.attributes["MultiProcessorCount"] * lanes
    )


def _between_events(work: Callable[[], Any]) -> float:
    start, end = cp.cuda.Event(), cp.cuda.Event()
    _hold_gpu((1,), (1,), (cp.int64(4_000_000),))  # So that the queue is full before timing starts.
    start.record()
    work()
    end.record()
    end.synchronize()
    return float(cp.cuda.get_elapsed_time(start, end)) * 1e3


def time_us(launch: Launch, copies: int, *, in_graph: bool = True) -> float:
    """The median time of one launch. NPP and others cannot be captured in a graph."""
    launch(0)
    once = _between_events(lambda: launch(copies - 1))
    if once > 100_000:
        return once
    repeats = 1 if once > 5000 else copies * math.ceil(2000 / once / copies)

    def go_round() -> None:
        for turn in range(repeats):
            launch(turn % copies)

    work = go_round
    if in_graph:
        stream = cp.cuda.get_current_stream()
        stream.begin_capture()
        go_round()
        work = stream.end_capture().launch
    return (
        statistics.median(_between_events(work) for _ in range(9 if once < 5000 else 3)) / repeats
    )


def wall_time_us(launch: Launch, copies: int, wait: Callable[[Any], Any]) -> float:
    """For a library that keeps its stream to itself. It includes what dispatch does not overlap."""
    repeats = max(copies, 40)
    samples = []
    for _ in range(4):
        start = time.perf_counter()
        for turn in range(repeats):
            result = launch(turn % copies)
        wait(result)
        samples.append((time.perf_counter() - start) * 1e6 / repeats)
    return statistics.median(samples[1:])


def copy_time_us(traffic_bytes: int) -> float:
    """The faster of the driver's copy and a kernel's, of that many bytes read and written."""
    vectors = math.ceil(traffic_bytes / 32)
    pairs = [
        [cp.random.randint(0, 1 << 30, 4 * vectors, dtype=cp.int32) for _ in range(2)]
        for _ in range(copies_for(traffic_bytes))
    ]
    blocks = (math.ceil(vectors / 256),)
    return min(
        time_us(
            lambda i: _copy_vectors(blocks, (256,), (*pairs[i], cp.int64(vectors))), len(pairs)
        ),
        time_us(
            lambda i: pairs[i][0].data.copy_from_device_async(pairs[i][1].data, 16 * vectors),
            len(pairs),
        ),
    )

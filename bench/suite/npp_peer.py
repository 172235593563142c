"""NPP's filters for the rows that it has, with a replicated border."""

import ctypes
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy as cp
from rows import Array, Row

Run = Callable[[Array, Array], None]
"""From a source to a target."""

REPLICATE = 2
MASK_3X3, MASK_5X5 = 200, 201


class Pair(ctypes.Structure):
    """An NppiSize or NppiPoint."""

    _fields_ = (("x", ctypes.c_int), ("y", ctypes.c_int))


class StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", ctypes.c_void_p),
        ("device", ctypes.c_int),
        ("multiprocessors", ctypes.c_int),
        ("threads_a_multiprocessor", ctypes.c_int),
        ("threads_a_block", ctypes.c_int),
        ("shared_bytes_a_block", ctypes.c_size_t),
        ("major", ctypes.c_int),
        ("minor", ctypes.c_int),
        ("stream_flags", ctypes.c_uint),
        ("reserved", ctypes.c_int),
    )


def address(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.data.ptr)


def square(side: int) -> tuple[Pair, Pair]:
    """A mask's size and anchor."""
    return Pair(side, side), Pair(side // 2, side // 2)


def flipped(weights: Array) -> Array:
    """NPP convolves, so its weights run backwards."""
    return cp.asarray(weights.ravel()[::-1].copy(), cp.float32)


class Npp:
    """Raises OSError where the toolkit has no NPP."""

    def __init__(self) -> None:
        folder = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "lib64"
        ctypes.CDLL(str(folder / "libnppc.so"), ctypes.RTLD_GLOBAL)
        self._filters = ctypes.CDLL(str(folder / "libnppif.so"))
        device = cp.cuda.Device()
        facts = (
            "MultiProcessorCount",
            "MaxThreadsPerMultiProcessor",
            "MaxThreadsPerBlock",
            "MaxSharedMemoryPerBlock",
        )
        self._context = StreamContext(
            cp.cuda.get_current_stream().ptr,
            device.id,
            *(device.attributes[fact] for fact in facts),
            *divmod(int(device.compute_capability), 10),
            1,  # Non-blocking.
        )

    def _call(self, name: str, *arguments: Any) -> None:
        status = getattr(self._filters, f"nppi{name}_Ctx")(*arguments, self._context)
        if status < 0:
            raise RuntimeError(f"nppi{name} gave status {status}")

    def _filter(self, name: str, *arguments: Any) -> Run:
        def run(source: Array, target: Array) -> None:
            size = Pair(source.shape[1], source.shape[0])
            given = (address(a) if isinstance(a, cp.ndarray) else a for a in arguments)
            self._call(
                name,
                address(source),
                source.strides[0],
                size,
                Pair(0, 0),
                address(target),
                target.strides[0],
                size,
                *given,
                REPLICATE,
            )

        return run

    def box(self, side: int) -> Run:
        return self._filter("FilterBoxBorder_8u_C1R", *square(side))

    def dilation(self, side: int) -> Run:
        return self._filter("FilterMaxBorder_8u_C1R", *square(side))

    def median(self, side: int, like: Array) -> Run:
        kind = "32f_C1R" if like.dtype.kind == "f" else "8u_C1R"
        needed = ctypes.c_uint32()
        self._call(
            f"FilterMedianBorderGetBufferSize_{kind}",
            Pair(*like.shape[::-1]),
            square(side)[0],
            ctypes.byref(needed),
            REPLICATE,
        )
        buffer = cp.empty(needed.value + 1, cp.uint8)
        return self._filter(f"FilterMedianBorder_{kind}", *square(side), buffer)

    def median_of_padded(self, side: int, source: Array) -> Run:
        """Always of that source. The function with a border faults on wide windows."""
        kind = "32f_C1R" if source.dtype.kind == "f" else "8u_C1R"
        size, (mask, anchor) = Pair(*source.shape[::-1]), square(side)
        needed = ctypes.c_uint32()
        self._call(f"FilterMedianGetBufferSize_{kind}", size, mask, ctypes.byref(needed))
        buffer = cp.empty(needed.value + 1, cp.uint8)
        inner = cp.pad(source, side // 2, mode="edge")[side // 2 :, side // 2 :]

        def run(_: Array, target: Array) -> None:
            images = (address(inner), inner.strides[0], address(target), target.strides[0])
            self._call(f"FilterMedian_{kind}", *images, size, mask, anchor, address(buffer))

        return run

    def separable(self, wx: Array, wy: Array, like: Array) -> Run:
        between = cp.empty_like(like)
        along_x = self._filter("FilterRowBorder_32f_C1R", flipped(wx), len(wx), len(wx) // 2)
        along_y = self._filter("FilterColumnBorder_32f_C1R", flipped(wy), len(wy), len(wy) // 2)

        def both(source: Array, target: Array) -> None:
            along_x(source, between)
            along_y(between, target)

        return both

    def filter_for(self, row: Row, like: Array) -> Run | None:
        side = 2 * row.radius + 1
        if row.name.startswith("gaussian"):
            channels = like.shape[2] if like.ndim == 3 else 1
            return self._filter(
                f"FilterGaussBorder_8u_C{channels}R", MASK_3X3 if side == 3 else MASK_5X5
            )
        if row.name == "box5":
            return self.box(side)
        if row.name == "sobel_x":
            return self._filter("FilterSobelVertBorder_8u16s_C1R", MASK_3X3)
        if row.name == "dilate5":
            return self.dilation(side)
        if row.name.startswith("median"):
            return self.median(side, like)
        if row.name.startswith("conv"):
            return self._filter("FilterBorder_32f_C1R", flipped(row.arguments["w"]), *square(side))
        if row.name == "separable31":
            return self.separable(row.arguments["wx"], row.arguments["wy"], like)
        return None

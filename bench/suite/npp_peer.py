"""NPP's filters for the rows that it has, with a replicated border."""

import ctypes
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy as cp
from rows import Array, Row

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
        status = getattr(self._filters, f"nppi{name}_Ctx")(*arguments, REPLICATE, self._context)
        if status < 0:
            raise RuntimeError(f"nppi{name} gave status {status}")

    def _filter(self, name: str, *arguments: Any) -> Callable[[Array, Array], None]:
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
            )

        return run

    def filter_for(self, row: Row, like: Array) -> Callable[[Array, Array], None] | None:
        side = 2 * row.radius + 1
        mask = (Pair(side, side), Pair(row.radius, row.radius))
        if row.name.startswith("gaussian"):
            channels = like.shape[2] if like.ndim == 3 else 1
            return self._filter(
                f"FilterGaussBorder_8u_C{channels}R", MASK_3X3 if side == 3 else MASK_5X5
            )
        if row.name == "box5":
            return self._filter("FilterBoxBorder_8u_C1R", *mask)
        if row.name == "sobel_x":
            return self._filter("FilterSobelVertBorder_8u16s_C1R", MASK_3X3)
        if row.name == "dilate5":
            return self._filter("FilterMaxBorder_8u_C1R", *mask)
        if row.name.startswith("median"):
            needed = ctypes.c_uint32()
            self._call(
                "FilterMedianBorderGetBufferSize_8u_C1R",
                Pair(*row.size),
                mask[0],
                ctypes.byref(needed),
            )
            return self._filter(
                "FilterMedianBorder_8u_C1R", *mask, cp.empty(needed.value + 1, cp.uint8)
            )
        # NPP convolves, so its weights run backwards.
        flipped = {name: cp.asarray(w.ravel()[::-1].copy()) for name, w in row.arguments.items()}
        if row.name.startswith("conv"):
            return self._filter("FilterBorder_32f_C1R", flipped["w"], *mask)
        if row.name == "separable31":
            between = cp.empty_like(like)
            along_x = self._filter("FilterRowBorder_32f_C1R", flipped["wx"], side, row.radius)
            along_y = self._filter("FilterColumnBorder_32f_C1R", flipped["wy"], side, row.radius)

            def both(source: Array, target: Array) -> None:
                along_x(source, between)
                along_y(between, target)

            return both
        return None

"""A stencil on a grid that is split among MPI's ranks. It needs mpi4py."""

import contextlib
import ctypes
import math
import operator
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mpi4py import MPI

from . import _eager, _native
from ._errors import BadInputError, Error
from ._program import to_call, to_outputs, to_result
from ._stencil import Stencil
from ._values import Size, to_count, to_extents

__all__ = ["Grid"]

_Message = tuple[int, int, int]
"""A rank, an address and a count of bytes."""
_MOST_BYTES = 1 << 30


class _Ranks:
    """What the library's `Network` calls."""

    def __init__(self, comm: Any) -> None:
        self.comm = comm.Dup()
        self.rank, self.size = comm.rank, comm.size
        query = getattr(ctypes.CDLL(MPI.__file__), "MPIX_Query_cuda_support", int)
        given = os.environ.get("STENCILTUNE_MPI_GPU_BUFFERS")
        self.reaches_gpu = given != "0" if given else bool(query())

    def exchange(self, sent: Sequence[_Message], received: Sequence[_Message]) -> None:
        requests = [
            start((ctypes.c_byte * min(_MOST_BYTES, size - done)).from_address(at + done), rank)
            for start, messages in [(self.comm.Irecv, received), (self.comm.Isend, sent)]
            for rank, at, size in messages
            for done in range(0, size, _MOST_BYTES)
        ]
        MPI.Request.Waitall(requests)

    def gather(self, own: bytes) -> list[bytes]:
        # MPI's own wait would spin, on a core that another rank may need to compile.
        arrived, start = self.comm.Ibarrier(), time.monotonic()
        while not arrived.Test():
            if time.monotonic() - start > 0.02:
                time.sleep(0.0005)
        return list(self.comm.allgather(own))


class Grid:
    """All ranks make the same calls. If one fails on any of them, it raises on all."""

    def __init__(
        self,
        stencil: Stencil,
        size: Size,
        comm: Any = None,
        *,
        ranks: Size | None = None,
        steps_between_exchanges: int | None = None,
        channels: int | None = None,
        steps: int | None = None,
    ) -> None:
        """`size` is the whole grid's, and `ranks` their counts, both with x first.

        The axes of a Cartesian `comm` are an array's first ones.
        """
        comm = MPI.COMM_WORLD if comm is None else comm
        self._ranks = _Ranks(comm)
        self._network = _native.Network(self._ranks)
        with self._together():
            if not isinstance(stencil, Stencil):
                raise BadInputError(
                    "a grid takes a Stencil: stenciltune.stencil(config), or f.stencil(types)"
                )
            self._stencil, self._program = stencil, stencil._program
            self._channels, self._steps = channels, steps
            whole = to_extents(size)
            given = (None,) * 3 if ranks is None else to_extents(ranks)
            counts = [to_count(count, "a count of ranks") for count in given]
            between = to_count(steps_between_exchanges, "steps_between_exchanges")
            options = between, to_count(channels, "channels"), to_count(steps, "steps")
        layout = comm.dims if comm.topology == MPI.CART else []
        self._grid = _native.Grid(self._network, stencil._native, whole, layout, counts, *options)
        self.ranks = tuple(self._grid.ranks())
        self.first = tuple(self._grid.first())
        """Of this rank's cells, in x, y and z."""
        self.size = to_extents(self._grid.size())
        """Likewise."""

    def __call__(
        self,
        *inputs: Any,
        out: Any = None,
        arguments: Mapping[str, Any] | None = None,
        steps: int | None = None,
        first_step: int = 0,
    ) -> Any:
        """As a call of the stencil, on this rank's cells with no halos. It returns when done."""
        with contextlib.ExitStack() as checks:
            checks.enter_context(self._together())

            def launch(*planned: Any) -> None:
                checks.close()
                self._grid.run(*planned)

            options = (steps or self._steps, first_step, self._channels, self.size)
            call = to_call(self._program, inputs, options, arguments or {})
            outputs = None if out is None else to_outputs(self._program, out)
            return to_result(_eager.run(call, inputs, outputs, on_ranks=launch))

    def index(self, name: str) -> tuple[Any, ...]:
        """What takes this rank's part from the whole array of an input or an output.

        That array has an axis for channels only if the config or `channels` gives several.
        """
        shape = self._stencil.shape(name, self.size, channels=self._channels)
        is_3d = self._stencil.description.dimensions == 3
        slices: list[Any] = []
        for axis in map("xyz".index, shape.axes):
            scale = shape.scale if axis < 2 or is_3d else 1
            first, end = self.first[axis], self.first[axis] + self.size[axis]
            if axis < 2 or is_3d or self.ranks[2] > 1:
                slices.insert(0, slice(int(first * scale), math.ceil(end * scale)))
        is_interleaved = shape.channels > 1 and not shape.is_planar
        return ..., *slices, *[slice(None)] * is_interleaved

    @property
    def steps_between_exchanges(self) -> int:
        """In the last call."""
        return self._grid.steps_between_exchanges()

    def tune(
        self,
        *,
        budget: str | int | None = None,
        strategy: str | None = None,
        seed: int = 0,
        device: int | None = None,
    ) -> None:
        """Each size of part once on each model of GPU, and then the steps between exchanges."""
        with self._together():
            words = "" if budget is None else str(budget), str(strategy or "")
            seed = operator.index(seed) % 2**64
            if device is not None and not 0 <= operator.index(device) < 2**31:
                raise BadInputError(f"device cannot be {device}")
        self._grid.tune(*words, seed, device)

    def close(self) -> None:
        """Frees its memory and its communicator."""
        if self._ranks.comm != MPI.COMM_NULL:
            del self._grid
            self._ranks.comm.Free()

    @contextlib.contextmanager
    def _together(self) -> Iterator[None]:
        if self._ranks.comm == MPI.COMM_NULL:
            raise BadInputError("the grid is closed")
        try:
            yield
        except Exception as error:
            self._network.agree(str(error) if isinstance(error, Error) else repr(error))
        self._network.agree("")

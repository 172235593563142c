"""Lays an array of any rank out as the image, batch or volume that a stencil takes."""

import itertools
import math
from collections.abc import Collection, Sequence

_MOST_CHANNELS = 4


class Frame:
    """Neighbouring axes that no window spans become one, so that most arrays need no copy."""

    def __init__(self, shape: Sequence[int], spanned: Collection[int]) -> None:
        if len(spanned) > 3:
            raise NotImplementedError(
                f"a filter can span up to three axes, and this one spans {len(spanned)}"
            )
        spanned = sorted(spanned) or list(range(len(shape)))[-1:]

        def extent(run: list[int]) -> int:
            return math.prod(shape[axis] for axis in run)

        def is_spare(run: list[int]) -> bool:
            return not run or run[0] not in spanned

        every = range(len(shape))
        runs = [list(run) for _, run in itertools.groupby(every, lambda a: a in spanned and a + 1)]
        runs = [run for run in runs if not is_spare(run) or extent(run) > 1]
        has_channels = bool(runs) and is_spare(runs[-1]) and extent(runs[-1]) <= _MOST_CHANNELS
        self.channels = extent(runs.pop()) if has_channels else 1
        self.order: list[int] | None = None
        """The array's axes as the stencil needs them, if that takes a copy."""
        if len(runs) > max(3, len(spanned) + 1) or (len(runs) == 4 and not is_spare(runs[0])):
            spare = [axis for axis in every if axis not in spanned]
            self.order, self.channels = spare + spanned, 1
            runs = [spare, *([axis] for axis in spanned)]
        runs = [[] for _ in range(2 - len(runs))] + runs
        cells = runs[1:] if len(runs) > 2 and is_spare(runs[0]) else runs
        self.axes = [None if is_spare(run) else run[0] for run in reversed(cells)]
        """The array's axis along x, y and perhaps z, where a window spans it."""
        extents = tuple(map(extent, runs))
        self.size = extents[::-1][:3]
        # A last axis of 1 would be taken for the channels.
        self.shape = (*extents, self.channels) if self.channels > 1 or extents[-1] == 1 else extents

    def offsets(self, cell: Sequence[int]) -> list[int]:
        """Along x, y and perhaps z, of those along the array's axes."""
        return [0 if axis is None else int(cell[axis]) for axis in self.axes]

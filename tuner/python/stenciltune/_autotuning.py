"""`with tuning():`, in which a filter tunes each job that it has no result for."""

import contextlib
import contextvars
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ._arrays import is_a
from ._errors import UnavailableError
from ._stencil import Stencil
from ._values import Size


@dataclass
class _Request:
    budget: str | int | None
    progress: bool | None
    seen: set[Any] = field(default_factory=set)


_request: contextvars.ContextVar[_Request | None] = contextvars.ContextVar("tuning", default=None)


@contextlib.contextmanager
def tuning(budget: str | int | None = None, *, progress: bool | None = None) -> Iterator[None]:
    """Within it, `stenciltune.ndimage` tunes each new job at its first call, in this thread.

    `budget` is for each job, and like `progress` is that of `Stencil.tune`.
    """
    token = _request.set(_Request(budget, progress))
    try:
        yield
    finally:
        _request.reset(token)


def tune_if_asked(stencil: Stencil, size: Size, steps: int | None, array: Any) -> None:
    request = _request.get()
    if request is None:
        return
    device = _gpu_of(array)
    job = (stencil.key, size, steps, device)
    if device is None or job in request.seen:
        return
    # With no GPU, a NumPy array gets the reference, which has nothing to tune.
    with contextlib.suppress(*[UnavailableError] * is_a(array, "numpy", "ndarray")):
        known = stencil.best(size, steps=steps)
        if known.kind != "exact" or known.is_stale:
            budget, progress = request.budget, request.progress
            stencil.tune(size, steps=steps, device=device, budget=budget, progress=progress)
    request.seen.add(job)


def _gpu_of(array: Any) -> int | None:
    if is_a(array, "cupy", "ndarray"):
        return int(array.data.device_id)
    if is_a(array, "torch", "Tensor"):
        return int(array.device.index) if array.is_cuda else None
    if is_a(array, "jax", "Array"):
        import jax

        is_traced = isinstance(array, jax.core.Tracer)
        device = jax.local_devices()[0] if is_traced else next(iter(array.devices()))
        return int(device.local_hardware_id) if device.platform == "gpu" else None
    return 0

"""Tunes on a thread of its own, so that Ctrl-C and a callback's exceptions reach the caller."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, byref, c_void_p
from typing import Any

from . import _native
from ._results import Match, Progress, take_match, to_progress


def run_tuning(
    stencil: c_void_p,
    job: _native.Job,
    options: _native.TuneOptions,
    on_progress: Callable[[Progress], object] | None,
) -> Match:
    reports: queue.SimpleQueue[Progress | None] = queue.SimpleQueue()
    stop = threading.Event()

    def hear(progress: Any, _: Any) -> bool:
        reports.put(to_progress(progress.contents))
        return not stop.is_set()

    def tune() -> Match:
        match = POINTER(_native.Match)()
        status = _native.api.stenciltune_tune(stencil, byref(job), byref(options), byref(match))
        _native.check(status)
        return take_match(match)

    options.on_progress = _native.OnProgress(hear)
    with ThreadPoolExecutor(1) as executor:
        try:
            result = executor.submit(tune)
            result.add_done_callback(lambda _: reports.put(None))
            while (progress := reports.get()) is not None:
                if on_progress is not None:
                    on_progress(progress)
        finally:
            stop.set()
    return result.result()

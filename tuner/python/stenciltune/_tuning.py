"""Tunes on a thread of its own, so that Ctrl-C and a callback's exceptions reach the caller."""

import contextlib
import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from ._results import Progress

Hear = Callable[[int, float, float | None, float | None], bool]
Listener = Callable[[Progress], object]
Result = TypeVar("Result")


def run_tuning(tune: Callable[[Hear], Result], listeners: list[Listener]) -> Result:
    reports: queue.SimpleQueue[Progress | None] = queue.SimpleQueue()
    stop = threading.Event()

    def hear(*fields: Any) -> bool:
        reports.put(Progress(*fields))
        return not stop.is_set()

    with ThreadPoolExecutor(1) as executor:
        try:
            result = executor.submit(tune, hear)
            result.add_done_callback(lambda _: reports.put(None))
            while (progress := reports.get()) is not None:
                for listener in listeners:
                    listener(progress)
        finally:
            stop.set()
    return result.result()


@contextlib.contextmanager
def progress_bar(
    name: str, seconds: float | None, candidates: int | None, is_shown: bool | None
) -> Iterator[Listener]:
    """With None for `is_shown`, only a terminal or a notebook shows it."""
    if is_shown is False:
        yield lambda _: None
        return
    from tqdm.auto import tqdm

    form = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    hidden = None if is_shown is None else False
    with tqdm(desc=name, total=1.0, bar_format=form, disable=hidden, miniters=0) as bar:

        def show(now: Progress) -> None:
            used = max(now.seconds / (seconds or 1e99), now.evaluated / (candidates or 1e99))
            words = [f"{now.evaluated} tried"]
            words += [f"best {now.best_ms:.4g} ms"] if now.best_ms else []
            words += [f"floor {now.floor_ms:.4g} ms"] if now.floor_ms else []
            bar.set_postfix_str(", ".join(words), refresh=False)
            bar.update(min(used, 1.0) - bar.n)

        yield show
        bar.update(1.0 - bar.n)

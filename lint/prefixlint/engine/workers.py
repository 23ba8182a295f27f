"""Running batches of work, on several cores when that pays."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from prefixlint.engine.stack import on_a_deep_stack

T = TypeVar("T")
Work = Callable[[Sequence[str]], list[T]]

_BYTES_WORTH_A_PROCESS = 250_000
_MOST_PROCESSES = 8
_BATCHES_PER_PROCESS = 12

_ONE_AT_A_TIME = threading.Lock()  # the threads of a process share its syntax trees

_inherited: Work[Any]


def run_all(work: Work[T], paths: Sequence[str], size: int, jobs: int) -> Iterator[T]:
    """`size` is the bytes of source that the work is expected to read."""
    processes = min(jobs or min(_cores(), _MOST_PROCESSES, size // _BYTES_WORTH_A_PROCESS), len(paths))
    # Neighbouring files need the same imports, so they go to one process together.
    step = max(len(paths) // (max(processes, 2) * _BATCHES_PER_PROCESS), 1)
    batches = [paths[start : start + step] for start in range(0, len(paths), step)]
    # A fork copies no other thread, so a lock that one of them holds would never be released.
    if processes < 2 or sys.platform != "linux" or threading.active_count() > 1:
        for batch in batches:
            yield from _run(work, batch)
        return

    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _start, (work,))
    try:
        for results in pool.map(_run_inherited, batches):
            yield from results
    finally:
        for child in multiprocessing.active_children() if sys.exc_info()[0] else ():
            child.kill()
        pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start(work: Work[Any]) -> None:
    global _inherited
    _inherited = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _run_inherited(batch: Sequence[str]) -> list[Any]:
    return _run(_inherited, batch)


def _run(work: Work[T], batch: Sequence[str]) -> list[T]:
    with _ONE_AT_A_TIME:
        # A unit frees its own values, and collecting while syntax trees are built would double the time.
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return on_a_deep_stack(lambda: work(batch))
        finally:
            if was_enabled:
                gc.enable()

"""Running batches of work, on several cores when that pays."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from prefixlint.engine.job import Job
from prefixlint.engine.stack import on_a_deep_stack

T = TypeVar("T")
Work = Callable[[str], T]

_BYTES_WORTH_A_FORK = 100_000
_BYTES_WORTH_AN_INTERPRETER = 600_000
_MOST_PROCESSES = 8
_BATCHES_PER_PROCESS = 12

_ONE_AT_A_TIME = threading.Lock()  # the threads of a process share its syntax trees

_work_of_this_process: Work[Any]


def run_all(prepare: Callable[[], Work[T]], paths: Sequence[str], size: int, job: Job) -> Iterator[tuple[str, T]]:
    """`prepare` can be pickled, and gives the work for one path. `size` is the bytes that all of it may read."""
    # A fork copies no other thread, so a lock that one of them holds would never be released.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    worth = _BYTES_WORTH_A_FORK if can_fork else _BYTES_WORTH_AN_INTERPRETER
    processes = min(job.jobs or min(_cores(), _MOST_PROCESSES, size // worth), len(paths))
    # Neighbouring files need the same imports, so they go to one process together.
    step = max(len(paths) // (max(processes, 2) * _BATCHES_PER_PROCESS), 1)
    batches = [paths[start : start + step] for start in range(0, len(paths), step)]
    if processes < 2 or not (can_fork or job.may_spawn):
        work = prepare()
        for batch in batches:
            yield from _run(work, batch)
        return

    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    ready = prepare() if can_fork else None  # a fork inherits it, so it is imported and decoded only once
    pool = ProcessPoolExecutor(processes, context, _start, (prepare, ready))
    try:
        for results in pool.map(_run_here, batches):
            yield from results
    finally:
        for child in multiprocessing.active_children() if sys.exc_info()[0] else ():
            child.kill()
        pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start(prepare: Callable[[], Work[Any]], ready: Work[Any] | None) -> None:
    global _work_of_this_process
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    _work_of_this_process = ready or prepare()


def _run_here(batch: Sequence[str]) -> list[tuple[str, Any]]:
    return _run(_work_of_this_process, batch)


def _run(work: Work[T], batch: Sequence[str]) -> list[tuple[str, T]]:
    with _ONE_AT_A_TIME:
        # A unit frees its own values, and collecting while syntax trees are built would double the time.
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return on_a_deep_stack(lambda: [(path, work(path)) for path in batch])
        finally:
            if was_enabled:
                gc.enable()

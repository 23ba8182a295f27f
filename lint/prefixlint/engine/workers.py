"""Running units: on a stack deep enough for long chains of values, and on several cores when that pays."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from prefixlint.engine.job import Job
from prefixlint.engine.records import Result
from prefixlint.engine.unit import Worker
from prefixlint.knowledge.tables import Tables
from prefixlint.limits import LIMITS
from prefixlint.source.files import Files

T = TypeVar("T")
Task = tuple[str, bool]

_STACK_BYTES = 256 << 20
_FRAMES_PER_VALUE = 12
_BYTES_WORTH_A_PROCESS = 1_000_000
_MOST_PROCESSES = 8
_BATCHES_PER_PROCESS = 12

_inherited: Worker


def run_all(files: Files, job: Job, tasks: Sequence[Task]) -> Iterator[tuple[str, Result]]:
    worker, jobs = Worker(files, Tables(job.tables), job.draw), job.jobs
    size = sum(len(worker.files.data(path) or b"") for path, _ in tasks)
    processes = min(jobs or min(_cores(), _MOST_PROCESSES, size // _BYTES_WORTH_A_PROCESS), len(tasks))
    # Neighbouring files need the same imports, so they go to one process together.
    step = max(len(tasks) // (max(processes, 2) * _BATCHES_PER_PROCESS), 1)
    batches = [tasks[start : start + step] for start in range(0, len(tasks), step)]
    # A fork copies no other thread, so a lock that one of them holds would never be released.
    if processes < 2 or sys.platform != "linux" or threading.active_count() > 1:
        for batch in batches:
            yield from _run(worker, batch)
        return

    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _start, (worker,))
    try:
        for results in pool.map(_run_inherited, batches):
            yield from results
    finally:
        for child in multiprocessing.active_children() if sys.exc_info()[0] else ():
            child.kill()
        pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start(worker: Worker) -> None:
    global _inherited
    _inherited = worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _run_inherited(batch: Sequence[Task]) -> list[tuple[str, Result]]:
    return _run(_inherited, batch)


def _run(worker: Worker, batch: Sequence[Task]) -> list[tuple[str, Result]]:
    # Syntax trees hold no cycles, and collecting while they are built would double the time.
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return _on_a_deep_stack(lambda: [(path, worker.run(path, must_parse)) for path, must_parse in batch])
    finally:
        if was_enabled:
            gc.enable()


def _on_a_deep_stack(work: Callable[[], T]) -> T:
    outcome: list[T] = []
    sys.setrecursionlimit(max(sys.getrecursionlimit(), LIMITS.nesting * _FRAMES_PER_VALUE))
    usual = threading.stack_size(_STACK_BYTES)
    thread = threading.Thread(target=lambda: outcome.append(work()), daemon=True)
    thread.start()
    threading.stack_size(usual)
    thread.join()
    return outcome[0]

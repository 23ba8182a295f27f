"""Running units, on several cores when that pays."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence, Set

from prefixlint.engine.job import Job
from prefixlint.engine.records import SYNTAX, Result
from prefixlint.engine.stack import on_a_deep_stack
from prefixlint.engine.unit import Worker
from prefixlint.knowledge.tables import Tables
from prefixlint.source.files import Files

_BYTES_WORTH_A_PROCESS = 1_000_000
_MOST_PROCESSES = 8
_BATCHES_PER_PROCESS = 12

_ONE_AT_A_TIME = threading.Lock()  # the threads of a process share its syntax trees

_inherited: Worker


def run_all(files: Files, job: Job, units: Sequence[str], reread: Set[str]) -> Iterator[tuple[str, Result]]:
    """`reread` has the files that these units needed last time, which is the best guess of their work."""
    worker, jobs = Worker(files, Tables(job.tables), job.draw), job.jobs
    size = sum(len(worker.files.data(path) or b"") for path in {unit.removeprefix(SYNTAX) for unit in units} | reread)
    processes = min(jobs or min(_cores(), _MOST_PROCESSES, size // _BYTES_WORTH_A_PROCESS), len(units))
    # Neighbouring files need the same imports, so they go to one process together.
    step = max(len(units) // (max(processes, 2) * _BATCHES_PER_PROCESS), 1)
    batches = [units[start : start + step] for start in range(0, len(units), step)]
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


def _run_inherited(batch: Sequence[str]) -> list[tuple[str, Result]]:
    return _run(_inherited, batch)


def _run(worker: Worker, batch: Sequence[str]) -> list[tuple[str, Result]]:
    with _ONE_AT_A_TIME:
        # A unit frees its own values, and collecting while syntax trees are built would double the time.
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return on_a_deep_stack(lambda: [(unit, worker.run(unit)) for unit in batch])
        finally:
            if was_enabled:
                gc.enable()

"""A progress bar, for a terminal, that appears only once a run has proved to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE_SECONDS = 1.0
_SECONDS_PER_FRAME = 0.1


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    bar: Progress | None = None
    due = time.monotonic() + _PATIENCE_SECONDS

    def update(done: int, total: int) -> None:
        nonlocal bar, due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_PER_FRAME
            if bar is None:
                bar = _new_bar()
                bar.start()
            bar.update(bar.task_ids[0], completed=done, total=total, refresh=True)

    try:
        yield update if sys.stderr.isatty() else None
    finally:
        if bar is not None:
            bar.stop()


def _new_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    # No thread to refresh it: the engine may fork.
    bar = Progress(
        "Following prompts",
        BarColumn(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=None)
    return bar

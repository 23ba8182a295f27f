"""A memo that is cheap to make. Thousands are made for each request, and `functools.cache` takes ten times as long."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def memoised(work_out: Callable[[str], T]) -> Callable[[str], T]:
    known: dict[str, T] = {}

    def recall(name: str) -> T:
        if name not in known:
            known[name] = work_out(name)
        return known[name]

    return recall

"""Tokens over the course of a log, in a bounded number of even steps."""

from collections.abc import Iterator
from typing import NamedTuple

from prefixlint.replay.outcome import Outcome
from prefixlint.replay.usage import Tokens

_MOST_STEPS = 16
_MINUTE, _HOUR, _DAY = 60, 3600, 86400
# Each divides the next, so that steps can be merged as the log goes on.
_SECONDS = (
    1,
    5,
    15,
    30,
    _MINUTE,
    5 * _MINUTE,
    10 * _MINUTE,
    30 * _MINUTE,
    _HOUR,
    2 * _HOUR,
    6 * _HOUR,
    12 * _HOUR,
    _DAY,
)
_REQUESTS = (1, *(factor * 10**power for power in range(8) for factor in (5, 10)))


class Step(NamedTuple):
    start: int
    read: int
    written: int
    uncached: int


class Series:
    def __init__(self, widths: tuple[int, ...]) -> None:
        self._wider = iter(widths)
        self.width = next(self._wider)
        self._steps: dict[int, tuple[int, int, int]] = {}

    def add(self, position: float, tokens: Tokens) -> None:
        self._put(int(position), (tokens.read, tokens.written, tokens.uncached))
        while max(self._steps) - min(self._steps) >= _MOST_STEPS * self.width:
            self.width = next(self._wider, 2 * self.width)
            narrower, self._steps = self._steps, {}
            for start, counts in narrower.items():
                self._put(start, counts)

    def __len__(self) -> int:
        return len(self._steps)

    def __iter__(self) -> Iterator[Step]:
        for start in range(min(self._steps, default=0), max(self._steps, default=-1) + 1, self.width):
            yield Step(start, *self._steps.get(start, (0, 0, 0)))

    def _put(self, position: int, counts: tuple[int, int, int]) -> None:
        start = position - position % self.width
        read, written, uncached = self._steps.get(start, (0, 0, 0))
        self._steps[start] = (read + counts[0], written + counts[1], uncached + counts[2])


class Timeline:
    def __init__(self) -> None:
        self.by_time: Series | None = Series(_SECONDS)
        """None once a request has no time."""
        self.by_order = Series(_REQUESTS)
        self.requests = 0

    def add(self, outcome: Outcome) -> None:
        self.by_order.add(self.requests, outcome.billed)
        self.requests += 1
        if outcome.time is None:
            self.by_time = None
        elif self.by_time is not None:
            self.by_time.add(outcome.time, outcome.billed)

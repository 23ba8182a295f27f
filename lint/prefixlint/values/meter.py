"""Metering work. A piece of work that overruns its allowance is abandoned; what it finished on the way is kept."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TypeVar

from prefixlint.limits import LIMITS

T = TypeVar("T")
U = TypeVar("U")


class Exhausted(Exception):
    """The allowance is used up. Whatever marks a value as in progress must unmark it when this passes."""


class _Meter:
    __slots__ = ("left",)

    def __init__(self) -> None:
        self.left = 0


# One for the process, as values have no owner to keep it. The engine runs one unit at a time.
METER = _Meter()


def spend(steps: int = 1) -> None:
    if METER.left < steps:
        raise Exhausted
    METER.left -= steps


def within(allowance: int, work: Callable[[], T], otherwise: U) -> T | U:
    """Do work on a part of the present allowance. If that is all there is, running out ends the outer work too."""
    kept = METER.left - allowance
    if kept <= 0:
        return work()
    METER.left = allowance
    try:
        return work()
    except Exhausted:
        return otherwise
    finally:
        METER.left += kept


def on_a_share(share: float, work: Callable[[], T], otherwise: U) -> T | U:
    """Do one of several pieces of work, so that the others are still done if it runs away."""
    # A mere glance is never shared out: it would leave a poor answer behind for whoever asks in earnest.
    return within(max(int(METER.left * share), LIMITS.least_share), work, otherwise)


class Budget:
    """An allowance that many small pieces of work share."""

    def __init__(self, total: int, each: int, runaways: set[Hashable] | None = None) -> None:
        self.left = total
        self.each = each
        self.runaways = set() if runaways is None else runaways
        """The pieces that have overrun a full share before, and are not tried again."""

    def spend_on(self, key: Hashable, work: Callable[[], T]) -> T | None:
        if self.left <= 0 or key in self.runaways:
            return None
        before, allowance = METER.left, min(self.each, self.left)
        try:
            found = within(allowance, work, TOO_MUCH)
        finally:
            self.left -= before - METER.left
        if found is TOO_MUCH and allowance == self.each:
            self.runaways.add(key)
        return None if isinstance(found, Exhausted) else found


TOO_MUCH = Exhausted()

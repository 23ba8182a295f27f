"""A part of a prompt that varies, or that chooses one."""

from __future__ import annotations

from typing import Literal, NamedTuple

from prefixlint.layouts.leaves import Leaf
from prefixlint.span import Span
from prefixlint.values.trail import Certainty, Pace, Trail

Kind = Literal[
    "clock",
    "random",
    "order",
    "json",
    "identity",
    "question",
    "lookup",
    "history",
    "counter",
    "state",
    "stored",
    "argument",
]
REQUEST_DATA: frozenset[Kind] = frozenset({"question", "lookup", "history", "counter", "state", "stored"})


class Influence(NamedTuple):
    kind: Kind
    pace: Pace
    certainty: Certainty
    span: Span
    text: str
    """The user's own expression."""
    leaf: Leaf

    @property
    def trail(self) -> Trail:
        return self.leaf.trail

"""How often a value changes, and the lines that it came along."""

from enum import IntEnum
from typing import Literal, NamedTuple

from prefixlint.span import Span


class Pace(IntEnum):
    FIXED = 0
    SLOW = 1
    PROCESS = 2
    CONVERSATION = 3
    REQUEST = 4


class Certainty(IntEnum):
    DOUBTFUL = 0
    LIKELY = 1
    SURE = 2


class Step(NamedTuple):
    span: Span
    note: str
    kind: Literal["flow", "list", "text", "ordered", "format", "quiet"] = "flow"
    """list, text: it is added to one. `ordered` and `format` are where a fix can go; they and `quiet` are not shown."""
    cap: Pace = Pace.REQUEST
    """The fastest that a value can change once it has passed here."""
    certainty: Certainty = Certainty.SURE
    subject: str = ""
    """The parameter or attribute that it passes through; for `list`, the method that adds it, such as `a.append`;
    for `ordered`, the type of the items if it is known."""


Trail = tuple[Step, ...]

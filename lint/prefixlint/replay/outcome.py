"""What the model says about one request."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from prefixlint.knowledge.models import Model
from prefixlint.replay.difference import Difference
from prefixlint.replay.prompt import Tier
from prefixlint.replay.usage import Tokens, Usage

Reason: TypeAlias = Literal[
    "first",
    "tools-changed",
    "system-changed",
    "messages-changed",
    "settings-changed",
    "model-changed",
    "expired",
    "lookback",
    "below-minimum",
    "concurrent",
    "workspace",
    "no-breakpoint",
    "rejected",
]


@dataclass(frozen=True)
class Diagnosis:
    reason: Reason | None = None
    """None for a healthy request."""
    explanation: str = ""
    against: int | None = None
    """The line of the request that it was compared with."""
    difference: Difference | None = None
    lost: tuple[Tier, ...] = ()
    rules: tuple[str, ...] = ()
    readable: int = 0
    """The estimated tokens that it would have read without this cause."""
    one_off: bool = False
    """Nothing behind `readable` is worth writing."""


@dataclass(frozen=True)
class Outcome:
    line: int
    model: Model
    diagnosis: Diagnosis
    predicted: Tokens
    healthy: Tokens
    """How it would have been billed without the miss."""
    usage: Usage | None
    notes: tuple[str, ...]
    judged: bool = True
    """False where the log shows too little of the prompt."""

    @property
    def billed(self) -> Tokens:
        return self.usage.tokens if self.usage else self.predicted

    @property
    def is_miss(self) -> bool:
        return self.diagnosis.reason not in (None, "first")

"""What the model says about one request."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from prefixlint.knowledge.models import Model
from prefixlint.replay.difference import Difference
from prefixlint.replay.logged import Origin
from prefixlint.replay.prompt import Prompt, Tier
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
Doubt: TypeAlias = Literal["markers", "lifetime", "lookback", "best-effort", "eviction"]


@dataclass(frozen=True)
class Diagnosis:
    reason: Reason | None = None
    """None if the request shows no fault."""
    explanation: str = ""
    against: Origin | None = None
    """The request that it was compared with."""
    difference: Difference | None = None
    lost: tuple[Tier, ...] = ()
    rules: tuple[str, ...] = ()
    readable: int = 0
    """The estimated tokens that it would have read without this cause."""
    one_off: bool = False
    """Nothing behind `readable` is worth writing."""
    texts: tuple[str, str] | None = None
    """The earlier text and this one, where the source may have a literal for what lies around the difference."""
    doubt: Doubt | None = None
    """Set when usage shows a miss that the request does not explain: what the log leaves open."""


@dataclass(frozen=True)
class Outcome:
    origin: Origin
    time: float | None
    prompt: Prompt
    diagnosis: Diagnosis
    predicted: Tokens
    healthy: Tokens
    """How it would have been billed without the miss."""
    usage: Usage | None
    notes: tuple[str, ...]
    judged: bool = True
    """False where the log shows too little to predict what is read."""
    disagrees: bool = False
    """Usage contradicts the prediction."""

    @property
    def model(self) -> Model:
        return self.prompt.model

    @property
    def billed(self) -> Tokens:
        if self.usage:
            return self.usage.tokens
        return self.predicted if self.judged else Tokens()

    @property
    def is_miss(self) -> bool:
        return self.diagnosis.reason not in (None, "first")

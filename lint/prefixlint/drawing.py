"""A request's layout as `prefixlint map` shows it: plain data, with no analysis behind it."""

from dataclasses import dataclass

from prefixlint.findings import Finding
from prefixlint.span import Span


@dataclass(frozen=True)
class DrawnPart:
    tier: str
    """tools, system or messages."""
    label: str
    """Such as `system[0]`, `user` or `history`."""
    span: Span
    excerpt: str
    tokens: int | None
    """An estimate; None if no part of the text is known."""
    whole: bool
    """False if `tokens` counts only the known text."""
    pace: str
    """fixed, slow, process, conversation, request, growing (a history) or unknown."""
    reason: str
    """What gives it that pace, or why it is unknown."""
    optional: bool
    breakpoints: tuple[str, ...]
    """The lifetime of each breakpoint at its end, such as `5m` or `1h, automatic`."""


@dataclass(frozen=True)
class Drawing:
    span: Span
    api: str
    model: str | None
    partial: bool
    """True for a prompt that is known only by its shape."""
    callers: tuple[Span, ...]
    parts: tuple[DrawnPart, ...]
    cached_parts: int
    """How many leading parts a later request can read from the cache."""
    verdict: str
    """One sentence on why the cached prefix ends there."""

    def is_spoilt_by(self, finding: Finding) -> bool:
        """Say whether a finding's trace ends in this request, by way of these callers."""
        places = {step.span for step in finding.trace}
        return bool(places) and finding.trace[-1].span == self.span and places.issuperset(self.callers)

"""What a rule yields. The engine adds the rule's code and name."""

from typing import NamedTuple

from prefixlint.findings import Fix, Loss, Severity, TraceStep
from prefixlint.span import Span


class Report(NamedTuple):
    severity: Severity
    message: str
    help: str
    span: Span
    trace: tuple[TraceStep, ...] = ()
    fixes: tuple[Fix, ...] = ()
    """The first that fits the code as it is written is offered."""
    loss: Loss | None = None


def listed(names: list[str] | tuple[str, ...]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))

"""What findings cost, in words, and their order by it."""

from collections.abc import Iterable

from prefixlint.findings import Finding, Loss


def figure(loss: Loss) -> str:
    """Such as `about 7,000 tokens: $40.25 per thousand requests on claude-opus-5`."""
    # A lower bound is never rounded up.
    tokens = loss.tokens if loss.tokens < 100 else loss.tokens // 100 * 100
    amount = f"at least {tokens:,}" if loss.is_lower_bound else f"about {max(round(loss.tokens, -2), tokens):,}"
    if loss.dollars is None:
        return f"{amount} tokens"
    unit = "requests" if loss.is_every_request else "misses"
    return f"{amount} tokens: ${loss.dollars:,.2f} per thousand {unit} on {loss.model}"


def sentence(finding: Finding) -> str:
    """Return "" if the size is unknown, or nothing is lost yet."""
    return f"Each miss loses {figure(finding.loss)}." if finding.loss and finding.loss.tokens else ""


def with_cost(finding: Finding) -> str:
    return f"{finding.message} {sentence(finding)}".rstrip()


def dearness(loss: Loss | None) -> tuple[float, int]:
    return (loss.dollars or 0, loss.tokens) if loss else (0, -1)


def dearest_first(findings: Iterable[Finding]) -> list[Finding]:
    """Those with a price, then those with only a size, then the rest. Equals keep their order."""
    return sorted(findings, key=lambda finding: dearness(finding.loss), reverse=True)

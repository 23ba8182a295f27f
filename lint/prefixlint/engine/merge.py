"""One finding for each cause, however many requests it reaches."""

from collections.abc import Iterable

from prefixlint.findings import SEVERITY_RANK, Finding
from prefixlint.span import Span


def once_per_cause(findings: Iterable[Finding]) -> list[Finding]:
    """Keep the worst of the findings that share a rule and either a cause or a place; of equals, the dearest."""
    findings = list(findings)
    kept = []
    data = [finding for finding in findings if finding.rule == "request-data-in-prefix"]
    causes, places = {finding.cause for finding in data}, {finding.span for finding in data}
    taken: set[tuple[str, Span]] = set()
    for finding in sorted(findings, key=_precedence):
        keys = {(finding.code, finding.cause), (finding.code, finding.span)}
        keys |= {(finding.code, step.span) for step in finding.trace if step.kind == "write"}
        if finding.rule == "request-data-in-prefix":  # a lookup is often made by another one
            keys |= {(finding.code, step.span) for step in finding.trace if step.span in causes}
            keys |= {(finding.code, span) for span in places if span.contains(finding.span)}
        if taken.isdisjoint(keys):
            kept.append(finding)
        taken |= keys
    return kept


def _precedence(finding: Finding) -> tuple[object, ...]:
    spans = [step.span for step in finding.trace]
    defeats_marker = any(step.kind == "breakpoint" for step in finding.trace)
    dearness = -(finding.dollars_per_thousand or 0), -(finding.tokens_lost or 0)
    return (
        -SEVERITY_RANK[finding.severity],
        not defeats_marker,
        dearness,
        len(spans),
        finding.span,
        spans,
        finding.message,
    )

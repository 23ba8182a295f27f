"""One finding for each cause, however many requests it reaches."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from prefixlint.findings import SEVERITY_RANK, Finding, TraceStep
from prefixlint.span import Span

_ALSO = "this takes the same way"
_MOST_OTHERS = 8
_MADE_OF_EACH_OTHER = ("request-data-in-prefix",)  # a lookup is often made by another one
_MENDED_TOGETHER = ("identity-in-prefix",)  # the ids in one prompt all move behind the same breakpoint


def once_per_cause(findings: Iterable[Finding]) -> list[Finding]:
    """Keep the worst of the findings that share a rule and either a cause or a place; of equals, the dearest."""
    findings = sorted(findings, key=_precedence)
    nested = [finding for finding in findings if finding.rule in _MADE_OF_EACH_OTHER]
    causes, places = {finding.cause for finding in nested}, defaultdict[str, set[Span]](set)
    for finding in nested:
        places[finding.span.path].add(finding.span)
    kept: dict[tuple[str, Span], Finding] = {}
    taken: set[tuple[str, Span]] = set()
    for finding in findings:
        spans = {finding.cause, finding.span, *(step.span for step in finding.trace if step.kind == "write")}
        if finding.rule in _MADE_OF_EACH_OTHER:
            spans |= causes.intersection(step.span for step in finding.trace)
            spans |= {span for span in places[finding.span.path] if span.contains(finding.span)}
        elif finding.rule in _MENDED_TOGETHER:
            spans |= {step.span for step in finding.trace}
        keys = {(finding.code, span) for span in spans}
        if taken.isdisjoint(keys):
            kept[finding.code, finding.span] = finding
        elif (finding.code, finding.cause) not in taken and (first := kept.get((finding.code, finding.span))):
            kept[finding.code, finding.span] = _with_the_cause_of(first, finding)
        taken |= keys
    return list(kept.values())


def _with_the_cause_of(kept: Finding, other: Finding) -> Finding:
    """Causes that enter a prompt at one place must all be mended, so the one finding there names them."""
    is_named = any(step.span.path == other.cause.path and step.span.line == other.cause.line for step in kept.trace)
    if is_named or other.severity != kept.severity or sum(step.note == _ALSO for step in kept.trace) >= _MOST_OTHERS:
        return kept
    return replace(kept, trace=(*kept.trace[:-1], TraceStep(other.cause, _ALSO), *kept.trace[-1:]))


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

"""The engine's paths start at the project's root; users see them from their working folder."""

from collections.abc import Callable
from dataclasses import replace

from prefixlint.drawing import Drawing
from prefixlint.engine.job import Analysis
from prefixlint.findings import Finding
from prefixlint.span import Span


def rebased(analysis: Analysis, move: Callable[[str], str]) -> Analysis:
    def span(old: Span) -> Span:
        return old._replace(path=move(old.path))

    def finding(old: Finding) -> Finding:
        return replace(
            old,
            span=span(old.span),
            trace=tuple(replace(step, span=span(step.span)) for step in old.trace),
            fix=old.fix and replace(old.fix, spans=tuple(map(span, old.fix.spans))),
        )

    def drawing(old: Drawing) -> Drawing:
        parts = tuple(replace(part, span=span(part.span)) for part in old.parts)
        return replace(old, span=span(old.span), callers=tuple(map(span, old.callers)), parts=parts)

    return Analysis(
        findings=list(map(finding, analysis.findings)),
        requests=[replace(request, span=span(request.span)) for request in analysis.requests],
        drawings=list(map(drawing, analysis.drawings)),
        failures=[replace(failure, path=move(failure.path)) for failure in analysis.failures],
    )

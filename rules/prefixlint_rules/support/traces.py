"""The lines from a cause to the request that it spoils."""

import ast
from collections.abc import Iterable

from prefixlint.analyses.helpers import Evidence
from prefixlint.analyses.influence import Influence
from prefixlint.analyses.prefix import Exposure
from prefixlint.findings import TraceStep
from prefixlint.layouts.layout import Layout
from prefixlint.layouts.parts import Marker
from prefixlint.span import Span
from prefixlint.values.trail import Step

_MOST_STEPS = 24
_CAUSES = {
    "clock": "the clock is read here",
    "random": "a new value is made here",
    "order": "the order is not fixed here",
    "json": "keys are written in the order that they came in",
    "identity": "this says who is asking",
    "question": "this is the question",
    "lookup": "this is looked up for each request",
    "history": "the history grows with each turn",
    "counter": "this counts the turns",
    "state": "each turn changes this",
    "stored": "this is read again for each turn",
    "argument": "each call gives this anew",
}


def entry_of(influence: Influence) -> Span:
    """Return where a person would edit: the test that a value decides, or the line that puts it into the prompt."""
    fork, steps = influence.leaf.fork, [step for step in influence.trail if step.span.path]
    if fork:
        span = fork.test.span if fork.test else fork.at
        if span.path and not fork.is_carried:
            return span
    if influence.kind == "json":
        return influence.span
    wanted = ("ordered", "text") if influence.kind == "order" else ("text", "list")
    entries = [step.span for step in steps if step.kind in wanted]
    # A helper in another file that formats the value, and hands it back, is not what puts it into this prompt.
    own = (span for span in entries if span.path == influence.span.path and influence.kind != "order")
    return next(own, entries[0] if entries else influence.span)


def ending(layout: Layout) -> list[TraceStep]:
    calls = [TraceStep(span, "called from here") for span in reversed(layout.context.callers)]
    note = "the text becomes a prompt here" if layout.is_partial else "the request is sent here"
    return [*calls, TraceStep(layout.span, note, "request")]


def flow(trail: Iterable[Step]) -> list[TraceStep]:
    return [TraceStep(step.span, step.note) for step in trail if step.note and step.span.path]


def traced(layout: Layout, *steps: TraceStep) -> tuple[TraceStep, ...]:
    """Return the steps and the way to the request, with each place once."""
    *way, request = ending(layout)
    kept: dict[Span, TraceStep] = {}
    for step in (*steps, *way):
        known = kept.get(step.span)
        if step.span.path and (known is None or (known.kind == "flow" and step.kind != "flow")):
            kept[step.span] = step
    found = [step for step in kept.values() if step.span != request.span or step.kind != "flow"]
    spare = [step for step in found if step.kind == "flow"][_MOST_STEPS // 2 : -_MOST_STEPS // 2]
    return (*(step for step in found if step not in spare), request)


def trace_of(layout: Layout, influence: Influence, marker: Marker | None = None) -> tuple[TraceStep, ...]:
    entry, steps = entry_of(influence), flow(influence.trail)
    note = "it chooses here" if influence.leaf.fork else "it enters the prompt here"
    place = next((index for index, step in enumerate(steps) if step.span == entry), None)
    if place is None:
        place = sum(bool(step.note and step.span.path) for step in _before(influence.trail, entry))
    steps.insert(place, TraceStep(entry, note, "entry"))
    chooser = layout.context.statement_at(entry) if influence.leaf.fork else None
    if chooser and isinstance(branch := chooser[1].node, ast.If):
        steps.insert(place + 1, TraceStep(chooser[0].module.span(branch.body[0]), "this is what it chooses"))
    if influence.kind == "stored" and (writer := getattr(influence.leaf.value, "writer", None)):
        steps.insert(0, TraceStep(writer, "it is written here, between turns", "write"))
    if marker and marker.level != "implicit":
        steps.append(TraceStep(marker.span, "this breakpoint is defeated", "breakpoint"))
    return traced(layout, TraceStep(influence.span, _CAUSES[influence.kind], "cause"), *steps)


def _before(trail: tuple[Step, ...], span: Span) -> tuple[Step, ...]:
    return trail[: next((index for index, step in enumerate(trail) if step.span == span), 0)]


def exposure_trace(layout: Layout, exposure: Exposure) -> tuple[TraceStep, ...]:
    return trace_of(layout, exposure.influence, exposure.marker)


def helper_trace(evidence: Evidence, note: str) -> tuple[TraceStep, ...]:
    """For a helper that is judged alone, the trace ends where the evidence does."""
    steps = {span: TraceStep(span, text) for span, text in evidence.notes if span != evidence.span}
    return (TraceStep(evidence.span, note, "cause"), *steps.values())


def marker_trace(layout: Layout, marker: Marker, note: str, *others: TraceStep) -> tuple[TraceStep, ...]:
    stored = [TraceStep(marker.edit.span, "stored here")] if marker.edit else []
    made = getattr(marker.value, "at", marker.span)
    is_apart = made.path and (made.path, made.line) != marker.span[:2]
    cause = TraceStep(marker.span, note, "cause")
    return traced(layout, cause, *([TraceStep(made, "its value is made here")] if is_apart else []), *stored, *others)

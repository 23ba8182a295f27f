"""What one unit of work found, as plain data that can cross a process boundary and be kept in the cache."""

from dataclasses import astuple
from typing import Any, TypedDict

from prefixlint.drawing import Drawing, DrawnPart
from prefixlint.findings import Finding, Fix, Loss, TraceStep
from prefixlint.span import Span

Row = list[Any]

SYNTAX = "/"
"""Ahead of a path, it names the unit that only checks that the whole file parses."""


class Request(TypedDict):
    span: Row
    paths: list[str]
    """The files that it is built from."""
    places: list[Row]
    """Where its system text and tools are made, and the calls that lead to it. For a partial one, only its text."""
    is_partial: bool
    is_fragment: bool
    """It is a tool schema, which is judged but is no request."""
    understood: bool
    limited: bool
    drawing: Row | None


class KeptInterests(TypedDict):
    """See `Interests`. Names and words are joined with spaces, which is quicker to load."""

    names: str
    words: str
    patterns: list[str]
    surveyed: list[str]
    whole: list[str]


class Result(TypedDict):
    findings: list[Row]
    tentative: list[Row]
    """Findings on prompts that are known by their shape. They stand unless a whole request settles them."""
    settled: list[Row]
    """The cause and the entry of each varying value that a whole request has judged."""
    requests: list[Request]
    interests: KeptInterests | None
    """None if any change to what it read matters."""
    failure: str
    reads: list[str]
    searches: list[str]
    found: dict[str, list[str]]
    """What the searches gave, on its way back from another process."""


def finding_row(finding: Finding) -> Row:
    fix = finding.fix and [
        finding.fix.kind,
        finding.fix.title,
        finding.fix.safe,
        finding.fix.spans,
        finding.fix.argument,
    ]
    trace = [[step.span, step.note, step.kind] for step in finding.trace]
    words = finding.code, finding.rule, finding.severity, finding.message, finding.help
    return [*words, finding.span, trace, fix, finding.loss]


def finding_of(row: Row) -> Finding:
    code, rule, severity, message, advice, span, steps, fix, loss = row
    trace = tuple([TraceStep(Span(*place), note, kind) for place, note, kind in steps])
    edit = fix and Fix(fix[0], fix[1], fix[2], tuple([Span(*place) for place in fix[3]]), fix[4])
    return Finding(code, rule, severity, message, advice, Span(*span), trace, edit, loss and Loss(*loss))


def drawing_row(drawing: Drawing) -> Row:
    return list(astuple(drawing))


def drawing_of(row: Row) -> Drawing:
    span, api, model, partial, callers, parts, cached_parts, verdict = row
    drawn = tuple([_part_of(part) for part in parts])
    return Drawing(Span(*span), api, model, partial, tuple([Span(*c) for c in callers]), drawn, cached_parts, verdict)


def _part_of(row: Row) -> DrawnPart:
    tier, label, span, excerpt, tokens, whole, pace, reason, optional, breakpoints = row
    return DrawnPart(tier, label, Span(*span), excerpt, tokens, whole, pace, reason, optional, tuple(breakpoints))

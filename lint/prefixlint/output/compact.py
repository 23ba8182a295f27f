"""A request cut down to a few rows, and the choice of which requests a person wants to see."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from prefixlint.drawing import Drawing, DrawnPart
from prefixlint.findings import SEVERITY_RANK, Finding
from prefixlint.output.costs import dearness
from prefixlint.output.terminal import counted

_MOST_ROWS = 7
_PACES = ("fixed", "growing", "slow", "unknown", "conversation", "process", "request")


def compacted(drawing: Drawing) -> Drawing:
    """Join neighbouring rows, more boldly until few are left, but never across the end of the cached prefix."""
    sides = drawing.parts[: drawing.cached_parts], drawing.parts[drawing.cached_parts :]
    for boldness in range(3):
        cached, rest = (_joined(parts, boldness) for parts in sides)
        if len(cached) + len(rest) <= _MOST_ROWS:
            break
    return replace(drawing, parts=(*cached, *rest), cached_parts=len(cached))


def _joined(parts: Sequence[DrawnPart], boldness: int) -> list[DrawnPart]:
    def key(pair: tuple[int, DrawnPart]) -> tuple[object, ...]:
        index, part = pair
        markers_ahead = sum(bool(earlier.breakpoints) for earlier in parts[:index])
        varies = _PACES.index(part.pace) > _PACES.index("unknown")
        if part.tier == "tools":
            return part.tier, markers_ahead, varies and boldness < 2
        if boldness < 2:
            return part.tier, markers_ahead, (part.label, part.pace) if boldness == 0 else (_kind(part), varies)
        return part.tier, part.label == "history"

    return [_as_one([part for _, part in group]) for _, group in groupby(enumerate(parts), key)]


def _kind(part: DrawnPart) -> str:
    return part.label.partition("[")[0]


def _as_one(parts: list[DrawnPart]) -> DrawnPart:
    if len(parts) == 1:
        return replace(parts[0], excerpt=_tools(parts)) if parts[0].tier == "tools" else parts[0]
    fastest = max(parts, key=lambda part: _PACES.index(part.pace))
    labels, kinds = {part.label for part in parts}, {_kind(part) for part in parts}
    return replace(
        fastest,
        label=labels.pop() if len(labels) == 1 else kinds.pop() if len(kinds) == 1 else fastest.tier,
        excerpt=_tools(parts) if fastest.tier == "tools" else " ".join(part.excerpt for part in parts),
        tokens=sum(part.tokens or 0 for part in parts) or None,
        whole=all(part.whole for part in parts),
        optional=all(part.optional for part in parts),
        breakpoints=tuple(dict.fromkeys(lifetime for part in parts for lifetime in part.breakpoints)),
    )


def _tools(parts: list[DrawnPart]) -> str:
    """List the names. Where there is none, an excerpt has the expressions that make the tool, in braces."""
    names = list(dict.fromkeys(part.excerpt for part in parts if part.excerpt and "{" not in part.excerpt))
    unnamed = [part.excerpt for part in parts if part.excerpt not in names]
    lists = dict.fromkeys(text.partition("{")[2].partition("}")[0].partition("[*]")[0].strip(".") for text in unnamed)
    origins = ", ".join(f"`{name}`" for name in lists if name)
    rest = f"tools from {origins}" if origins else "tools whose names are not in sight"
    if not names:
        return rest
    listed = f"{counted(len(names), 'tool')}: {', '.join(names)}" if len(parts) > 1 else names[0]
    return f"{listed}, and {rest}" if unnamed else listed


def weight(drawing: Drawing, findings: Sequence[Finding] = ()) -> tuple[object, ...]:
    """Order requests by the price of their prefix, then by its size, then by their worst finding."""
    worst = max((SEVERITY_RANK[finding.severity] for finding in findings), default=-1)
    return dearness(drawing.loss)[0], drawing.known_tokens, worst


def worst_view(views: Mapping[Drawing, Sequence[Finding]]) -> Drawing:
    """Choose among the drawings of one call from several callers."""
    return max(views, key=lambda view: (weight(view, views[view])[-1], weight(view)))

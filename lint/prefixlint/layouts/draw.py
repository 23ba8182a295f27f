"""A layout as a picture: each stretch of text with its pace, and the point where the cached prefix ends."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from prefixlint.drawing import Drawing, DrawnPart
from prefixlint.layouts.blocks import place_of
from prefixlint.layouts.contents import inner_values
from prefixlint.layouts.layout import BYTES_PER_TOKEN, Layout
from prefixlint.layouts.leaves import Leaf
from prefixlint.layouts.parts import Block
from prefixlint.layouts.prefix import Prefix
from prefixlint.layouts.roles import Influence
from prefixlint.values.access import field
from prefixlint.values.kinds import Const, Record, Text, Unknown, Value
from prefixlint.values.trail import Pace
from prefixlint.values.truth import string

_MOST_PIECES = 40
_EXCERPT = 160
_SHORT = 80
_WHY_UNKNOWN = {
    "parameter": "`{}` is a parameter that no caller in sight fills",
    "argument": "`{}` is a parameter whose callers were not all followed",
    "field": "`{}` is not given a value in sight",
    "call": "`{}` is a call that cannot be followed",
    "limit": "a limit was reached: {}",
}
_WHY_IT_VARIES = {
    "clock": "`{}` reads the clock",
    "random": "`{}` is random",
    "order": "`{}` has no stable order",
    "json": "`{}` keeps an order that the code does not fix",
    "identity": "`{}` says who is asking",
    "question": "`{}` is the question",
    "lookup": "`{}` is looked up for the question",
    "history": "`{}` follows the history",
    "counter": "`{}` counts the turns",
    "state": "`{}` is changed by each turn",
    "argument": "`{}` is given anew for each call",
}


class _Verdict(NamedTuple):
    pace: str
    reason: str


def _unknowns(layout: Layout, leaves: list[Leaf]) -> list[Unknown]:
    roles = Prefix.of(layout).roles
    printed = (leaf for leaf in leaves if not leaf.fork and not roles.influence(leaf))
    return [leaf.value for leaf in printed if isinstance(leaf.value, Unknown) and leaf.value.kind != "fixed"]


def is_understood(layout: Layout) -> bool:
    """Say whether every part of the tools and the system text has a known pace."""
    leaves = [leaf for block in layout.tier("tools", "system") for leaf in layout.walk(block).leaves]
    return not (layout.is_partial or layout.arguments.base or is_limited(layout) or _unknowns(layout, leaves))


def is_limited(layout: Layout) -> bool:
    values = [leaf.value for block in layout.blocks if not block.is_history for leaf in layout.walk(block).leaves]
    values += [block.content for block in layout.history]
    return layout.is_limited or any(isinstance(value, Unknown) and value.kind == "limit" for value in values)


def draw(layout: Layout) -> Drawing:
    parts: list[DrawnPart] = []
    for block in layout.blocks:
        parts += _parts(layout, block)
    cached, verdict = _cached_prefix(layout, parts)
    callers = layout.context.callers
    return Drawing(
        layout.span, layout.shape.api, layout.model_id, layout.is_partial, callers, tuple(parts), cached, verdict
    )


def _parts(layout: Layout, block: Block) -> Iterator[DrawnPart]:
    prefix = Prefix.of(layout)
    number = sum(other.tier == block.tier for other in layout.blocks[: block.index])
    label = (
        "history"
        if block.is_history
        else block.role or "message"
        if block.tier == "messages"
        else f"{block.tier}[{number}]"
    )
    lifetimes = [
        ", ".join([m.ttl or "lifetime unknown", *["automatic"] * m.is_automatic])
        for m in block.markers
        if m in layout.markers
    ]
    pieces = [block.content] if block.is_history or block.tier == "tools" else _pieces(block.content)
    for index, piece in enumerate(pieces):
        extent, leaves = layout.contents.extent(piece), layout.leaves_of(piece)
        own = {leaf.value.original for leaf in leaves}
        shared = {leaf.value.original for leaf in layout.leaves_of(block.content)}
        influences = [
            found
            for owner, found in prefix.influences
            if owner is block
            and (found.leaf.value.original in own or (not index and found.leaf.value.original not in shared))
        ]
        pace, reason = ("growing", "") if block.is_history else _pace(influences, _unknowns(layout, leaves), leaves)
        fastest = max(influences, key=lambda found: found.pace, default=None)
        yield DrawnPart(
            block.tier,
            label,
            fastest.span
            if fastest and len(pieces) > 1
            else place_of(piece, block.span)
            if len(pieces) > 1
            else block.span,
            _excerpt(piece, block),
            -(-extent.most // BYTES_PER_TOKEN) if extent.most or extent.is_whole else None,
            extent.is_whole and not block.around.repeats,
            pace,
            reason,
            bool(block.around.branches),
            tuple(dict.fromkeys(lifetimes)) if index == len(pieces) - 1 else (),
        )


def _pace(influences: list[Influence], unknowns: list[Unknown], leaves: list[Leaf]) -> _Verdict:
    fastest = max(influences, key=lambda found: found.pace, default=None)
    if fastest and (fastest.pace > Pace.SLOW or not unknowns):
        reason = _WHY_IT_VARIES[fastest.kind].format(fastest.text or "the loop's state")
        return _Verdict(fastest.pace.name.lower(), reason + (", and chooses this text" if fastest.leaf.fork else ""))
    if unknowns:
        return _Verdict(
            "unknown", _WHY_UNKNOWN.get(unknowns[0].kind, "`{}` is not understood").format(unknowns[0].label)
        )
    return _Verdict("fixed", "its length is not known" if any(not leaf.fork for leaf in leaves) else "")


def _pieces(content: Value) -> list[Value]:
    """Split a block's text where its pace may change."""
    pending = [field(content, "text") if isinstance(content, Record) and "text" in content.fields else content]
    pieces: list[Value] = []
    while pending:
        value = pending.pop()
        if isinstance(value, Text) and len(pieces) + len(pending) + len(value.parts) < _MOST_PIECES:
            pending += [part.via(*value.trail) for part in reversed(value.parts)]
        elif pieces and isinstance(value, Const) and _joins(pieces[-1], str(value.value)):
            pieces[-1] = Text((pieces[-1], value))
        else:
            pieces.append(value)
    return pieces


def _joins(earlier: Value, text: str) -> bool:
    return len(text.strip()) < 3 or (len(text) < _SHORT and string(earlier) is not None)


def _excerpt(value: Value, block: Block) -> str:
    if block.tier == "tools" and isinstance(value, Record):
        name = string(field(value, "name")) or string(field(field(value, "function"), "name"))
        if name:
            return name
    words: list[str] = []
    pending = [value]
    for _ in range(_MOST_PIECES):
        if not pending or sum(map(len, words)) > _EXCERPT:
            break
        value = pending.pop()
        if isinstance(value, Const):
            words.append(value.value[:_EXCERPT] if isinstance(value.value, str) else "")
        elif label := value.label if isinstance(value, Unknown) else getattr(value, "text", ""):
            words.append(f"{{{label}}}")
        else:
            pending += reversed(list(inner_values(value)))
    return "".join(words)[:_EXCERPT]


def _cached_prefix(layout: Layout, parts: list[DrawnPart]) -> tuple[int, str]:
    has_history = bool(layout.history)
    newest = max((index for index, part in enumerate(parts) if part.pace == "growing"), default=len(parts))
    varies = next((i for i, part in enumerate(parts[:newest]) if part.pace in ("request", "process")), None)
    stable = len(parts) if varies is None else varies
    doubt = " if the unknown parts stay the same" if any(part.pace == "unknown" for part in parts[:stable]) else ""
    cause = "" if varies is None else parts[varies].reason
    if varies is not None and parts[varies].pace == "process":
        cause += ", so another process does not share what follows"
    if not layout.markers:
        if layout.syntax == "anthropic" and not layout.is_partial and not layout.arguments.base:
            return 0, "No breakpoint is in sight, and this API caches nothing without one."
        end = min(stable, newest + 1)
        verdict = f"The shared start ends where {cause}." if cause else f"The start is stable{doubt}."
        return end, f"{verdict} No breakpoint is in sight; the provider may cache it unasked."
    ends = [index + 1 for index, part in enumerate(parts) if part.breakpoints and index < stable]
    if not ends:
        return 0, f"Every breakpoint is behind a part that changes: {cause}."
    known = parts[: ends[-1]]
    if all(part.whole for part in known) and layout.model and sum(part.tokens or 0 for part in known) < layout.minimum:
        return 0, f"The marked prefix is under this model's minimum of {layout.minimum:,} tokens."
    if any(part.breakpoints for part in parts[ends[-1] :]):
        return ends[-1], f"The later breakpoints are lost: {cause}."
    grows = ", and grows with the conversation" if has_history and ends[-1] > newest else ""
    return ends[-1], f"The prefix is read through its last breakpoint{doubt}{grows}."

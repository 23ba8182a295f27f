"""The code lens above each request, and the map that it opens."""

from collections.abc import Sequence

from lsprotocol import types

from prefixlint.drawing import Drawing
from prefixlint.output import layout_map
from prefixlint.output.terminal import Terminal
from prefixlint.server.snapshot import Snapshot

SHOW_MAP = "prefixlint.showMap"


def lenses(snapshot: Snapshot, uri: str) -> list[types.CodeLens]:
    found = []
    for line, drawings in _by_line(snapshot, uri).items():
        start = snapshot.location(drawings[0].span).range.start
        found.append(
            types.CodeLens(types.Range(start, start), types.Command(_title(drawings), SHOW_MAP, arguments=[uri, line]))
        )
    return found


def map_at(snapshot: Snapshot, uri: str, line: int) -> str:
    """Return what `prefixlint map` shows for the requests that start on a line, counted from 1."""
    drawings = {drawing: snapshot.drawings[drawing] for drawing in _by_line(snapshot, uri).get(line, ())}
    return layout_map.render(drawings, snapshot.saved, Terminal())


def _by_line(snapshot: Snapshot, uri: str) -> dict[int, list[Drawing]]:
    """A request has a drawing for each caller that builds it differently."""
    lines: dict[int, list[Drawing]] = {}
    for drawing in snapshot.drawings:
        if snapshot.uri(drawing.span.path) == uri:
            lines.setdefault(drawing.span.line, []).append(drawing)
    return lines


def _title(drawings: Sequence[Drawing]) -> str:
    shortest = min(drawings, key=lambda drawing: (_tokens(drawing), drawing.cached_parts))
    among = f" (the worst of {len(drawings)} layouts)" if len(set(map(_prefix, drawings))) > 1 else ""
    return _prefix(shortest) + among


def _prefix(drawing: Drawing) -> str:
    parts = drawing.parts[: drawing.cached_parts]
    if not parts:
        return "Nothing is read from the cache" if drawing.parts else "No part of the prompt is in sight"
    words = list(dict.fromkeys("history" if part.pace == "growing" else part.tier for part in parts))
    if tokens := _tokens(drawing):
        words.append(f"~{tokens:,}{'' if all(part.whole for part in parts) else '+'} tokens")
    if any(part.pace == "unknown" for part in parts):
        words.append("if its unknown parts stay the same")
    return "Stable prefix: " + ", ".join(words)


def _tokens(drawing: Drawing) -> int:
    return sum(part.tokens or 0 for part in drawing.parts[: drawing.cached_parts])

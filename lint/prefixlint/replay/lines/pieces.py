"""Text as source puts it together: fixed strings, and the holes between them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

# Jinja's tags, then the fields of Jinja and Mustache, `str.format`, `%` and `string.Template`. Which of them will fill
# a string is often out of sight, and one that nothing fills is only a hole that always holds itself.
_FIELD = re.compile(
    r"(?P<tag>\{%[^{}]{1,200}%\}|\{#[^{}]{0,400}#\})"
    r"|\{\{-?\s*(?P<jinja>[A-Za-z_]\w*)[^{}\n]{0,200}\}\}"
    r"|\$?\{(?P<format>\w*)[\w.\[\]]{0,80}(?:![rsa])?(?::[^{}\n\"']{0,30})?\}"
    r"|(?<!%)%(?:\((?P<percent>\w+)\))?[-+#0]?\d{0,3}(?:\.\d{1,3})?[sdrfi]"
    r"|\$(?P<dollar>[A-Za-z_]\w*)"
)


class Place(NamedTuple):
    path: str
    line: int


class Hole(NamedTuple):
    place: Place
    field: Place | None = None
    """The template's own field, which `place` fills."""
    key: str | None = None
    """A field's name or number; empty for one that is filled by its position."""
    spelling: str = ""
    optional: bool = False
    """It may be left out, together with what parts it from its neighbours."""


class Break(NamedTuple):
    """What lies on one side need not be next to what lies on the other."""


@dataclass(frozen=True, eq=False, slots=True)
class Use:
    """A value that may turn out to be text of the project's own. If it does not, it is `hole`."""

    hole: Hole
    value: "Text | None" = None
    """What a local variable holds."""
    name: str = ""
    """A constant, attribute or function, or the name of a prompt file."""
    kind: str = "name"
    """name, attribute, call, parameter or file."""
    arguments: "Mapping[str, Text] | None" = None


@dataclass(frozen=True, eq=False, slots=True)
class Fill:
    """A template with its values, by name or by number."""

    template: "Text"
    values: "Mapping[str, Text]"
    replaces: bool = False
    """The keys are text to look for, as in `str.replace`."""


Piece: TypeAlias = str | Hole | Break | Use | Fill
Text: TypeAlias = Sequence[Piece]


def with_fields(literal: str, start: Place, lines: Sequence[str]) -> list[Piece]:
    """Part a string at its fields. `lines` are those of the source that it spans, from `start` on."""
    pieces: list[Piece] = []
    at, row, column = 0, 0, 0
    for match in _FIELD.finditer(literal):
        # Escapes and joined literals part a string's lines from the source's, so the field is looked for there.
        for later in range(row, len(lines)):
            if (found := lines[later].find(match[0], column if later == row else 0)) >= 0:
                row, column = later, found + 1
                break
        place = Place(start.path, start.line + row)
        key = match["jinja"] or match["format"] or match["percent"] or match["dollar"] or ""
        pieces += (literal[at : match.start()], Break() if match["tag"] else Hole(place, place, key, match[0]))
        at = match.end()
    return [*pieces, literal[at:]]


def has_fields(text: str) -> bool:
    return _FIELD.search(text) is not None


def normal(text: str) -> str:
    """Drop what dedenting, wrapping a template in code, or escaping its fields would change."""
    text = text.replace("{{", "{").replace("}}", "}").replace("%%", "%")
    if "{{" in text or "}}" in text:
        text = re.sub(r"([{}])\1+", r"\1", text)
    words = "\n".join([" ".join(line.split()) for line in text.split("\n")])
    # At the edges, a space parts the text from a hole.
    opening = " " if text[:1] in (" ", "\t") and words[:1] != "\n" else ""
    closing = " " if text[-1:] in (" ", "\t") and words[-1:] not in ("\n", "") else ""
    return opening + words + closing


def is_prose(fixed: str) -> bool:
    """Tell a part of a prompt from the spelling of one value, such as `T-` ahead of a number."""
    return len(fixed.strip()) >= 12 or ": " in fixed or "\n" in fixed

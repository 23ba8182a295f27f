"""Just enough of Python 3.14's tokenizer to tell where each string and each logical line ends."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from prefixlint.source.strings import STRING

_TOKEN = re.compile(
    rf"""(?P<blank>[ \t\f]+|\\\n|\#.*)
    |(?P<formatted>(?i:[ft]r?|r[ft])(?P<quote>"{{3}}|'{{3}}|"|'))
    |(?P<string>(?i:[rbu]|rb|br)?{STRING})
    |(?P<newline>\n)
    |(?P<other>\w+|[^"'])""",
    re.VERBOSE,
)
_IN_TEXT = re.compile(r"""\\N\{[\w -]*\}|\\[^{}]|\{\{|[{}"']""")


class Token(NamedTuple):
    kind: Literal["string", "formatted", "newline", "other"]
    start: int
    end: int
    weight: int = 1
    """How many tokens it holds: an f-string counts those of its fields."""


def tokens(text: str) -> Iterator[Token]:
    """Yield the tokens up to the first string that does not end. Only a logical line ends in a newline."""
    position = depth = 0
    while match := _TOKEN.match(text, position):
        start, position = match.span()
        if match["formatted"]:
            position, weight = _formatted_end(text, match)
            if not weight:
                return
            yield Token("formatted", start, position, weight)
        elif match["string"]:
            yield Token("string", start, position)
        elif match["other"]:
            depth += (match[0] in "([{") - (match[0] in ")]}")
            yield Token("other", start, position)
        elif match["newline"] and depth <= 0:
            yield Token("newline", start, position)


def _formatted_end(text: str, opening: re.Match[str]) -> tuple[int, int]:
    """Return where an f-string ends and its weight, which is 0 if it never does."""
    # What is open, innermost last: a string's opening, a "field", its "spec", or a "bracket" inside a field.
    stack: list[re.Match[str] | str] = [opening]
    position, weight = opening.end(), 1
    while stack:
        top = stack[-1]
        in_code = top in ("field", "bracket")
        match = _TOKEN.match(text, position) if in_code else _IN_TEXT.search(text, position)
        if not match:
            return position, 0
        position, found = match.end(), match[0]
        weight += in_code and not match["blank"]
        if in_code:
            if match["formatted"]:
                stack.append(match)
            elif found in ("(", "[", "{"):
                stack.append("bracket")
            elif found in (")", "]", "}"):
                stack.pop()
            elif found == ":" and top == "field":
                stack[-1] = "spec"
        elif isinstance(top, str):
            if found == "}":
                stack.pop()
            elif found in ("{", "{{"):
                stack.append("field")
                position = match.start() + 1
        elif text.startswith(top["quote"], match.start()):
            position = match.start() + len(top["quote"])
            stack.pop()
        elif found == "{":
            stack.append("field")
        elif found.startswith("\\N") and "r" in top[0].lower():
            position = match.start() + 2
    return position, weight

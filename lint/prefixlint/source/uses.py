"""Finding a name in text. To compile a regular expression for each name would take longer than to search."""

import re
from collections.abc import Iterator

_WORD_CHARACTER = re.compile(r"\w")


def uses(text: str, name: str, then: re.Pattern[str]) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield each offset where a word starts with the name, with the match of `then` just behind the name."""
    start = text.find(name)
    while start >= 0:
        rest = then.match(text, start + len(name))
        if rest and not (start and _WORD_CHARACTER.match(text, start - 1)):
            yield start, rest
        start = text.find(name, start + len(name))

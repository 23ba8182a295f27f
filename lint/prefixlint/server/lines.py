"""A document's lines, as the protocol counts them."""

import re

# The protocol's line ends, and Python's. `str.splitlines` knows more, such as U+2028 and the form feed.
LINE_END = re.compile(r"\r\n?|\n")
BOM = "\ufeff"


def lines_of(text: str) -> list[str]:
    return LINE_END.split(text.removeprefix(BOM))

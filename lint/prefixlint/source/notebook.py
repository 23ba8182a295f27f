"""The Python in a Jupyter notebook."""

import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any

from prefixlint.source.strings import STRING
from prefixlint.source.unreadable import Unreadable

_CELL_MAGIC = re.compile(r"\s*%%(\w+)")
_RUNS_ITS_BODY = frozenset({"capture", "debug", "prun", "time", "timeit"})

_IPYTHON_LINE = re.compile(
    r"""(?P<indent>[ \t]*)
    (?: (?P<target>[\w.,()\[\] ]+=[ \t]*) [!%]      # files = !ls
      | [!%?]
      | [\w.*]+ \?{1,2} [ \t]* $                    # client.messages?
      | (?:pip|conda|uv|cd|ls|mkdir|cat|env|run|load_ext|autoreload|matplotlib)  # a magic needs no percent sign
        [ \t]+ (?!(?:and|for|if|in|is|not|or)\b) (?:[\w~]|\.\.)
    ) (?:\\\n|.)*""",
    re.VERBOSE | re.MULTILINE,
)
_TOKEN = re.compile(rf"{STRING}|#.*|\\\n|[][(){{}}\n]")


def code_cells(data: bytes) -> Iterator[tuple[int, str]]:
    """Yield each Python cell's number, from 1 and counting cells of every type, with its code."""
    try:
        notebook = json.loads(data) if data.strip() else {"cells": []}
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"the notebook is not valid JSON: {error}") from None
    cells = _lookup(notebook, "cells")
    if not isinstance(cells, list):
        raise Unreadable("the notebook has no list of cells; format 4 is needed")
    metadata = _lookup(notebook, "metadata")
    language = _lookup(metadata, "language_info", "name") or _lookup(metadata, "kernelspec", "language") or "python"
    if "python" not in str(language).lower():
        return
    for number, cell in enumerate(cells, 1):
        is_python = _lookup(cell, "metadata", "vscode", "languageId") in (None, "python")
        if _lookup(cell, "cell_type") == "code" and is_python:
            yield number, _plain_python(_source_of(cell, number))


def _lookup(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _source_of(cell: dict[str, Any], number: int) -> str:
    source = cell.get("source", "")
    pieces = source if isinstance(source, list) else [source]
    if not all(isinstance(piece, str) for piece in pieces):
        raise Unreadable(f"the source of cell {number} is not text")
    return re.sub(r"\r\n?", "\n", "".join(pieces))


def _plain_python(code: str) -> str:
    """Blank what only IPython understands, keeping every line's number."""
    if (magic := _CELL_MAGIC.match(code)) and magic[1] not in _RUNS_ITS_BODY:
        return "\n" * code.count("\n")
    if code.lstrip("\n").startswith((" ", "\t")):
        code = textwrap.dedent(code)  # IPython runs a cell that is indented as a whole
    pieces, start = [], 0
    while start < len(code):
        if line := _IPYTHON_LINE.match(code, start):
            stand_in = line["target"] + "get_ipython()" if line["target"] else "pass" if line["indent"] else ""
            pieces.append(line["indent"] + stand_in + "\n" * line[0].count("\n"))
            start = line.end()
        end = _statement_end(code, start)
        pieces.append(code[start:end])
        start = end
    return "".join(pieces)


def _statement_end(code: str, start: int) -> int:
    """Find where the next logical line starts: inside a string or brackets, a leading `%` is no magic."""
    depth = 0
    for token in _TOKEN.finditer(code, start):
        if token[0] == "\n" and depth <= 0:
            return token.end()
        depth += (token[0] in "([{") - (token[0] in ")]}")
    return len(code)

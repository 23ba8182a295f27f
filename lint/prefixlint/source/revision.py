"""What an edit changed in a Python file, in whole functions, methods and top-level statements."""

from __future__ import annotations

import ast
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from prefixlint.source.module import FunctionNode, first_line
from prefixlint.source.parse import parse


@dataclass(frozen=True)
class Piece:
    kind: Literal["function", "statement", "comment"]
    owner: str
    """The class that it is a part of."""
    name: str
    text: str
    line: int = field(compare=False)
    end_line: int = field(compare=False)


class _Kept(NamedTuple):
    """A stretch of old lines that is still there."""

    line: int
    end_line: int
    shift: int


class Revision:
    """Raises `Unreadable` unless both texts parse."""

    def __init__(self, old: str, new: str) -> None:
        self.old, self.new = old, new
        before, after = _pieces(old), _pieces(new)
        self.changed: list[Piece] = []
        """From both versions."""
        self._kept: list[_Kept] = []
        for verb, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
            if verb != "equal":
                self.changed += before[start:end] + after[new_start:new_end]
                continue
            for index, (was, now) in enumerate(zip(before[start:end], after[new_start:new_end], strict=True)):
                shift = now.line - was.line
                first = self._kept.pop().line if index and self._kept[-1].shift == shift else was.line
                self._kept.append(_Kept(first, was.end_line, shift))

    def shift(self, line: int, end_line: int) -> int | None:
        """Return how far some old lines have moved; None if anything among them was changed."""
        index = bisect_right(self._kept, line, key=lambda kept: kept.line) - 1
        return self._kept[index].shift if index >= 0 and end_line <= self._kept[index].end_line else None


def _pieces(text: str) -> list[Piece]:
    lines = text.split("\n")
    found: list[Piece] = []
    done = 0

    def add(kind: Literal["function", "statement", "comment"], owner: str, name: str, line: int, end: int) -> None:
        if (source := "\n".join(lines[line - 1 : end])).strip():
            found.append(Piece(kind, owner, name, source, line, end))

    for owner, node, end in _members(parse(text)):
        # Statements that share a line each have all of it.
        line = first_line(node)
        add("comment", "", "", done + 1, line - 1)
        if isinstance(node, FunctionNode):
            add("function", owner, node.name, line, end)
        else:
            add("statement", owner, "", line, end)
        done = end
    add("comment", "", "", done + 1, len(lines))
    return found


def _members(tree: ast.Module) -> Iterator[tuple[str, ast.stmt, int]]:
    """Yield each class's heading and members, and every other statement, with its class and its last line."""
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            yield node.name, node, max(first_line(node.body[0]) - 1, node.lineno)
            yield from ((node.name, member, member.end_lineno or member.lineno) for member in node.body)
        else:
            yield "", node, node.end_lineno or node.lineno

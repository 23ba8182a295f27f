"""What an edit changed in a Python file, in whole functions, methods and top-level statements."""

from __future__ import annotations

import ast
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from prefixlint.source.module import FunctionNode, Located, Module, first_line
from prefixlint.source.rewording import NotARewording, twins, words_of_literal
from prefixlint.span import Span

Kind = Literal["function", "statement", "comment"]


@dataclass(frozen=True)
class Piece:
    kind: Kind
    owner: str
    """The class that it is a part of."""
    name: str
    text: str
    line: int = field(compare=False)
    end_line: int = field(compare=False)
    node: ast.stmt | None = field(default=None, compare=False)
    """None for a comment or a class's heading."""


class Rewording(NamedTuple):
    """A piece in which nothing but sentences has changed."""

    piece: Piece
    sentences: str
    """Both versions of them."""


class _Kept(NamedTuple):
    """A stretch of old lines that is still there."""

    line: int
    end_line: int
    shift: int


class Revision:
    """Raises `Unreadable` unless both texts parse."""

    def __init__(self, old: str, new: str) -> None:
        self.old, self.new = Module("", old), Module("", new)
        before, after = _pieces(self.old), _pieces(self.new)
        self.changed: list[Piece] = []
        """From both versions, less those that were only reworded."""
        self.reworded: list[Rewording] = []
        self.stale_quotes: set[str] = set()
        """How each reworded literal was quoted before, and each expression whose quote has changed with it."""
        self._spans: dict[Span, Span] = {}
        self._kept: list[_Kept] = []
        for verb, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
            if verb != "equal":
                self._note_changes(before[start:end], after[new_start:new_end])
                continue
            for index, (was, now) in enumerate(zip(before[start:end], after[new_start:new_end], strict=True)):
                shift = now.line - was.line
                first = self._kept.pop().line if index and self._kept[-1].shift == shift else was.line
                self._kept.append(_Kept(first, was.end_line, shift))

    def _note_changes(self, before: list[Piece], after: list[Piece]) -> None:
        if len(before) != len(after):
            self.changed += before + after
            return
        for was, now in zip(before, after, strict=True):
            try:
                self._note_rewording(was, now)
            except NotARewording:
                self.changed += [was, now]

    def _note_rewording(self, was: Piece, now: Piece) -> None:
        if was.node is None or now.node is None or type(was.node) is not type(now.node) or was.owner != now.owner:
            raise NotARewording
        sentences: list[str] = []
        for one, other in list(twins(was.node, now.node, (self.old.lines, self.new.lines))):
            if isinstance(one, Located) and isinstance(other, Located):
                if self._spans.setdefault(self.old.span(one), self.new.span(other)) != self.new.span(other):
                    raise NotARewording
                if is_reworded := words_of_literal(one) != words_of_literal(other):
                    sentences += [words_of_literal(one) or "", words_of_literal(other) or ""]
                if (quote := self.old.snippet(one)) != self.new.snippet(other) or is_reworded:
                    self.stale_quotes.add(quote)
        self.reworded.append(Rewording(was, "\n".join(sentences)))

    def moved(self, span: Span) -> Span | None:
        """Return where an expression is now, also if it is in a reworded piece; None if it was changed otherwise."""
        now = self._spans.get(span._replace(path=""))
        return now._replace(path=span.path) if now else self.shifted(span)

    def line_now(self, line: int) -> int | None:
        """Return the line on which all that started on an old one starts now, if there is one such."""
        lines = {now.line for was, now in self._spans.items() if was.line == line}
        shift = self._shift(line, line)
        return lines.pop() if len(lines) == 1 else None if shift is None else line + shift

    def shifted(self, span: Span) -> Span | None:
        """Return where some code is now; None unless the pieces that it is in are just as they were."""
        shift = self._shift(span.line, span.end_line)
        return None if shift is None else span._replace(line=span.line + shift, end_line=span.end_line + shift)

    def _shift(self, line: int, end_line: int) -> int | None:
        index = bisect_right(self._kept, line, key=lambda kept: kept.line) - 1
        return self._kept[index].shift if index >= 0 and end_line <= self._kept[index].end_line else None


def _pieces(module: Module) -> list[Piece]:
    lines = module.lines
    found: list[Piece] = []
    done = 0

    def add(kind: Kind, owner: str, name: str, line: int, end: int, node: ast.stmt | None = None) -> None:
        if (source := "\n".join(lines[line - 1 : end])).strip():
            found.append(Piece(kind, owner, name, source, line, end, node))

    for owner, node, end in _members(module.tree):
        # Statements that share a line each have all of it.
        line = first_line(node)
        add("comment", "", "", done + 1, line - 1)
        if isinstance(node, FunctionNode):
            add("function", owner, node.name, line, end, node)
        else:
            add("statement", owner, "", line, end, None if isinstance(node, ast.ClassDef) else node)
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

"""Telling that two versions of a statement differ only in the words of their sentences."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from prefixlint.source.fields import place_fields
from prefixlint.source.module import last_name
from prefixlint.source.nodes import CHILD_FIELDS

_FORMAT_CODES = re.compile(r"%.").findall
_TAKES_A_KEY = ("get", "pop", "setdefault", "getattr")
# A string in one of these places is looked up or compared, and never read.
_CODE_FIELDS = frozenset({"keys", "slice", "comparators", "pattern", "format_spec", "decorator_list", "annotation"})


class NotARewording(Exception):
    """More than words has changed."""


def is_a_sentence(text: object) -> bool:
    return isinstance(text, str) and " " in text


def may_be_reworded(node: ast.AST) -> bool:
    """A single word is as often a key or a name as a part of a prompt."""
    return isinstance(node, ast.JoinedStr) or is_a_sentence(getattr(node, "value", None))


def words_of_literal(node: ast.AST) -> str | None:
    """Return a string literal's text, with a null for each field of an f-string."""
    if isinstance(node, ast.JoinedStr):
        return "".join(str(part.value) if isinstance(part, ast.Constant) else "\0" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def twins(old: ast.AST, new: ast.AST, lines: tuple[Sequence[str], Sequence[str]]) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Pair each node of a statement with its later self. `lines` are those of the two files."""
    pending = [(old, new, False)]
    for was, now, is_code in pending:
        _compare(was, now, is_code)
        yield was, now
        if isinstance(was, ast.JoinedStr) and isinstance(now, ast.JoinedStr):
            place_fields(was, lines[0])
            place_fields(now, lines[1])
        is_code = is_code or isinstance(was, ast.Compare)
        for name in CHILD_FIELDS[type(was)]:
            before, after = _held(was, name), _held(now, name)
            if [type(child) for child in before] != [type(child) for child in after]:
                raise NotARewording
            is_a_key = name == "args" and isinstance(was, ast.Call) and last_name(was) in _TAKES_A_KEY
            is_inside_code = is_code or is_a_key or name in _CODE_FIELDS
            pending += [(one, other, is_inside_code) for one, other in zip(before, after, strict=True) if one and other]


def _held(node: ast.AST, name: str) -> list[ast.AST | None]:
    child = getattr(node, name)
    if isinstance(node, ast.JoinedStr):
        return [part for part in child if not isinstance(part, ast.Constant)]
    return child if isinstance(child, list) else [child]


def _compare(was: ast.AST, now: ast.AST, is_code: bool) -> None:
    before, after = words_of_literal(was), words_of_literal(now)
    if before is not None and after is not None and before != after:
        is_prose = is_a_sentence(after) and may_be_reworded(was)
        if is_code or not is_prose or _FORMAT_CODES(before) != _FORMAT_CODES(after):
            raise NotARewording
    elif _own_fields(was) != _own_fields(now):
        raise NotARewording


def _own_fields(node: ast.AST) -> list[str]:
    """Return a node's names and constants, as text, since `1 == True`."""
    values = (getattr(node, name, None) for name in node._fields if name not in (*CHILD_FIELDS[type(node)], "ctx"))
    return [repr(value) for value in values]

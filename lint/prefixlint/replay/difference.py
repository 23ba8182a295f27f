"""The first place at which two blocks differ, with an excerpt of each side."""

import json
import re
from collections import Counter
from typing import NamedTuple, TypeVar

from prefixlint.replay.prompt import Block

Text = TypeVar("Text", str, bytes)

_BEFORE, _AFTER = 30, 40
_NEAR = 64
_ABSENT = "(nothing)"


class Difference(NamedTuple):
    path: str
    before: str
    after: str
    """The excerpts are quoted, and hold only printable characters."""
    old: object = None
    new: object = None
    """The two values at `path`."""


def between(old: Block | None, new: Block | None) -> Difference:
    """Compare two blocks. None stands for a block that one of the requests lacks."""
    if old is None or new is None:
        present = old or new
        assert present is not None
        sides = [_ABSENT if block is None else _excerpt(block.value, 0) for block in (old, new)]
        return Difference(present.path, sides[0], sides[1])
    if old.role != new.role:
        return of_values(re.sub(r"\.content(\[\d+\])?$", "", new.path) + ".role", old.role, new.role)
    path, before, after = _descend(new.path, old.value, new.value)
    # A plain string was read as a text block, but the request has no such key.
    if path == f"{new.path}.text" and not new.path.endswith("]"):
        path = new.path
    return of_values(printable(path.lstrip(".")), before, after)


def of_values(path: str, old: object, new: object) -> Difference:
    at = common_start(_text(old), _text(new))
    return Difference(path, _excerpt(old, at), _excerpt(new, at), old, new)


def common_start(one: Text, other: Text) -> int:
    # Bisecting leaves the comparing to C, which matters for texts of a megabyte.
    low, high = 0, min(len(one), len(other))
    if one[:_NEAR] != other[:_NEAR]:
        high = min(high, _NEAR)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low


def common_end(one: Text, other: Text) -> int:
    """Return the length of the shared end, not counting what is part of the shared start."""
    low, high = 0, min(len(one), len(other)) - common_start(one, other)
    while low < high:
        middle = (low + high + 1) // 2
        is_same = one[len(one) - middle : len(one) - low] == other[len(other) - middle : len(other) - low]
        low, high = (middle, high) if is_same else (low, middle - 1)
    return low


def common_behind(one: bytes, other: bytes) -> int:
    """Return how much the two share behind their first difference, in whole sentences and lines or at their ends."""
    start, end = common_start(one, other), common_end(one, other)
    if min(len(one), len(other)) - start - end < _AFTER:
        return end
    ours, theirs = (Counter(data[start:].replace(b"\\n", b". ").split(b". ")) for data in (one, other))
    return max(sum(len(piece) * count for piece, count in (ours & theirs).items()), end)


def printable(text: str) -> str:
    """Escape what a terminal would act on or hide."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _descend(path: str, old: object, new: object) -> tuple[str, object, object]:
    if isinstance(old, dict) and isinstance(new, dict) and list(old) == list(new):
        for key in old:
            if json.dumps(old[key]) != json.dumps(new[key]):
                return _descend(f"{path}.{key}", old[key], new[key])
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new) and not _reordered(old, new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            if json.dumps(before) != json.dumps(after):
                return _descend(f"{path}[{index}]", before, after)
    return path, old, new


def _reordered(old: list[object], new: list[object]) -> bool:
    return sorted(map(json.dumps, old)) == sorted(map(json.dumps, new))


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _excerpt(value: object, at: int) -> str:
    if value is None:
        return _ABSENT
    text, start, end = _text(value), max(0, at - _BEFORE), at + _AFTER
    piece = printable(text[start:end])
    return (
        ("..." if start else "") + (f'"{piece}"' if isinstance(value, str) else piece) + ("..." if text[end:] else "")
    )

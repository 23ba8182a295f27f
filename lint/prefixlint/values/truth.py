"""What is known for certain about a value."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from prefixlint.limits import LIMITS
from prefixlint.values.kinds import (
    ABSENT,
    SEGMENTS,
    Choice,
    Const,
    Function,
    Record,
    Seq,
    Test,
    Text,
    Value,
)


def truth(value: Value) -> bool | None:
    if isinstance(value, Const):
        return value is not ABSENT and bool(value.value)
    if isinstance(value, Seq):
        return True if any(not isinstance(item, SEGMENTS) for item in value.items) else None if value.items else False
    if isinstance(value, Text):
        return any(isinstance(part, Const) and part.value for part in value.parts) or None
    if isinstance(value, Record):
        if value.type != "dict" or any(lazy.is_present() for lazy in value.fields.values()):
            return True
        return None if value.fields or value.base or value.extra else False
    if isinstance(value, Choice):
        arms = alternatives(value)
        found = {truth(arm) if not isinstance(arm, Choice) else None for arm in arms}
        return found.pop() if len(found) == 1 else None
    return isinstance(value, Function) or None


def outcome(test: Test | None) -> bool | None:
    found = truth(test.value.get()) if test else None
    return None if test is None or found is None else found == test.holds


def alternatives(value: Value) -> list[Value]:
    """Return the values that a choice may take. Past the cap on breadth, some are still choices."""
    if not isinstance(value, Choice):
        return [value]
    return list(_alternatives(value))


def _alternatives(value: Value) -> Iterator[Value]:
    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        if value.original not in seen:
            seen.add(value.original)
            if isinstance(value, Choice) and len(seen) < 2 * LIMITS.alternatives:
                pending.extend(arm.via(*value.trail) for arm in reversed(value.arms))
            else:
                yield value


def constant(value: Value | None) -> Any:
    """Return the Python value if it is a known constant, else None."""
    if isinstance(value, Const):
        return None if value is ABSENT else value.value
    if not isinstance(value, Text):
        return None
    found, size = [], 0
    pending: list[Value] = [value]
    while pending:
        part = pending.pop()
        size += len(part.value) if isinstance(part, Const) and isinstance(part.value, str) else 1
        if size > LIMITS.text_bytes or not isinstance(part, Text | Const):
            return None
        if isinstance(part, Text):
            pending.extend(reversed(part.parts))
        else:
            found.append(str(part.value))
    return "".join(found)


def string(value: Value | None) -> str | None:
    found = constant(value)
    return found if isinstance(found, str) else None


def integer(value: Value | None) -> int | None:
    return value.value if isinstance(value, Const) and type(value.value) is int else None


def is_nothing(value: Value) -> bool:
    return value is ABSENT or (isinstance(value, Const) and value.value is None)

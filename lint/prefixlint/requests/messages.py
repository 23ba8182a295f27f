"""Reading a message, whichever library's form it has: its role and its content."""

from __future__ import annotations

from prefixlint.knowledge.vocabulary import role_in_class, vocabulary
from prefixlint.values.access import field, part
from prefixlint.values.kinds import (
    ABSENT,
    EMPTY_TEXT,
    Const,
    Derived,
    External,
    Instance,
    Record,
    Seq,
    Text,
    Unknown,
    Value,
)
from prefixlint.values.truth import alternatives, is_nothing, string

_CONTENT_KEYS = ("content", "parts", "blocks", "text", "output", 0)
_TEXT_OPERATIONS = frozenset({"template", "join", "slice", "json", "sorted-json", "%"})


def type_name(value: Value) -> str:
    return value.cls.name if isinstance(value, Instance) else value.type if isinstance(value, Record) else ""


def role_of(message: Value) -> str:
    if isinstance(message, Seq):
        given = message.items[0] if len(message.items) == 2 else ABSENT
    elif role := role_in_class(type_name(message)):
        return role
    else:
        given = field(message, "role") if isinstance(message, (Record, Instance)) else ABSENT
    names = {
        arm.name.rpartition(".")[2] if isinstance(arm, External) else string(arm) or "" for arm in alternatives(given)
    }
    roles = {vocabulary().roles.get(name.lower(), name.lower()) for name in names}
    return roles.pop() if len(roles) == 1 else ""


def content_of(message: Value) -> Value:
    if isinstance(message, Seq):
        return message.items[-1] if message.items else EMPTY_TEXT
    if not isinstance(message, (Record, Instance)):
        return message
    found = (part(message, Const(key)) for key in _CONTENT_KEYS)
    return next(
        (value for value in found if not is_nothing(value)), message if isinstance(message, Record) else EMPTY_TEXT
    )


def is_text(value: Value) -> bool:
    if isinstance(value, Derived):
        return value.operation in _TEXT_OPERATIONS
    return isinstance(value, Text) or string(value) is not None or (isinstance(value, Unknown) and value.hint == "str")

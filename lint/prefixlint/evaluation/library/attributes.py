"""Attributes of values that are not the project's own objects."""

from __future__ import annotations

from prefixlint.evaluation.frame import Machine
from prefixlint.evaluation.library.clocks import clock_attribute, is_clock
from prefixlint.evaluation.library.files import path_attribute
from prefixlint.span import Span
from prefixlint.values.access import field
from prefixlint.values.combine import each
from prefixlint.values.kinds import (
    ABSENT,
    NOWHERE,
    Const,
    Derived,
    External,
    Function,
    PathName,
    Record,
    Unknown,
    Value,
    Varying,
)


def plain_attribute(machine: Machine, value: Value, name: str, span: Span) -> Value:
    if isinstance(value, External):
        dotted = f"{value.name}.{name}"
        role = machine.sources.roles.get(value.name)
        if role == "ambient":
            return Unknown(
                "field", NOWHERE, ".".join(dotted.split(".")[-2:]), tuple(dotted.split(".")), is_foreign=True
            )
        return External(dotted)
    if isinstance(value, Unknown):
        return field(value, name)
    if isinstance(value, Record):
        unseen = Unknown("field", value.at, value.type.rpartition(".")[2], (name,), receiver=value, is_foreign=True)
        return each(field(value, name), lambda arm: unseen if arm is ABSENT else arm)
    if isinstance(value, Varying):
        return clock_attribute(value, name, span) if is_clock(value) else value
    if isinstance(value, PathName) and (found := path_attribute(value, name)):
        return found
    if isinstance(value, Function) and value.target and name in ("name", "__name__"):
        return Const(value.target.scope.name)  # a function that is made a tool gives the tool its name
    if isinstance(value, Const) and name == "value":
        return value  # an enum's member is read as its value
    return Unknown("fixed", span, name) if isinstance(value, (Const, Function)) else Derived("item", (value,))

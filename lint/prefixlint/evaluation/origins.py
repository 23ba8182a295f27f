"""What callers anywhere in the project pass for a parameter or a field, looked up only when a prompt needs it."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from prefixlint.evaluation.frame import Machine
from prefixlint.values.access import part
from prefixlint.values.combine import each, either, items_of
from prefixlint.values.kinds import CIRCULAR, Const, Instance, Unknown, Value
from prefixlint.values.lists import EACH, any_member
from prefixlint.values.truth import is_nothing


def with_origins(machine: Machine, value: Value, key: Hashable, find: Callable[[], list[Value]]) -> Value:
    if not isinstance(value, Unknown) or value.hint in ("bool", "int", "float"):
        return value
    start, at = len(value.path), value.at

    def step(arm: Value, name: Hashable) -> Value:
        if is_nothing(arm) or arm is CIRCULAR:
            return CIRCULAR
        if name == EACH:
            return any_member(items_of(arm))
        if isinstance(arm, Instance) and isinstance(name, str):
            return machine.attribute(arm, name, at)
        return part(arm, Const(name))

    def origins(path: tuple[Hashable, ...]) -> Value:
        found = either(machine.once(key, find, []))
        for name in path[start:]:
            found = each(found, lambda arm, name=name: step(arm, name))  # type: ignore[misc]
        return found

    return value.changed(origins=origins)


def rooted(value: Value, known: Value) -> Value:
    """Give one unknown value the origins of another that stands for the same thing."""
    if not isinstance(value, Unknown) or not isinstance(known, Unknown) or (origins := known.origins) is None:
        return value
    start, path, trail = len(value.path), known.path, known.trail
    return value.changed(origins=lambda later: origins((*path, *later[start:])).via(*trail))

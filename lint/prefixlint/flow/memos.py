"""Functions that keep their result, and return it again until it is out of date."""

from __future__ import annotations

import ast

from prefixlint.flow.access_paths import access_path_of
from prefixlint.flow.build import flow_of
from prefixlint.flow.graph import Assigned, Changed, Exit, Flow
from prefixlint.source.module import Scope

Slot = tuple[str, object]
"""A global, or an attribute of `self`."""


def is_a_memo(scope: Scope) -> bool:
    return bool(remembered_exits(scope))


def remembered_exits(scope: Scope) -> list[Exit]:
    """Return the early returns that only give back what a later statement has stored on an earlier call."""
    flow = flow_of(scope)
    if flow.remembered_exits is None:
        early = [way for way in flow.exits[:-1] if way.value and way.guards] if scope.parent else []
        stored = _slots_stored(flow) if early else {}
        slots = ((way, _slot_read(flow, way.value, way.time)) for way in early if stored and way.value)
        flow.remembered_exits = [way for way, slot in slots if slot and stored.get(slot, 0) > way.time]
    return flow.remembered_exits


def _slots_stored(flow: Flow) -> dict[Slot, int]:
    found: dict[Slot, int] = {}
    for name, history in flow.bindings.items():
        if name == flow.scope.receiver or name not in flow.locals:
            for binding in history:
                if isinstance(binding, Assigned) or (isinstance(binding, Changed) and binding.how == "set"):
                    path = binding.path if isinstance(binding, Changed) and name in flow.locals else ()
                    found[name, path[0].part if path else None] = binding.time
    return found


def _slot_read(flow: Flow, node: ast.expr, time: int) -> Slot | None:
    for _ in range(3):  # `entry = self.known.get(key)`, `value = entry[1]`, `return list(value)`
        node = node.args[0] if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.args else node
        place = access_path_of(node, time)
        if place is None:
            return None
        if place.name == flow.scope.receiver or place.name not in flow.locals:
            return place.name, place.path[0].part if place.path and place.name in flow.locals else None
        made = [b for b in flow.bindings[place.name] if isinstance(b, Assigned) and b.time < time]
        if not made or not isinstance(made[-1].value, ast.expr):
            return None
        node, time = made[-1].value, made[-1].time
    return None

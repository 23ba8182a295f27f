"""Tests of whether something that is kept has grown out of date."""

from __future__ import annotations

import ast

from prefixlint.flow.graph import Assigned, Flow, Guard
from prefixlint.source.nodes import walk

_MOMENTS = frozenset({"time", "monotonic", "now", "utcnow", "getmtime", "st_mtime", "st_mtime_ns"})


def tests_an_age(flow: Flow, guard: Guard) -> bool:
    """Say whether a guard compares the clock, or a file's time, with something that outlives the call."""
    for comparison in walk(guard.test) if guard.test else ():
        if type(comparison) is ast.Compare:
            nodes = walk(comparison)
            for name in [node.id for node in nodes if type(node) is ast.Name]:
                made = flow.binding(name, guard.time)
                nodes += walk(made.value) if isinstance(made, Assigned) and isinstance(made.value, ast.expr) else ()
            if any(getattr(node, "attr", None) in _MOMENTS for node in nodes) and _reads_a_slot(flow, nodes):
                return True
    return False


def _reads_a_slot(flow: Flow, nodes: list[ast.AST]) -> bool:
    owners = {getattr(node, "value", None) for node in nodes if getattr(node, "attr", None) in _MOMENTS}
    names = (node.id for node in nodes if type(node) is ast.Name and node not in owners)
    return any(name == flow.scope.receiver or name not in flow.locals for name in names)

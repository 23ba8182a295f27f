"""Flows that the graph has, and that the running program is unlikely to."""

from __future__ import annotations

import ast

from prefixlint.flow.build import flow_of
from prefixlint.index.cells import (
    Argument,
    Cell,
    Expression,
    Field,
    Object,
)
from prefixlint.index.objects import CONSTRUCTORS
from prefixlint.knowledge.vocabulary import says
from prefixlint.source.module import last_name
from prefixlint.source.project import Project
from prefixlint.source.rewording import is_a_sentence, may_be_reworded, words_of_literal
from prefixlint.tracing.flows import TracedFlow
from prefixlint.tracing.switches import is_switched_off

_RENDERS = ("format", "format_map", "render", "replace", "substitute", "safe_substitute")


def strays(project: Project, flow: TracedFlow) -> bool:
    return (
        _is_a_records_own(project, flow)
        or _names_a_folder(flow)
        or becomes_a_turn(flow)
        or _is_only_offered_to_a_template(flow)
        or is_switched_off(flow)
    )


def _is_a_records_own(project: Project, flow: TracedFlow) -> bool:
    """Say whether a time or an id is kept as it is, as data. It then changes only if another record is printed."""
    fields = [index for index, edge in enumerate(flow.route) if isinstance(edge.to[0], Field)]
    fields = fields[:-1] if isinstance(flow.sink.state[0], Object) else fields  # that one is the prompt itself
    if flow.source.kind not in ("clock", "random", "identity") or not fields:
        return False
    if any(is_prose(project, edge.to[0]) for edge in flow.route[: fields[0]]):
        return len(fields) > 2
    store = flow.route[fields[0]].hop.cell
    if len(fields) > 1 or not isinstance(store, Expression):
        return True
    # A function that is given nothing and returns the time in a record only reads the clock.
    is_a_reading = flow.source.kind == "clock" and store.scope is flow.source.scope and not store.scope.parameters
    is_returned = isinstance(flow_of(store.scope).statement_at(store.time).node, ast.Return)
    return store.scope.name not in CONSTRUCTORS and not (is_a_reading and is_returned)


def _names_a_folder(flow: TracedFlow) -> bool:
    nodes = [cell.node for cell in flow.cells] if flow.source.kind == "random" else []
    return any(last_name(node) == "mkdtemp" or isinstance(getattr(node, "op", None), ast.Div) for node in nodes)


def becomes_a_turn(flow: TracedFlow) -> bool:
    lists = (edge.to[0].name for edge in flow.route if isinstance(edge.to[0], Argument) and edge.to[1][:1] != ())
    return flow.source.kind != "clock" and any(says(name, "histories") for name in lists)


def _is_only_offered_to_a_template(flow: TracedFlow) -> bool:
    """A template is given all that it may need. It prints a time that it is given, but often only asks a set."""
    for edge in flow.route if flow.source.form == "set" else ():
        cell = edge.to[0]
        if isinstance(cell, Expression) and edge.hop.how == "text":
            return last_name(cell.node) == "render"
    return False


def is_prose(project: Project, cell: Cell) -> bool:
    if not isinstance(cell, Expression):
        return False
    node = cell.node
    if isinstance(node, ast.Call):
        return last_name(node) in _RENDERS
    parts = [node.left, node.right] if isinstance(node, ast.BinOp) else [node] * isinstance(node, ast.JoinedStr)
    if any(is_a_sentence(words_of_literal(part)) for part in parts):
        return True
    if any(map(may_be_reworded, parts)):
        project.needs_words(cell.scope)
    return False

"""Telling a switch that follows a failure from one that a healthy conversation makes."""

from __future__ import annotations

import ast

from prefixlint.flow.graph import Assigned, Guard
from prefixlint.flow.inputs import conditions_at, inputs_of, names_in
from prefixlint.knowledge.vocabulary import says
from prefixlint.layouts.layout import Layout
from prefixlint.source.module import Scope
from prefixlint.source.nodes import walk


def switches_only_on_failure(layout: Layout, keyword: str) -> bool:
    """Say whether a turn loop gives the client or the model another value only after an error or an empty answer."""
    for occurrence, frame in layout.context.levels:
        call, scope, statement = occurrence.node, occurrence.scope, occurrence.statement
        if not isinstance(call, ast.Call) or not statement.loops:
            continue
        given = [call.func, *(argument.value for argument in call.keywords if argument.arg == keyword)]
        names, loop = names_in(inner for node in given for inner in walk(node)), statement.loops[0]
        bindings = (binding for name in names for binding in frame.flow.bindings.get(name, ()))
        stores = [b for b in bindings if isinstance(b, Assigned) and statement.time < b.time <= loop.end]
        if stores:
            return all(any(_is_failure(scope, g, call) for g in conditions_at(scope, store.time)) for store in stores)
    return False


def _is_failure(scope: Scope, guard: Guard, request: ast.Call) -> bool:
    test, holds = guard.test, guard.holds
    if test is None or any(says(name, "failures") for name in names_in(walk(test))):
        return holds and (guard.is_handler or test is not None)
    match test:
        case ast.UnaryOp(ast.Not(), answer) | ast.Compare(answer, [ast.Is()], [ast.Constant(None)]):
            test, holds = answer, not holds
    is_the_answer = isinstance(test, ast.Name) or getattr(test, "attr", "") in ("content", "text", "choices")
    return is_the_answer and not holds and request in inputs_of(scope, test, guard.time)

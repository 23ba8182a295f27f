"""Flows that need a branch which their own call does not take."""

from __future__ import annotations

import ast

from prefixlint.flow.build import flow_of
from prefixlint.flow.graph import Guard, Parameter
from prefixlint.index.cells import Argument, Entry, Expression, Result
from prefixlint.index.parameters import given_for
from prefixlint.source.module import Scope
from prefixlint.source.rewording import is_a_sentence
from prefixlint.tracing.flows import TracedFlow, guards_on


def is_switched_off(flow: TracedFlow) -> bool:
    """Say whether a function is left by a call whose constant argument, or default, fails a test on the way."""
    calls = {e.hop.cell.scope: e.hop.entry for e in flow.route if isinstance(e.hop.cell, Result) and e.hop.entry}
    home = flow.source.scope
    guards = [(home, guard) for made in flow_of(home).statements_on(flow.source.node.lineno) for guard in made.guards]
    guards += ((scope, guard) for scope, _, guard in guards_on(flow.route))
    return any(_fails(scope, guard, calls[scope]) for scope, guard in guards if scope in calls and guard.test)


def _fails(scope: Scope, guard: Guard, entry: Entry) -> bool:
    def constant(node: ast.expr) -> ast.Constant | None:
        if isinstance(node, ast.Name) and isinstance(flow_of(scope).binding(node.id, guard.time), Parameter):
            return _given(entry, scope, node.id)
        return node if isinstance(node, ast.Constant) else None

    def outcome(test: ast.expr | None) -> bool | None:
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                return None if (inner := outcome(operand)) is None else not inner
            case ast.BoolOp(operator, operands):
                decisive = isinstance(operator, ast.Or)
                return decisive if decisive in map(outcome, operands) else None
            case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot() as operator], [right]):
                one, other = constant(left), constant(right)
                if not (one and other) or is_a_sentence(one.value) or is_a_sentence(other.value):
                    return None
                return (one.value == other.value) == isinstance(operator, (ast.Eq, ast.Is))
        return bool(found.value) if test and (found := constant(test)) else None

    return outcome(guard.test) == (not guard.holds)


def _given(entry: Entry, function: Scope, name: str) -> ast.Constant | None:
    call = entry.call.node
    assert isinstance(call, ast.Call)
    is_unpacked = any(isinstance(node, ast.Starred) for node in call.args) or any(not k.arg for k in call.keywords)
    given: Expression | None = next(given_for(entry, Argument(function, name)), None)
    node = (
        given.node if given else None if is_unpacked or entry.callee is not call.func else function.defaults.get(name)
    )
    return node if isinstance(node, ast.Constant) else None

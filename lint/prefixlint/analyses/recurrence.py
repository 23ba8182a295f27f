"""Whether a cut of a history is made again for each turn. One that is made now and then moves the start only once."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from prefixlint.analyses.triggers import is_a_limit, is_called_each_turn
from prefixlint.flow.build import flow_of
from prefixlint.flow.graph import Statement
from prefixlint.flow.inputs import whole_number
from prefixlint.index.links import Index
from prefixlint.index.objects import CONSTRUCTORS
from prefixlint.knowledge.vocabulary import says
from prefixlint.layouts.layout import Layout
from prefixlint.limits import LIMITS
from prefixlint.source.module import Scope, last_name
from prefixlint.source.nodes import walk
from prefixlint.span import Span
from prefixlint.tracing.turns import asks_the_model

_CALLS_UP = 2


def is_made_each_turn(layout: Layout, cut: Span, way: Iterable[Span]) -> bool:
    """`way` has the places that the shortened history passes before it is sent."""
    context, index = layout.context, layout.context.index
    places = [found for span in (cut, *way) if (found := context.statement_at(span))]
    if not places or _sets_a_bound(*places[0], cut):
        return True
    scope, statement = places[0]
    is_beside_the_request = any(level.occurrence.scope is scope for level in context.levels) and not layout.is_a_piece
    if (
        _only_tidies(statement)
        or _takes_the_last_batch(statement)
        or (_compacts(scope) and not (is_beside_the_request or is_called_each_turn(index, scope)))
    ):
        return False
    for scope, statement in places:
        if _is_a_start(scope, statement):
            return False
        if _is_kept(scope, statement):
            return _goes_with_a_turn(index, scope, _CALLS_UP)
    return True


def _sets_a_bound(scope: Scope, statement: Statement, cut: Span) -> bool:
    """As `deque(maxlen=n)` or a framework's option does, which then holds for every turn."""
    located = (node for node in walk(statement.node) if isinstance(node, (ast.expr, ast.keyword)))
    node = next((node for node in located if scope.module.span(node) == cut), None)
    if isinstance(node, ast.Call):
        return last_name(node) == "deque" or last_name(node)[:1].isupper()
    return not isinstance(node, (ast.Subscript, ast.Constant, ast.JoinedStr))


def _compacts(function: Scope) -> bool:
    file = function.module.path.rpartition("/")[2]
    return says(f"{file} {function.owner.name if function.owner else ''} {function.name}", "compactors")


def _only_tidies(statement: Statement) -> bool:
    """A loop that drops the first item for being what it is, such as a result without its call, cuts nothing more."""
    loop = statement.loops[-1].node if statement.loops else None
    nodes = walk(loop.test) if isinstance(loop, ast.While) else []
    asks_the_first = any(isinstance(node, ast.Subscript) and whole_number(node.slice) in (0, 1) for node in nodes)
    return asks_the_first and not any(map(is_a_limit, nodes))


def _takes_the_last_batch(statement: Statement) -> bool:
    """As `results[-len(calls):]` does, which is what one turn has added."""
    starts = (node.lower for node in walk(statement.node) if isinstance(node, ast.Slice))
    counts = (getattr(start, "operand", None) or getattr(start, "right", None) for start in starts)
    return any(isinstance(count, ast.Call) and last_name(count) == "len" for count in counts)


def _is_a_start(scope: Scope, statement: Statement) -> bool:
    """Say whether a statement sets a conversation up, ahead of the loop of its turns."""
    if scope.name in CONSTRUCTORS or says(scope.name, "occasions"):
        return True
    later = (other.node for other in flow_of(scope).statements if other.time > statement.time and not statement.loops)
    return any(isinstance(node, ast.While) and _waits_for_a_person(node) for node in later)


def _waits_for_a_person(loop: ast.While) -> bool:
    return any(isinstance(node, ast.Call) and says(last_name(node), "inputs") for node in walk(loop))


def _is_kept(scope: Scope, statement: Statement) -> bool:
    target = statement.node.targets[0] if isinstance(statement.node, ast.Assign) else None
    is_global = isinstance(target, ast.Name) and target.id not in flow_of(scope).locals
    return bool(scope.parent) and (is_global or isinstance(target, ast.Attribute))


def _goes_with_a_turn(index: Index, function: Scope, calls_up: int) -> bool:
    """Say whether a function, or one that calls it, adds to a list or asks the model. With no caller, it may."""
    if asks_the_model((function, None)) or any(last_name(call) in ("append", "extend") for call in function.calls):
        return True
    callers = [site.occurrence.scope for site in index.callers(function, most=LIMITS.breadth // 4)]
    is_left_to_users = not callers and calls_up == _CALLS_UP
    return is_left_to_users or any(calls_up and _goes_with_a_turn(index, caller, calls_up - 1) for caller in callers)

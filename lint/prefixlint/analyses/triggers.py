"""What sets a change to a history off, and whether that is rare."""

from __future__ import annotations

import ast

from prefixlint.analyses.stakes import tends_its_cache
from prefixlint.flow.graph import Guard, Statement
from prefixlint.flow.inputs import conditions_at, inputs_of, names_in, whole_number
from prefixlint.index.cells import Expression
from prefixlint.index.links import Index
from prefixlint.knowledge.vocabulary import says, words_of
from prefixlint.source.module import Scope, last_name
from prefixlint.source.nodes import walk
from prefixlint.tracing.histories import ORDERINGS

_MOST_CALLERS = 6
_A_BUDGET = 1_000  # tokens


def size_tests(index: Index, scope: Scope, time: int) -> list[Guard]:
    """Return the conditions at a statement that ask how full something is, in any spelling."""
    loops = {getattr(loop.node, "test", None) for loop in index.symbols.flow(scope).statement_at(time).loops}
    guards = (guard for guard in conditions_at(scope, time) if guard.test not in loops)
    return [
        guard for guard in guards if guard.test and _measures(index, scope, inputs_of(scope, guard.test, guard.time), 2)
    ]


def waits_until_it_is_time(index: Index, scope: Scope, line: int) -> bool:
    """Say whether a line runs only once a predicate such as `should_compact(...)` has said so."""
    guards = (g for found in index.symbols.flow(scope).statements_on(line) for g in conditions_at(scope, found.time))
    calls = (node for guard in guards if guard.test for node in walk(guard.test) if isinstance(node, ast.Call))
    return any(says(last_name(call), "compactors") for call in calls)


def _measures(index: Index, scope: Scope, nodes: list[ast.AST], depth: int) -> bool:
    names = names_in(nodes)
    if any(map(is_a_limit, nodes)) and any(says(name, "sizes") for name in names):
        return True
    calls = [node for node in nodes if isinstance(node, ast.Call)][:_MOST_CALLERS]
    if any(says(last_name(call), "compactors") for call in calls):
        return True
    targets = (c.target for call in calls if depth for c in index.callees(Expression(scope, call.func, 1 << 30))[:2])
    predicates = (target for target in targets if isinstance(target, Scope) and _is_a_predicate(index, target))
    return any(_measures(index, target, target.nodes, depth - 1) for target in predicates)


def _is_a_predicate(index: Index, function: Scope) -> bool:
    answers = [way.value for way in index.symbols.flow(function).exits if way.value]
    return any(isinstance(a, (ast.Compare, ast.BoolOp)) or getattr(a, "value", None) is True for a in answers)


def is_a_limit(node: ast.AST) -> bool:
    if not isinstance(node, ast.Compare) or not isinstance(node.ops[0], ORDERINGS):
        return False
    return all(whole_number(side) not in (0, 1, 2) for side in (node.left, *node.comparators))


def callers_triggers(index: Index, function: Scope, depth: int = 3) -> list[tuple[Scope, Guard]] | None:
    """Return the tests of size that a function is called under; None if some call is made whatever the size."""
    return index.project.remembered(("triggers", function, depth), lambda: _callers_triggers(index, function, depth))


def _callers_triggers(index: Index, function: Scope, depth: int) -> list[tuple[Scope, Guard]] | None:
    found: list[tuple[Scope, Guard]] = []
    is_always = False
    sites = index.callers(function)[:_MOST_CALLERS] if depth else []
    for site in sites:
        scope, statement = site.occurrence.scope, site.occurrence.statement
        own = [(scope, guard) for guard in size_tests(index, scope, statement.time)]
        if own or follows_a_failure(scope, statement):
            found += own
        elif (outer := callers_triggers(index, scope, depth - 1)) is not None:
            found += outer
        elif not says(scope.name, "compactors") or (depth > 1 and is_called_each_turn(index, scope)):
            is_always = True
    # Where some calls of a compactor wait for a size, the others are a user's command.
    return found if sites and (not is_always or (found and says(function.name, "compactors"))) else None


def follows_a_failure(scope: Scope, statement: Statement) -> bool:
    """Say whether a statement is in a handler, or behind a `try` that returns when all goes well."""
    tries = (node for node in scope.nodes if isinstance(node, ast.Try) and isinstance(node.body[-1], ast.Return))
    is_behind = any(
        node.lineno < statement.node.lineno and node in getattr(scope.node, "body", ())
        for node in tries
        if not scope.module.span(node).contains(scope.module.span(statement.node))
    )
    return is_behind or any(guard.is_handler for guard in statement.guards)


def fills_its_trigger(index: Index, scope: Scope, walked: ast.expr) -> bool | None:
    """Say whether a loop keeps as much as the limit that set it off allows; None if its function tests no size."""
    loop = next(node for node in scope.nodes if isinstance(node, ast.For) and node.iter is walked)
    time = index.symbols.flow(scope).statements_on(loop.lineno)[0].time
    tests = [node for guard in size_tests(index, scope, time) if guard.test for node in walk(guard.test)]
    limits = {node.id for test in tests if is_a_limit(test) for node in walk(test) if isinstance(node, ast.Name)}
    if not tests:
        return None
    stops = (node.comparators[0] for node in walk(loop) if isinstance(node, ast.Compare) and is_a_limit(node))
    budget = [node for stop in stops for node in inputs_of(scope, stop, time)]
    shared = {node for test in tests if isinstance(test, ast.Name) for node in inputs_of(scope, test, time)}
    is_scaled = any(
        isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Mult, ast.Div, ast.FloorDiv)) and node not in shared
        for node in budget
    )
    own = {name for name in limits if not says(name, "histories") and name not in ("len", "sum", scope.receiver)}
    return not is_scaled and not own.isdisjoint(names_in(budget))


def is_called_each_turn(index: Index, function: Scope) -> bool:
    """A compactor that is called under some condition, such as a user's command, is taken to be rare."""
    return any(
        not site.occurrence.statement.guards and any(says(last_name(c), "askers") for c in site.occurrence.scope.calls)
        for site in index.callers(function)[:_MOST_CALLERS]
    )


def only_guards_the_context_window(index: Index, scope: Scope) -> bool:
    """Say whether a method trims by tokens to a limit that is a setting, as a rule all that the model takes.

    Few conversations get there, unless they are the long ones of a project that tends its cache.
    """
    names = names_in(scope.nodes)
    top = index.symbols.flow(scope.module.scope)
    constants = [getattr(binding, "value", None) for name in sorted(names) for binding in top.bindings.get(name, ())]
    is_stated = any((whole_number(node) or 0) >= _A_BUDGET for node in (*scope.nodes, *constants))
    counts_tokens = any(word in ("token", "tokens") for name in names for word in words_of(name))
    for name in names & top.bindings.keys():
        index.project.needs_definition(name)
    return bool(scope.owner) and counts_tokens and not is_stated and not tends_its_cache(index)

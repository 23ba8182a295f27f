"""Which code runs on every turn of a conversation."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterator

from prefixlint.flow.build import flow_of
from prefixlint.flow.graph import Statement
from prefixlint.flow.occurrences import occurrences_on
from prefixlint.index.dataflow import kept_for
from prefixlint.index.facts import Use
from prefixlint.index.links import Index
from prefixlint.index.objects import CONSTRUCTORS
from prefixlint.knowledge.vocabulary import says, vocabulary, words_of
from prefixlint.limits import LIMITS
from prefixlint.source.module import Scope, last_name
from prefixlint.source.nodes import walk
from prefixlint.values.trail import Pace

CALLS_UP = 5  # further out, every function has `main` in common

Stretch = tuple[Scope, ast.While | None]
"""A function, or one loop in it."""


def _around(scope: Scope, statement: Statement) -> list[Stretch]:
    loops = [loop.node for loop in statement.loops if isinstance(loop.node, ast.While)]
    return [(scope, None), *((scope, loop) for loop in loops)]


def _runs_once(scope: Scope, statement: Statement) -> bool:
    is_an_occasion = scope.name in CONSTRUCTORS or says(scope.name, "occasions")
    return statement.time in flow_of(scope).frozen_at or is_an_occasion or kept_for(scope) < Pace.REQUEST


def stretches_around(index: Index, scope: Scope, time: int, calls_up: int) -> Iterator[Stretch]:
    """Yield the functions and loops that run a statement each time that they run, nearest first.

    Callers are dear to find, so those of each level are looked for only when the nearer ones have been read.
    """
    level, seen = [(scope, flow_of(scope).statement_at(time))], {scope}
    for calls_left in reversed(range(calls_up)):
        running = [place for place in level[: LIMITS.breadth] if not _runs_once(*place)]
        yield from (stretch for place in running for stretch in _around(*place))
        level = []
        for function, _ in running if calls_left else ():
            callers = index.callers(function, most=LIMITS.breadth // 2)
            sites = [site.occurrence for site in callers if site.occurrence.scope not in seen]
            level += [(site.scope, site.statement) for site in sites]
            seen.update(site.scope for site in sites)
            if len(level) >= LIMITS.breadth:
                break


def is_a_turn(stretch: Stretch) -> bool:
    """Say whether it is a loop, or a function that is given the question or the history."""
    scope, loop = stretch
    return loop is not None or any(says(name, "turn-inputs") for name in scope.parameters)


@functools.lru_cache(maxsize=1024)
def asks_the_model(stretch: Stretch) -> bool:
    """A loop that only reads commands, or a function that only takes a message, is no turn of a conversation."""
    scope, loop = stretch
    calls = [node for node in walk(loop) if isinstance(node, ast.Call)] if loop else scope.calls
    words = (word for call in calls for word in (last_name(call), *(keyword.arg or "" for keyword in call.keywords)))
    return any(
        word in ("messages", "contents", "input") or says(word, "askers") or says(word, "steps") for word in words
    )


def is_a_tool(index: Index, scope: Scope) -> bool:
    """Say whether the model calls a function between two requests."""
    if scope.decorators & index.dataflow.sources.tool_decorators:
        return not flow_of(scope).functions  # one that defines a function makes a tool
    if scope.owner:
        lineage = index.symbols.lineage(scope.owner)
        kinds = {
            word for name in (*(c.name for c in lineage.classes), *lineage.foreign) for word in words_of(name)[-1:]
        }
        if "tool" in kinds and scope.name in vocabulary().tool_members:
            return True
    for module, lines in index.symbols.uses(Use.READ, scope.name, among={scope.module.path}) if scope.name else ():
        for mention in occurrences_on(module, lines, lambda node: last_name(node) == scope.name):
            if (
                isinstance(mention.node, (ast.Name, ast.Attribute))
                and getattr(mention.parent, "func", 0) is not mention.node
            ):
                names = (getattr(outer, "arg", None) or last_name(outer) for outer in mention.ancestors[-3:])
                if any(words_of(name)[-1:] in (("tool",), ("tools",)) for name in names):
                    return True
    return False

"""The part of the flow graph that can reach a prompt. Causes are many, so it is found from the prompts backwards."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from prefixlint.flow.build import flow_of
from prefixlint.flow.graph import Parameter
from prefixlint.index.cells import (
    ITEM,
    RESULT,
    Argument,
    CallSite,
    Carried,
    Cell,
    Effect,
    Entry,
    Expression,
    Field,
    Hop,
    Object,
    Result,
    State,
    Variable,
)
from prefixlint.index.links import Index
from prefixlint.index.parameters import argument_hops, passed_hops
from prefixlint.index.symbols import Shared
from prefixlint.limits import LIMITS
from prefixlint.source.module import Scope
from prefixlint.values.trail import Pace

_CHAINS = (ast.Attribute, ast.Subscript)


class Edge(NamedTuple):
    """A hop, seen from the state that it leads back to."""

    to: State
    hop: Hop
    site: CallSite | None = None


def is_shared(state: State) -> bool:
    """Say whether a state outlives any one call, so that what is read from it may have come in by any."""
    cell = state[0]
    return type(cell) in (Field, Object, Carried) or (type(cell) is Shared and cell.scope.parent is None)


def _is_an_object(cell: Cell) -> bool:
    """What is asked of `self` or a typed parameter goes straight to its class."""
    if not isinstance(cell, Variable):
        return False
    first = flow_of(cell.scope).bindings[cell.binding.name][0]
    return isinstance(first, Parameter) and (first.name == cell.scope.receiver or first.node.annotation is not None)


def _looks_into_a_record(state: State, hop: Hop) -> bool:
    """`a.b["c"]` counts once."""
    cell, path = hop.cell, hop.path
    if type(state[0]) is not Expression or type(cell) is not Expression or len(path) <= len(state[1]):
        return False
    return path[0] not in (ITEM, RESULT) and type(path[0]) is str and not isinstance(cell.node, _CHAINS)


class Slice:
    """A state is *open* if any caller of its function matters. In a function that was entered by way of its result,
    only the calls that entered it do."""

    def __init__(self, index: Index, sinks: Iterable[State], passes: Callable[[Hop], bool], records: int) -> None:
        self._passes = passes
        self.index = index
        self.onward: dict[State, list[Edge]] = {sink: [] for sink in sinks}
        self._open = dict.fromkeys(self.onward, True)
        self._pending = [(sink, True) for sink in self.onward]
        self._further: list[tuple[State, bool]] = []
        self._entries: dict[Scope, dict[Entry, bool]] = {}
        self._wanted: dict[Scope, list[State]] = {}
        self._widths: Counter[Cell] = Counter()
        self._expanded: set[State] = set()
        self.is_cut_short = False
        for depth in range(records + 1):
            self._most_callers = LIMITS.breadth // 2 if depth > 1 else None
            most = len(self._expanded) + LIMITS.record_cells // max(depth, 1)
            for state, is_open in self._pending:
                if depth and len(self._expanded) > most:
                    self.is_cut_short = True
                    return
                self._expand(state, is_open)
            self._pending, self._further = self._further, []

    def reaching(self, sinks: Iterable[State]) -> list[State]:
        """Return the states from which some of the sinks can be reached at the pace of requests."""
        found = dict.fromkeys(sinks)
        if found:
            earlier: dict[State, list[State]] = {}
            for state, edges in self.onward.items():
                for edge in edges:
                    if edge.hop.cap is Pace.REQUEST or RESULT in edge.hop.path:
                        earlier.setdefault(edge.to, []).append(state)
            pending = list(found)
            for state in pending:
                new = [other for other in earlier.get(state, ()) if other not in found]
                found.update(dict.fromkeys(new))
                pending += new
        return list(found)

    def first_expression(self, state: State) -> Expression | None:
        """Return the call that a state is, or an expression that reads the attribute or key that it is."""
        for _ in range(LIMITS.breadth):
            cell = state[0]
            if isinstance(cell, Expression) and not isinstance(cell.node, ast.Name):
                return cell
            if not self.onward[state]:
                break
            state = self.onward[state][0].to
        return None

    def _expand(self, state: State, is_open: bool) -> None:
        cell, path = state
        is_new = state not in self._expanded
        self._expanded.add(state)
        if type(cell) is Argument:
            if is_open or cell.scope.outermost is not cell.scope:
                for site in self._callers(cell):
                    for hop in argument_hops(site, cell.scope, cell.name, path):
                        self._link(state, hop._replace(certainty=site.certainty), is_open, True, site)
            if is_new:
                self._wanted.setdefault(cell.scope, []).append(state)
                for entry, was_open in list(self._entries.get(cell.scope, {}).items()):
                    self._return_to(entry, state, was_open)
            return
        is_open = is_open or is_shared(state)
        for hop in self.index.dataflow.hops(cell, path):
            if hop.how != "returned":
                self._link(state, hop, is_open, is_new)
                continue
            assert isinstance(hop.cell, (Result, Effect))
            self._link(state, hop, hop.entry is None, is_new)
            entries = self._entries.setdefault(hop.cell.scope, {})
            if hop.entry and (hop.entry not in entries or is_open > entries[hop.entry]):
                entries[hop.entry] = is_open
                for wanted in self._wanted.get(hop.cell.scope, ()):
                    self._return_to(hop.entry, wanted, is_open)

    def _callers(self, parameter: Argument) -> list[CallSite]:
        sites = self.index.callers(parameter.scope, parameter.name, self._most_callers)
        self.is_cut_short |= len(sites) == self._most_callers
        return sites

    def _return_to(self, entry: Entry, state: State, is_open: bool) -> None:
        cell, path = state
        assert isinstance(cell, Argument)
        for hop in passed_hops(entry, cell.scope, cell.name, path):
            self._link(state, hop, is_open, is_new=True)

    def _link(self, state: State, hop: Hop, is_open: bool, is_new: bool, site: CallSite | None = None) -> None:
        if not self._passes(hop):
            return
        earlier = hop.cell, hop.path
        if len(hop.path) > 1 and type(hop.cell) in (Argument, Result, Variable) and earlier not in self._open:
            # A helper that is handed data of any shape is asked for every combination of its keys.
            self._widths[hop.cell] += 1
            if self._widths[hop.cell] > LIMITS.breadth // 2 and not _is_an_object(hop.cell):
                return
        if is_new:
            self.onward.setdefault(earlier, []).append(Edge(state, hop, site))
        if earlier not in self._open or is_open > self._open[earlier]:
            self._open[earlier] = is_open
            (self._further if _looks_into_a_record(state, hop) else self._pending).append((earlier, is_open))

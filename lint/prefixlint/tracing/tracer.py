"""The flows from every source to some sinks."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from prefixlint.flow.build import flow_of
from prefixlint.flow.graph import Guard
from prefixlint.index.cells import (
    ANY_KEY,
    ITEM,
    ORDER,
    Argument,
    CallSite,
    Carried,
    Cell,
    Expression,
    Field,
    Hop,
    Object,
    Result,
    State,
)
from prefixlint.index.links import Index
from prefixlint.index.objects import CONSTRUCTORS
from prefixlint.knowledge.vocabulary import says
from prefixlint.limits import LIMITS
from prefixlint.source.module import Scope, last_name
from prefixlint.span import Span
from prefixlint.tracing.propagation import Arrival, Propagation
from prefixlint.tracing.slicing import Edge, Slice
from prefixlint.tracing.sources import Source, source_at
from prefixlint.tracing.stored import StoredState, Writer
from prefixlint.tracing.switches import is_switched_off
from prefixlint.values.trail import Certainty, Pace, Step, Trail

HISTORY_KINDS = ("window", "editor")
_NOTES = {
    "text": "written into the text",
    "list": "added to the list",
    "stored": "stored in `{}`",
    "passed": "passed to {}",
    "returned": "returned by `{}`",
}


class Sink(NamedTuple):
    """A place where a value becomes a part of a prompt."""

    tier: str
    state: State
    is_called_each_turn: bool = False
    """A framework works it out again for every request."""


class TracedFlow:
    def __init__(self, sink: Sink, propagation: Propagation, arrival: Arrival) -> None:
        self.sink = sink
        self.source: Source = propagation.source
        self.pace: Pace = arrival.pace
        self.certainty: Certainty = arrival.certainty
        self.writer: Writer | None = None
        """For stored state, what changes it."""
        self._propagation = propagation
        self._arrival = arrival

    @cached_property
    def route(self) -> list[Edge]:
        return self._propagation.route(self._arrival)

    @cached_property
    def trail(self) -> Trail:
        steps = []
        for edge in self.route:
            hop = edge.hop
            if isinstance(edge.to[0], Result) and isinstance(hop.cell, Expression) and self._leaves_its_home(hop.cell):
                steps.append(Step(hop.cell.scope.module.span(hop.cell.node), "returned", "flow"))
            if hop.at and hop.how in _NOTES:
                note = _NOTES[hop.how].format(hop.subject or "the lambda")
                kind = "text" if hop.how == "text" else "list" if hop.how == "list" else "flow"
                steps.append(Step(hop.at[0].module.span(hop.at[1]), note, kind))  # type: ignore[arg-type]
        return tuple(steps)

    def _leaves_its_home(self, cell: Expression) -> bool:
        return cell.scope is self.source.scope and cell.node.lineno != self.source.node.lineno

    @cached_property
    def cells(self) -> list[Expression]:
        """The expressions that it passes."""
        start = Expression(self.source.scope, self.source.node, self.source.time)
        return [start, *(edge.to[0] for edge in self.route if isinstance(edge.to[0], Expression))]

    @cached_property
    def places(self) -> set[Span]:
        found = {cell.scope.module.span(cell.node) for cell in self.cells}
        parameters = (edge.to[0] for edge in self.route if isinstance(edge.to[0], Argument))
        found.update(cell.scope.module.span(cell.scope.parameters[cell.name]) for cell in parameters)
        return found | {step.span for step in self.trail}

    @property
    def is_stored_from_outside(self) -> bool:
        """It is put in an attribute by something other than the object itself, or in a framework's state."""
        if any(isinstance(edge.to[0], Carried) for edge in self.route):
            return True
        stores = (edge.hop.cell for edge in self.route if isinstance(edge.to[0], Field))
        return any(isinstance(cell, Expression) and cell.scope.parent and not cell.scope.owner for cell in stores)

    @cached_property
    def callers(self) -> tuple[CallSite, ...]:
        """The chain of calls by which it comes to the sink's function, innermost first."""
        chain: list[CallSite] = []
        scope = getattr(self.sink.state[0], "scope", None)
        for edge in self._propagation.open_calls(self._arrival):
            if edge.site is None or getattr(edge.to[0], "scope", None) is not scope:
                break
            chain.append(edge.site)
            scope = edge.site.occurrence.scope
        return tuple(chain)

    @cached_property
    def guards(self) -> list[tuple[Scope, Guard]]:
        """The conditions under which it is stored or returned on its way."""
        found: list[tuple[Scope, Guard]] = []
        for edge in self.route:
            cell, outer = edge.hop.cell, edge.to[0]
            if not isinstance(cell, Expression):
                continue
            if isinstance(outer, Expression) and isinstance(outer.node, ast.IfExp):
                found.append((cell.scope, Guard(outer.node.test, cell.time, cell.node is outer.node.body)))
            elif not isinstance(outer, (Expression, Argument)):
                flow = flow_of(cell.scope)
                found += [(cell.scope, guard) for guard in flow.conditions(flow.statement_at(cell.time))]
        return list(dict.fromkeys(found))


class Traced(NamedTuple):
    flows: list[TracedFlow]
    """The worst one from each source to each sink."""
    is_cut_short: bool


def trace(index: Index, sinks: Sequence[Sink], is_a_request: Callable[[ast.Call], bool]) -> Traced:
    histories = [sink for sink in sinks if sink.tier == "messages"]
    prompts = [sink for sink in sinks if sink.tier != "messages"]
    # Into a history only what cuts or edits it is followed, back to the nearest call that is a request itself.
    lists = Slice(index, (sink.state for sink in histories), partial(_is_the_list_itself, is_a_request), records=1)
    flows = list(_flows(lists, histories, (pair for pair in _sources(lists) if pair[1].kind in HISTORY_KINDS)))
    graph = Slice(index, (sink.state for sink in prompts), partial(_is_no_identity, index), LIMITS.records)
    for flow in _flows(graph, prompts, (pair for pair in _sources(graph) if pair[1].kind not in HISTORY_KINDS)):
        if _is_a_records_own(flow) or _goes_astray(flow) or is_switched_off(flow.route, flow.guards):
            flow.certainty = Certainty.DOUBTFUL
        # An id also names folders and keys. It counts where it is written into a sentence.
        if flow.source.kind != "identity" or _is_prose(flow.route[0].to[0] if flow.route else flow.cells[0]):
            flows.append(flow)
    return Traced([*flows, *_stored_state(graph, prompts)], lists.is_cut_short or graph.is_cut_short)


def _sources(graph: Slice) -> Iterator[tuple[State, Source]]:
    return ((state, source) for state in graph.onward if (source := source_at(graph.index, *state)))


def _flows(graph: Slice, sinks: Sequence[Sink], sources: Iterable[tuple[State, Source]]) -> Iterable[TracedFlow]:
    wanted: dict[State, list[Sink]] = {}
    for sink in sinks:
        wanted.setdefault(sink.state, []).append(sink)
    worst: dict[tuple[ast.expr, Sink], TracedFlow] = {}
    barren: dict[str, set[Arrival]] = {}
    for state, source in sources:
        propagation = Propagation(graph, source, state, wanted, barren.setdefault(source.kind, set()))
        for arrival in propagation.at_sinks:
            for sink in wanted[arrival.state]:
                known = worst.get((source.node, sink))
                if known is None or _harm(arrival) > _harm(known):
                    worst[source.node, sink] = TracedFlow(sink, propagation, arrival)
    return worst.values()


def _stored_state(graph: Slice, sinks: Sequence[Sink]) -> Iterator[TracedFlow]:
    stored = StoredState(graph.index)
    sinks = [sink for sink in sinks if sink.tier == "system" or sink.state[1] == ()]
    sinks = [sink for sink in sinks if sink.is_called_each_turn or any(stored.turns_around(sink.state[0]))]
    for state in graph.reaching(sink.state for sink in sinks):
        is_a_lookup, writers = stored.is_a_lookup(*state), stored.writers_of(*state)
        read = graph.first_expression(state) if is_a_lookup or writers else None
        if read is None:
            continue
        source = Source("stored" if writers else "request-data", Pace.REQUEST, "", *read)
        for flow in _flows(graph, sinks, [(state, source)]):
            # A registry of tools is filled by code that looks much like a tool's.
            if (
                flow.pace is Pace.REQUEST
                and not _goes_astray(flow)
                and not (flow.sink.tier == "tools" and isinstance(state[0], Field))
            ):
                flow.writer = stored.write_between_turns(writers, flow.sink.state[0], state[0])
                flow.source = source if flow.writer else source._replace(kind="request-data")
                yield from [flow] if flow.writer or is_a_lookup else ()


def _is_the_list_itself(is_a_request: Callable[[ast.Call], bool], hop: Hop) -> bool:
    """A history is followed as a list, a field or a returned value, and not into collections that hold it."""
    if hop.how == "passed" and hop.entry and is_a_request(hop.entry.call.node):  # type: ignore[arg-type]
        return False
    return hop.path[-1:] == (ORDER,) and len(hop.path) <= 2 and ITEM not in hop.path and ANY_KEY not in hop.path


def _is_no_identity(index: Index, hop: Hop) -> bool:
    """An id is passed all over a program. It is reported where it is printed, however it was made."""
    cell, path = hop.cell, hop.path
    name = path[-1] if path else cell.name if isinstance(cell, Argument) else ""
    return not (isinstance(name, str) and name and index.dataflow.sources.is_identity(name))


def _is_a_records_own(flow: TracedFlow) -> bool:
    """Say whether a time or an id is kept as it is, as data. It then changes only if another record is printed."""
    fields = [index for index, edge in enumerate(flow.route) if isinstance(edge.to[0], Field)]
    fields = fields[:-1] if isinstance(flow.sink.state[0], Object) else fields  # that one is the prompt itself
    if flow.source.kind not in ("clock", "random", "identity") or not fields:
        return False
    if any(map(_is_prose, (edge.to[0] for edge in flow.route[: fields[0]]))):
        return len(fields) > 2
    store = flow.route[fields[0]].hop.cell
    if len(fields) > 1 or not isinstance(store, Expression):
        return True
    # A function that is given nothing and returns the time in a record only reads the clock.
    is_a_reading = flow.source.kind == "clock" and store.scope is flow.source.scope and not store.scope.parameters
    is_returned = isinstance(flow_of(store.scope).statement_at(store.time).node, ast.Return)
    return store.scope.name not in CONSTRUCTORS and not (is_a_reading and is_returned)


def _goes_astray(flow: TracedFlow) -> bool:
    """Say whether a value has become the name of a folder, or one of a history's turns, on its way."""
    if flow.source.kind == "random":
        nodes = [cell.node for cell in flow.cells]
        return last_name(nodes[0]) == "mkdtemp" or any(isinstance(getattr(n, "op", None), ast.Div) for n in nodes)
    lists = (edge.to[0].name for edge in flow.route if isinstance(edge.to[0], Argument) and edge.to[1][:1] != ())
    return flow.source.kind in ("order", "request-data", "stored") and any(says(name, "histories") for name in lists)


def _is_prose(cell: Cell) -> bool:
    node = cell.node if isinstance(cell, Expression) else None
    if isinstance(node, ast.Call):
        return last_name(node) in ("format", "format_map", "render", "replace", "substitute", "safe_substitute")
    parts = (
        node.values
        if isinstance(node, ast.JoinedStr)
        else [node.left, node.right]
        if isinstance(node, ast.BinOp)
        else []
    )
    return any(" " in str(part.value) for part in parts if isinstance(part, ast.Constant))


def _harm(found: Arrival | TracedFlow) -> tuple[bool, Pace, Certainty]:
    return found.pace > Pace.SLOW and found.certainty > Certainty.DOUBTFUL, found.pace, found.certainty

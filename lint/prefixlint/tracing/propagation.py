"""From one source forwards through a slice. A value returns only to the call that it entered by."""

from __future__ import annotations

import ast
from collections.abc import Container, Iterator
from typing import NamedTuple

from prefixlint.index.cells import RESULT, Argument, Effect, Result, State
from prefixlint.tracing.slicing import Edge, Slice, is_shared
from prefixlint.tracing.sources import Source
from prefixlint.values.trail import Certainty, Pace

_LONGEST_ROUTE = 400  # a helper that is applied to its own result doubles a route; only its ends are shown
_NEAR_ENOUGH = 500  # a cause is reported once, so having reached a prompt it is followed no further than this


class Arrival(NamedTuple):
    state: State
    pace: Pace
    certainty: Certainty
    entry: Arrival | None = None
    """Its arrival at a parameter of the function that it is in. All calls that bring it there share what follows."""


class _Call(NamedTuple):
    arrival: Arrival
    edge: Edge


class Propagation:
    """`barren` has the arrivals from which sources of the same kind have reached no sink, and is added to."""

    def __init__(
        self, graph: Slice, source: Source, start: State, sinks: Container[State], barren: set[Arrival]
    ) -> None:
        self.source = source
        first = Arrival(start, source.pace, Certainty.SURE)
        self._came: dict[Arrival, tuple[Arrival, Edge, _Call | None] | None] = {first: None}
        self._best: dict[tuple[State, Arrival | None], Arrival] = {}
        self._calls: dict[Arrival, list[_Call]] = {}
        self._summaries: dict[Arrival, list[_Call]] = {}
        self._inner_routes: dict[Arrival, list[Edge]] = {}
        self._arrivals = [first]
        self.at_sinks: list[Arrival] = []
        for count, arrival in enumerate(self._arrivals):
            if arrival.state in sinks:
                self.at_sinks.append(arrival)
            elif self.at_sinks and count > _NEAR_ENOUGH:
                return
            for edge in graph.onward[arrival.state] if arrival not in barren else ():
                self._follow(arrival, edge)
        if not self.at_sinks:
            barren.update(arrival for arrival in self._arrivals if arrival.entry is None)

    def _follow(self, here: Arrival, edge: Edge) -> None:
        hop, entry = edge.hop, here.entry
        if hop.how == "passed":
            start = self._moved(here, edge, None)
            call = _Call(here, edge)
            self._calls.setdefault(start, []).append(call)
            self._reach(start._replace(entry=start), here, edge)
            for way_out in self._summaries.get(start, ()):
                self._leave(way_out, call)
        elif hop.how == "returned" and entry and _is_in(entry, hop.cell) and hop.entry:
            way_out = _Call(here, edge)
            self._summaries.setdefault(entry, []).append(way_out)
            for call in self._calls[entry]:
                self._leave(way_out, call)
        else:
            is_let_go = is_shared(edge.to) or (hop.how == "returned" and entry and _is_in(entry, hop.cell))
            self._reach(self._moved(here, edge, None if is_let_go else entry), here, edge)

    def _leave(self, way_out: _Call, call: _Call) -> None:
        if _call_of(way_out.edge) is _call_of(call.edge):
            self._reach(self._moved(way_out.arrival, way_out.edge, call.arrival.entry), *way_out, call)

    def _moved(self, here: Arrival, edge: Edge, entry: Arrival | None) -> Arrival:
        hop, pace, kind = edge.hop, here.pace, self.source.kind
        if kind != "order" and RESULT not in hop.path:  # a function that is kept still runs anew
            pace = min(pace, Pace.SLOW if hop.how == "coarse" and kind == "clock" else hop.cap)
        is_about_clocks = hop.how == "reformatted" and kind != "clock"
        return Arrival(edge.to, pace, here.certainty if is_about_clocks else min(here.certainty, hop.certainty), entry)

    def _reach(self, arrival: Arrival, previous: Arrival, edge: Edge, call: _Call | None = None) -> None:
        best = self._best.get(place := (arrival.state, arrival.entry))
        is_news = best is None or arrival.pace > best.pace or arrival.certainty > best.certainty
        if is_news and arrival not in self._came:
            self._best[place] = arrival
            self._came[arrival] = previous, edge, call
            self._arrivals.append(arrival)

    def route(self, arrival: Arrival, stops_at_entry: bool = False) -> list[Edge]:
        """Return the edges from the source to an arrival."""
        backwards: list[Edge] = []
        while (came := self._came[arrival]) and not (stops_at_entry and arrival._replace(entry=None) == arrival.entry):
            arrival, edge, call = came
            backwards.append(edge)
            if call:
                if arrival not in self._inner_routes:
                    self._inner_routes[arrival] = self.route(arrival, stops_at_entry=True)
                backwards += [*reversed(self._inner_routes[arrival]), call.edge]
                arrival = call.arrival
        if len(backwards) > _LONGEST_ROUTE:
            del backwards[_LONGEST_ROUTE // 2 : -_LONGEST_ROUTE // 2]
        return backwards[::-1]

    def open_calls(self, arrival: Arrival) -> Iterator[Edge]:
        """Yield the calls that an arrival is still inside, innermost first."""
        while arrival.entry:
            arrival, edge = self._calls[arrival.entry][0]
            yield edge


def _is_in(entry: Arrival, way_out: object) -> bool:
    parameter = entry.state[0]
    return (
        isinstance(parameter, Argument) and isinstance(way_out, (Result, Effect)) and parameter.scope is way_out.scope
    )


def _call_of(edge: Edge) -> ast.expr | None:
    return edge.hop.entry.call.node if edge.hop.entry else None

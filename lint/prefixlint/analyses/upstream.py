"""Where a request's history comes from, traced back through the syntax alone.

A history may pass a dozen functions on its way to a request. To evaluate them all together would take far more work
than a request is allowed, so this finds the few that cut or edit it, and each is then judged by itself.
"""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from prefixlint.evaluation.callers import callers_of, only_method_named
from prefixlint.evaluation.frame import Machine
from prefixlint.evaluation.functions import Bound
from prefixlint.flow.build import flow_of
from prefixlint.flow.graph import Assigned, Binding, Changed, Guard, Parameter
from prefixlint.limits import LIMITS
from prefixlint.requests.senders import is_sending
from prefixlint.source.module import Scope, last_name
from prefixlint.values.kinds import Function
from prefixlint.values.meter import spend, within
from prefixlint.values.trail import Step, Trail
from prefixlint.values.truth import alternatives

_COPIES = frozenset({"list", "tuple", "deepcopy", "copy", "enumerate", "cast"})


class Route(NamedTuple):
    """The way from some point to the request."""

    trail: Trail = ()
    guards: tuple[tuple[Scope, Guard], ...] = ()
    calls: tuple[tuple[Scope, int, ast.Call], ...] = ()
    """The calls that were entered by way of their result, innermost last."""
    hops: int = 0


class Slice(NamedTuple):
    scope: Scope
    time: int
    node: ast.Subscript
    route: Route


class Upstream:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.slices: list[Slice] = []
        self.helpers: dict[Scope, Route] = {}
        """The functions that return the history."""
        self._seen: set[object] = set()

    def follow(self, scope: Scope, time: int, node: ast.expr, route: Route) -> None:
        spend()
        if isinstance(node, ast.Name):
            self.follow_name(scope, time, node.id, route)
        elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
            self.slices.append(Slice(scope, time, node, route))
            self.follow(scope, time, node.value, route)
        elif isinstance(node, ast.IfExp):
            for arm, holds in ((node.body, True), (node.orelse, False)):
                guard = scope, Guard(node.test, time, holds)
                self.follow(scope, time, arm, route._replace(guards=(*route.guards, guard)))
        elif isinstance(node, ast.Call):
            self._call(scope, time, node, route)
        else:
            for inner in _lists_in(node):
                self.follow(scope, time, inner, route)

    def follow_name(self, scope: Scope, time: int, name: str, route: Route) -> None:
        for binding in flow_of(scope).bindings.get(name, ()):
            key = binding, route.calls[-1:] and route.calls[-1][2]
            if binding.time < time and key not in self._seen:
                self._seen.add(key)
                self._binding(scope, binding, route)

    def _binding(self, scope: Scope, binding: Binding, route: Route) -> None:
        if isinstance(binding, Parameter):
            self._parameter(scope, binding.name, route)
            return
        loops, time = flow_of(scope).statement_at(binding.time).loops, binding.time
        source: ast.expr | None = None
        match binding:
            case Assigned(value=ast.expr() as value, unpack=() | (0,)):
                source = value
            case Changed(path=(), node=ast.AugAssign(value=value)):
                source = value
            case Changed(path=(), how="method", node=ast.Call(func=ast.Attribute(attr="extend"), args=[value])):
                source = value
            case Changed(path=(), how="method", node=ast.Call(func=ast.Attribute(attr="append"))):
                if loops and isinstance(loops[0].node, ast.For):
                    source, time = loops[0].node.iter, loops[0].start
        if source is not None:
            self.follow(scope, time, source, _under(route, scope, time))

    def _call(self, scope: Scope, time: int, call: ast.Call, route: Route) -> None:
        if last_name(call) in _COPIES:
            given = call.args[-1] if call.args else getattr(call.func, "value", None)
            if given is not None:
                self.follow(scope, time, given, route)
            return
        callee = within(LIMITS.decider_steps, lambda: self._callee(scope, time, call), None)
        if callee is None or len(route.calls) >= LIMITS.history_depth:
            return
        step = Step(scope.module.span(call), f"returned by `{callee.name}`")
        inner = route._replace(trail=(step, *route.trail), calls=(*route.calls, (scope, time, call)))
        self.helpers.setdefault(callee, inner)
        for way in flow_of(callee).exits:
            if way.value is not None:
                self.follow(callee, way.time + 1, way.value, _under(inner, callee, way.time))

    def _callee(self, scope: Scope, time: int, call: ast.Call) -> Scope | None:
        if isinstance(call.func, ast.Attribute) and (method := only_method_named(self.machine, call.func.attr)):
            return method
        values = alternatives(self.machine.open_frame(scope).at(time).value(call.func))
        targets = (value.target for value in values if isinstance(value, Function))
        return next((target.scope for target in targets if isinstance(target, Bound)), None)

    def _parameter(self, scope: Scope, name: str, route: Route) -> None:
        if route.calls:
            caller, time, call = route.calls[-1]
            if given := _argument(call, scope, name):
                self.follow(caller, time, given, route._replace(calls=route.calls[:-1]))
            return
        for site in callers_of(self.machine, scope) if route.hops < LIMITS.history_depth else ():
            given = _argument(site.call, scope, name) if site.callee is site.call.func else None
            if given and not is_sending(site.call):
                caller, time = site.occurrence.scope, site.occurrence.statement.time
                step = Step(caller.module.span(given), f"passed to `{scope.name}` as `{name}`")
                self.follow(caller, time, given, route._replace(trail=(step, *route.trail), hops=route.hops + 1))


def _under(route: Route, scope: Scope, time: int) -> Route:
    """Add the conditions for reaching a statement, which include that no earlier `return` was taken."""
    flow = flow_of(scope)
    guards = [*flow.statement_at(time).guards]
    guards += [
        way.guards[0]._replace(holds=not way.guards[0].holds)
        for way in flow.exits
        if way.kind == "return" and way.time < time and len(way.guards) == 1
    ]
    return route._replace(guards=(*route.guards, *((scope, guard) for guard in guards)))


def _lists_in(node: ast.expr) -> Iterator[ast.expr]:
    match node:
        case ast.List(elts=items):
            yield from (item.value for item in items if isinstance(item, ast.Starred))
        case ast.Tuple(elts=[first, *_]) | ast.Await(value=first):
            yield first
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            yield from (left, right)
        case ast.BoolOp(values=operands):
            yield from operands
        case ast.ListComp(generators=[clause]):
            yield clause.iter


def _argument(call: ast.Call, callee: Scope, name: str) -> ast.expr | None:
    names = [parameter.arg for parameter in callee.positional if parameter.arg != callee.receiver]
    by_keyword = (keyword.value for keyword in call.keywords if keyword.arg == name)
    return next(by_keyword, dict(zip(names, call.args, strict=False)).get(name))

"""Which functions a call reaches, which calls reach a function, and who else writes an attribute.

To resolve a call takes a flow, and a flow passes other calls. Each `Linker` therefore follows flows with the answers of
a plainer one. The recursion ends without cutting a cycle, so no answer depends on the order of the questions.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from prefixlint.flow.graph import Changed
from prefixlint.flow.occurrences import Occurrence, occurrences_on, statements_on
from prefixlint.index.cells import (
    ITSELF,
    Argument,
    CallSite,
    Cell,
    Expression,
    Foreign,
    Function,
    Object,
    State,
    Variable,
    expression_at,
)
from prefixlint.index.dataflow import Callee, Dataflow
from prefixlint.index.facts import Use
from prefixlint.index.objects import Write
from prefixlint.index.onward import Onward
from prefixlint.index.parameters import argument_hops, forwarded
from prefixlint.index.symbols import Symbols
from prefixlint.index.variables import step_of
from prefixlint.knowledge.sources import Sources
from prefixlint.knowledge.vocabulary import vocabulary
from prefixlint.source.module import Class, Scope, last_name
from prefixlint.values.trail import Certainty

_KEEPS_ITEMS = frozenset({"get", "items", "values", "pop", "copy", "list", "tuple", "sorted", "reversed", "enumerate"})


class Linker:
    def __init__(self, symbols: Symbols, sources: Sources, plainer: Linker | None, follows_callers: bool) -> None:
        self.symbols = symbols
        self.plainer = plainer
        self.follows_callers = follows_callers
        self.dataflow = Dataflow(symbols, sources, self)
        self._remembered = symbols.project.remembered

    def callees(self, callee: Expression) -> list[Callee]:
        node = callee.node
        symbol = self.symbols.denoted(callee.scope, node.value if isinstance(node, ast.Subscript) else node)
        if isinstance(symbol, (Scope, Class)):
            return [Callee(symbol)]
        return (
            []
            if isinstance(symbol, str)
            else self._remembered((self, "callees", callee), lambda: self._callees(callee))
        )

    def _callees(self, callee: Expression) -> list[Callee]:
        node, symbols, home = callee.node, self.symbols, callee.scope.module.path
        name = node.attr if isinstance(node, ast.Attribute) else ""
        is_method = bool(name and symbols.files_with(Use.METHOD, name, home))
        if name and not is_method and name in vocabulary().builtin_methods:
            return []
        if self.plainer is None:
            scope = callee.scope.outermost
            is_own = scope.owner and getattr(getattr(node, "value", None), "id", None) == scope.receiver
            method = symbols.method(scope.owner, name) if scope.owner and is_own else None
            return [Callee(method, bool(method.receiver))] if method else []
        ends = self.identities(callee, (ITSELF,))
        found = []
        for end in ends:
            if isinstance(end, Function):
                found.append(Callee(end.scope, end.is_bound))
            elif isinstance(end, Object) and end.is_class:
                found.append(Callee(end.cls))
            elif isinstance(end, Object) and (method := symbols.method(end.cls, "__call__")):
                found.append(Callee(method, True))
        if found or not is_method or name in vocabulary().common_methods or any(isinstance(e, Foreign) for e in ends):
            return list(dict.fromkeys(found))
        root = symbols.only_method_named(name)
        owners = (root.owner, *symbols.overriders(root.owner, name)) if root and root.owner else ()
        methods = dict.fromkeys(filter(None, (symbols.method(owner, name) for owner in owners)))
        return [Callee(method, bool(method.receiver), Certainty.LIKELY) for method in methods]

    def identities(self, cell: Cell, path: tuple[str | int, ...], through_callers: bool = False) -> list[Cell]:
        """Return the functions, classes and objects that a cell may hold."""
        assert self.plainer
        dataflow, found = self.plainer.dataflow, list[Cell]()
        pending: list[State] = [(cell, path)]
        seen = set(pending)
        for here, wanted in pending:
            if isinstance(here, Foreign) or (wanted == (ITSELF,) and isinstance(here, (Function, Object))):
                found.append(here)
                continue
            if not isinstance(here, Argument):
                hops = dataflow.hops(here, wanted)
            elif through_callers:
                hops = [h for site in self.plainer.callers(here.scope) for h in argument_hops(site, *here[:2], wanted)]
            else:
                continue
            for hop in hops:
                if hop.path[-1:] == (ITSELF,) and (state := hop[:2]) not in seen:
                    seen.add(state)
                    pending.append(state)
        return found

    def callers(self, target: Scope | Class) -> list[CallSite]:
        """Return the calls of a function or a class, the nearest first. Tests are not callers of other code."""
        if not self.follows_callers or (isinstance(target, Scope) and target.parent is None):
            return []
        return self._remembered(
            (self, "callers", target), lambda: list({s.call: s for s in self._callers(target)}.values())
        )

    def _callers(self, target: Scope | Class) -> Iterator[CallSite]:
        symbols, home = self.symbols, target.module.path
        owner = target if isinstance(target, Class) else target.owner
        if owner and (owner is target or target.name == "__init__"):
            yield from self._constructions(owner, target)
            return
        assert isinstance(target, Scope)
        if owner and target.name.startswith("__") and target.name.endswith("__"):
            return
        if target.name:
            for site in self._calls_named(target.name, home, only_at_home=target.outermost is not target):
                yield from self._if_it_reaches(site, target)
        if self.plainer and self.plainer.follows_callers:
            yield from self._indirect(target)
        symbols.project.needs_uses(target.name or target.outermost.name)

    def _constructions(self, owner: Class, target: Scope | Class) -> Iterator[CallSite]:
        symbols, heirs = self.symbols, [owner, *self.symbols.descendants(owner)]
        for cls in heirs:
            if is_made := target is owner or symbols.method(cls, "__init__") is target:
                for site in self._calls_named(cls.name, owner.module.path):
                    if Callee(cls) in self.callees(expression_at(site.occurrence, site.callee)):
                        yield site._replace(is_bound=True)
            for name in ("cls", "__init__"):
                lines = symbols.lines(Use.CALL, name, cls.module.path)
                inside = [line for line in lines if cls.node.lineno < line <= (cls.node.end_lineno or 0)]
                for found in occurrences_on(cls.module, inside, lambda node, name=name: _calls(node, name)):  # type: ignore[misc]
                    site = CallSite(found, found.node.func, True)  # type: ignore[attr-defined]
                    if is_made if name == "cls" else target is owner and symbols.lineage(owner).foreign:
                        yield site
                    elif isinstance(target, Scope):
                        yield from self._if_it_reaches(site, target)

    def _calls_named(self, name: str, home: str, only_at_home: bool = False) -> Iterator[CallSite]:
        for module, lines in self.symbols.uses(Use.CALL, name, home):
            if not only_at_home or module.path == home:
                for found in occurrences_on(module, lines, lambda node: isinstance(node, ast.Call)):
                    callee = found.node.func  # type: ignore[attr-defined]
                    is_alias = isinstance(callee, ast.Name) and callee.lineno in lines
                    if (last_name(callee) == name or is_alias) and not isinstance(callee, ast.Call):
                        self._depend_on(found)
                        yield CallSite(found, callee)

    def _depend_on(self, found: Occurrence) -> None:
        self.symbols.flow(found.scope)
        if found.scope.parent is None:
            self.symbols.project.needs_whole(found.scope.module.path)

    def _if_it_reaches(self, site: CallSite, target: Scope) -> Iterator[CallSite]:
        callee = expression_at(site.occurrence, site.callee)
        callees = self.callees(callee)
        is_open = not callees and isinstance(site.callee, ast.Attribute)
        if is_open and self.plainer and self.plainer.follows_callers and target.name not in vocabulary().common_methods:
            ends = self.identities(callee, (ITSELF,), through_callers=True)
            callees = [Callee(end.scope, end.is_bound) for end in ends if isinstance(end, Function)]
        for found in callees:
            if found.target is target:
                yield site._replace(is_bound=found.is_bound, certainty=found.certainty)
                return

    def _indirect(self, target: Scope) -> Iterator[CallSite]:
        """Yield the calls of whatever holds a function: a parameter, an attribute, a table or an executor."""
        assert self.plainer and target.parent
        onward, home = Onward(self.symbols, self.plainer), target.module.path
        if isinstance(target.node, ast.Lambda):
            pending = list(occurrences_on(target.module, [target.span.line], lambda node: node is target.node))
        elif target.owner:
            pending = [
                read
                for module, lines in self.symbols.uses(Use.READ, target.name, home)
                if not target.decorators & {"property", "cached_property"}
                and target.name not in vocabulary().common_methods
                for read in occurrences_on(module, lines, lambda node: getattr(node, "attr", "") == target.name)
                if any(found.target is target for found in self.callees(expression_at(read)))
            ]
        else:
            pending = list(onward.reads_of(target, target.name, home))
        is_bound = bool(target.receiver)
        direct = {start.node for start in pending}
        seen = set(direct)
        for here in pending:
            parent = here.parent
            call = here._replace(node=parent) if isinstance(parent, (ast.Call, ast.keyword)) else here
            call = call._replace(node=call.parent or call.node) if isinstance(parent, ast.keyword) else call
            if isinstance(call.node, ast.Call) and call is not here:
                self._depend_on(call)
                is_view = last_name(call.node) in _KEEPS_ITEMS and here.node not in direct
                if forwarded(call.node) is here.node:
                    yield CallSite(call, here.node, is_bound)
                    continue
                if call.node.func is here.node and not is_view:
                    is_own = not isinstance(here.node, ast.Attribute) or here.node.value not in seen
                    yield from [CallSite(call, here.node, is_bound)] if here.node not in direct and is_own else ()
                    continue
                pending += [call] if is_view and call.node not in seen else []
                seen.update([call.node] * is_view)
            for move in onward.moves(here):
                if move.to.node not in seen:
                    seen.add(move.to.node)
                    pending.append(move.to)

    def outside_writes(self, cls: Class, name: str) -> list[Write]:
        """Return the changes to an attribute that are made through something other than `self`."""
        if not (self.plainer and self.plainer.follows_callers):
            return []
        relatives = {*self.symbols.lineage(cls).classes, *self.symbols.descendants(cls)}
        return [write for owner, write in self._writes_named(name, cls.module.path) if owner in relatives]

    def _writes_named(self, name: str, home: str) -> list[tuple[Class, Write]]:
        def work_out() -> Iterator[tuple[Class, Write]]:
            for module, lines in self.symbols.uses(Use.STORE, name, home):
                for scope in dict.fromkeys(scope for scope, _ in statements_on(module, lines)):
                    flow = self.symbols.flow(scope)
                    for change in (b for history in flow.bindings.values() for b in history if isinstance(b, Changed)):
                        parts = [key.part for key in change.path]
                        if name in parts and change.how not in ("passed", "chain"):
                            depth = parts.index(name)
                            write = Write(scope, change, change.path[depth + 1 :])
                            yield from ((owner, write) for owner in self._classes_changed(scope, change, depth))

        return self._remembered((self, "writes", name, home), lambda: list(work_out()))

    def _classes_changed(self, scope: Scope, change: Changed, depth: int) -> list[Class]:
        if not depth and change.name == scope.outermost.receiver:
            return []
        before = self.symbols.flow(scope).binding(change.name, change.time)
        holder = Variable(scope, before) if before else Expression(scope, ast.Name(change.name), 0)
        ends = self.identities(holder, (*map(step_of, change.path[:depth]), ITSELF), through_callers=True)
        return list(dict.fromkeys(end.cls for end in ends if isinstance(end, Object)))


def _calls(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Call) and last_name(node.func) == name and not isinstance(node.func, ast.Call)


class Index:
    """The project, linked."""

    def __init__(self, symbols: Symbols, sources: Sources) -> None:
        self.symbols = symbols
        self.project = symbols.project
        self.links = Linker(symbols, sources, None, follows_callers=False)
        for follows_callers in (False, True, True):
            self.links = Linker(symbols, sources, self.links, follows_callers)
        self.dataflow = self.links.dataflow
        self.callers = self.links.callers
        self.callees = self.links.callees

"""Finding the calls of a function, anywhere in the project."""

from __future__ import annotations

import ast
import functools
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from prefixlint.evaluation.arguments import arguments_of
from prefixlint.evaluation.frame import Frame, Machine, ProgramPoint
from prefixlint.evaluation.functions import Bound
from prefixlint.evaluation.hierarchy import find_method, lineage, subclass_names
from prefixlint.evaluation.iteration import inside
from prefixlint.flow.build import flow_of
from prefixlint.flow.occurrences import Occurrence, occurrences_matching, occurrences_on
from prefixlint.limits import LIMITS
from prefixlint.source.module import Class, Scope, last_name, lines_at, matching_lines
from prefixlint.source.project import is_test
from prefixlint.source.uses import uses
from prefixlint.values.combine import items_of
from prefixlint.values.kinds import Arguments, Function, Instance, Lazy, Namespace, Unknown, Value
from prefixlint.values.lists import any_member, is_plain
from prefixlint.values.meter import spend
from prefixlint.values.trail import Certainty
from prefixlint.values.truth import alternatives

# Calls that take a function and call it with the arguments that follow, or with each of their items.
_FORWARDS = frozenset({"submit", "to_thread", "partial", "run_in_executor", "start_soon", "run_sync", "Thread"})
_MAPS = frozenset({"map", "imap", "imap_unordered", "thread_map"})
_FORWARDED = re.compile(rf"(?:{'|'.join(sorted(_FORWARDS | _MAPS))})\((?:[^()]|\([^()]*\))*\Z")
_CALLED_OR_INDEXED = r"(?:[(\[]|\.get\()"
_CALLED_OR_PASSED = re.compile(r"\(|\s*[,)]")
_RENAMED = re.compile(r" as (\w+)")
_ASSIGNED_TO = re.compile(r"(\w+) = (?:\w+\.)*\Z")
_COMMON_METHODS = frozenset(name for kind in (str, list, dict, set, bytes, int) for name in dir(kind)) | {
    *("read", "write", "close", "open", "create", "run", "send", "json", "post", "put", "load", "save", "start"),
    *("invoke", "stream", "parse", "render", "execute", "result", "connect", "delete", "list", "text", "name"),
}


class CallSite(NamedTuple):
    occurrence: Occurrence
    callee: ast.expr
    """The expression that gives the function: the call's own, or an argument that it forwards to."""

    @property
    def call(self) -> ast.Call:
        assert isinstance(self.occurrence.node, ast.Call)
        return self.occurrence.node

    def place(self, frame: Frame) -> ProgramPoint:
        return inside(self.occurrence.ancestors, frame.at(self.occurrence.statement.time))


def only_method_named(machine: Machine, name: str) -> Scope | None:
    """Return the method with this name, if the project has exactly one and no common type has it."""

    def work_out() -> Scope | None:
        paths = [path for path in machine.project.search(name, "function") if not is_test(path)]
        module = machine.project.module(paths[0]) if len(paths) == 1 else None
        if module is None or module.text.count(f"def {name}(") != 1:
            return None
        scope = module.scope_at(module.text.count("\n", 0, module.text.index(f"def {name}(")) + 1)
        return scope if scope.name == name and scope.receiver else None

    return None if name in _COMMON_METHODS else machine.once(("only", name), work_out, None)


def may_be_the_projects(value: Value) -> bool:
    """Say whether an unknown object could be of one of the project's classes."""
    return isinstance(value, Unknown) and value.kind != "fixed" and not value.hint and not value.is_foreign


def callers_of(machine: Machine, target: Scope | Class) -> list[CallSite]:
    """Return up to a few calls of a function or a class, the nearest first."""

    def work_out() -> list[CallSite]:
        spend(LIMITS.test_steps + 1)  # no glance at a test is worth a search of the project
        found: list[CallSite] = []
        for tried, site in enumerate(_candidates(machine, target)):
            if tried >= LIMITS.caller_candidates or len(found) >= LIMITS.callers:
                break
            if site.occurrence.scope is not target and resolve(site, target, machine.open_frame(site.occurrence.scope)):
                found.append(site)
                if site.occurrence.scope.parent is None:
                    machine.project.interests.whole.add(site.occurrence.scope.module.path)
        return found

    return machine.once(("callers", target), work_out, [])


def _candidates(machine: Machine, target: Scope | Class) -> Iterator[CallSite]:
    project, home = machine.project, target.module.path
    owner = target if isinstance(target, Class) else target.owner
    names = [target.name]
    if owner and (owner is target or target.name == "__init__"):
        names = [owner.name, *(name for _, name in subclass_names(machine, owner)[: LIMITS.overrides])]
    elif not target.name or target.name.startswith("__"):
        return
    for name in names:
        paths = project.search(name)
        if target.parent and target.parent.parent and not owner:
            paths = [home]
        elif owner and name == target.name != owner.name and not only_method_named(machine, name):
            related = {p for cls in lineage(machine, owner).classes for p in project.search(cls.name)}
            paths = [path for path in paths if path in related]
        paths = [path for path in paths if is_test(home) or not is_test(path)]
        paths.sort(key=lambda path: (path != home, not path.startswith(home.rpartition("/")[0])))
        calling = (path for path in paths if _may_call(project.data(path) or b"", name))
        for module in filter(None, map(project.module, itertools.islice(calling, LIMITS.caller_files))):
            aliases = [] if owner and name != owner.name else [m[1] for _, m in uses(module.text, name, _RENAMED)]
            names += [alias for alias in aliases if alias not in names and len(names) < LIMITS.overrides]
            for occurrence in occurrences_on(module, lines_at(module.text, _calls_in(module.text, name))):
                spend()
                if isinstance(occurrence.node, ast.Call) and (callee := _callee_in(occurrence.node, name)):
                    yield CallSite(occurrence, callee)
    if owner is None and isinstance(target, Scope):
        yield from _dispatches(machine, target)
    if owner and target.name == "__init__":
        for path in dict.fromkeys(path for path, _ in subclass_names(machine, owner)[: LIMITS.overrides]):
            heir = project.module(path)
            for occurrence in occurrences_matching(heir, project.pattern(r"\.__init__\(")) if heir else ():
                if isinstance(occurrence.node, ast.Call) and last_name(occurrence.node) == "__init__":
                    yield CallSite(occurrence, occurrence.node.func)


def _dispatches(machine: Machine, target: Scope) -> Iterator[CallSite]:
    """Yield the calls of whatever a router returns or a table holds, where one of those is this function."""
    module, project = target.module, machine.project
    holders = []
    for line in matching_lines(module.text, re.compile(rf"(?:return|:) {re.escape(target.name)}\b *[,}}\n]")):
        scope = module.scope_at(line)
        tables = (getattr(statement.node, "targets", None) for statement in flow_of(scope).statements_on(line))
        holders += [scope.name] if scope.parent else [last_name(table[0]) for table in tables if table]
    for holder in filter(str.isidentifier, dict.fromkeys(holders)):
        paths = [path for path in project.search(holder) if not is_test(path)][: LIMITS.caller_files]
        for user in filter(None, map(project.module, paths)):
            used = (at for at, _ in uses(user.text, holder, re.compile(_CALLED_OR_INDEXED)))
            kept = (_ASSIGNED_TO.search(user.text, user.text.rfind("\n", 0, at) + 1, at) for at in used)
            names = {holder, *(match[1] for match in kept if match)}
            pattern = project.pattern(f"(?:{'|'.join(map(_whole, sorted(names)))}){_CALLED_OR_INDEXED}")
            for occurrence in occurrences_matching(user, pattern):
                spend()
                if isinstance(occurrence.node, ast.Call) and last_name(occurrence.node.func) in {*names, "get"}:
                    yield CallSite(occurrence, occurrence.node.func)


def _whole(name: str) -> str:
    """Return a pattern for a use of the name. It starts with the name itself, which makes the search fast."""
    word = re.escape(name)
    return rf"{word}(?<!\w{word})(?<!def {word})"


def _calls_in(text: str, name: str) -> Iterator[int]:
    """Yield where the name is called, or is handed to something that will call it."""
    for at, rest in uses(text, name, _CALLED_OR_PASSED):
        is_call = rest[0] == "(" and not text.endswith("def ", 0, at)
        if is_call or (rest[0] != "(" and _FORWARDED.search(text, max(at - 200, 0), at)):
            yield at


@functools.lru_cache(maxsize=4096)
def _may_call(data: bytes, name: str) -> bool:
    """Rule out, before parsing, a file that only imports or annotates with the name."""
    text = data.decode(errors="replace")
    return not name.isascii() or f"{name} as " in text or any(True for _ in _calls_in(text, name))


def _callee_in(call: ast.Call, name: str) -> ast.expr | None:
    if last_name(call.func) == name and not isinstance(call.func, ast.Call):
        return call.func
    if last_name(call) in _FORWARDS or last_name(call) in _MAPS:
        given = (*call.args[:2], *(keyword.value for keyword in call.keywords if keyword.arg == "target"))
        return next(
            (node for node in given if isinstance(node, (ast.Name, ast.Attribute)) and last_name(node) == name), None
        )
    return None


def resolve(site: CallSite, target: Scope | Class, frame: Frame) -> Bound | Class | None:
    """Return the target as this call binds it, or None if the call goes elsewhere."""
    machine, at, callee = frame.machine, site.place(frame), site.callee
    if isinstance(target, Scope) and target.owner and target.receiver and isinstance(callee, ast.Attribute):
        closure, owner = machine.open_frame(target.owner.parent), target.owner
        for receiver in alternatives(at.value(callee.value)) if target.name != "__init__" else ():
            if isinstance(receiver, Instance):
                if find_method(machine, receiver.cls, target.name) is target:
                    return Bound(target, closure, receiver)
                if receiver.stand_in and receiver.cls in lineage(machine, owner).classes:
                    return Bound(target, closure, machine.open_parameter(machine.open_frame(target), target.receiver))
            elif may_be_the_projects(receiver) and only_method_named(machine, target.name) is target:
                receiver = machine.open_parameter(machine.open_frame(target), target.receiver)
                return Bound(target, closure, receiver, Certainty.LIKELY)
    for value in alternatives(at.value(callee)):
        if isinstance(value, Function) and isinstance(value.target, Bound) and value.target.scope is target:
            return value.target
        if isinstance(value, Namespace) and isinstance(cls := value.target, Class):
            if isinstance(target, Class):
                return target if target in lineage(machine, cls).classes else None
            if target.name == "__init__" and target.receiver and find_method(machine, cls, "__init__") is target:
                receiver = machine.open_parameter(machine.open_frame(target), target.receiver)
                return Bound(target, machine.open_frame(target.parent or target), receiver)
    return None


def arguments_at(site: CallSite, frame: Frame) -> Arguments:
    """Return the arguments that the call gives to the function, which may be forwarded ones."""
    arguments = arguments_of(site.call, site.place(frame))
    if site.callee is site.call.func:
        return arguments
    name = last_name(site.call)
    if site.callee not in site.call.args:
        items = items_of(arguments.get(None, "args") or Unknown("name", arguments.at, "no arguments"))
        return Arguments(tuple(map(Lazy, items)) if is_plain(items) else (), {}, arguments.at, caller=frame)
    given = arguments.positional[site.call.args.index(site.callee) + 1 :]
    if name in _MAPS:
        given = tuple([Lazy(any_member(items_of(lazy.get()))) for lazy in given])
    later = (Unknown("argument", arguments.at, "a later argument"),) if name == "partial" else ()
    return arguments._replace(positional=given, spans={}, rest=(*arguments.rest, *later))

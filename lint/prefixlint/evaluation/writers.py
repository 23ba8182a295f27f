"""Which functions change an attribute or a global, found in the text so that most are never evaluated."""

from __future__ import annotations

import ast
import functools
import re

from prefixlint.evaluation.frame import Machine
from prefixlint.evaluation.hierarchy import lineage
from prefixlint.flow.build import MUTATORS
from prefixlint.flow.graph import Changed
from prefixlint.source.module import Class, Module, Scope, last_name, lines_at, matching_lines
from prefixlint.source.project import Project
from prefixlint.source.uses import uses
from prefixlint.values.kinds import Instance

CONSTRUCTORS = ("__init__", "__post_init__", "model_post_init")

_MUTATING_CALL = rf"\.(?:{'|'.join(sorted(MUTATORS))})\("
_CHANGE = rf"(?:\[[^\n=]*\])*(?:\s*(?::[^=\n]+|[-+|&*/]|(?:,\s*[\w.]+\s*)+)?=(?!=)|{_MUTATING_CALL})"
_CHANGED = re.compile(_CHANGE)
_IN_PLACE = re.compile(rf"\[|{_MUTATING_CALL}")
_ANY_CHANGE = re.compile(rf"\.(\w+)(?:(?:\[[^\n=]*\])* [-+|]?= |{_MUTATING_CALL})")
_SELF_CHANGE = re.compile(rf"self\.(\w+)(?:\.\w+(?=\s*[-+]?=[^=]))?{_CHANGE}|del self\.(\w+)")


def own_writers(cls: Class) -> dict[str, list[Scope]]:
    if cls.writers is None:
        cls.writers = {}
        for method in cls.all_methods:
            for name in dict.fromkeys(first or second for first, second in _SELF_CHANGE.findall(method.text)):
                cls.writers.setdefault(name, []).append(method)
    return cls.writers


def writers(machine: Machine, cls: Class, attribute: str) -> list[Scope]:
    machine.project.look_for(attribute)
    return [method for base in lineage(machine, cls).classes for method in own_writers(base).get(attribute, ())]


def reaches_writer(machine: Machine, cls: Class, method: str, attribute: str) -> bool:
    """Say whether a method changes an attribute, itself or through one other method."""
    machine.project.interests.names.add(method)
    names = {writer.name for writer in writers(machine, cls, attribute)}
    if method in names:
        return True
    helpers = names - {"__init__"}
    callees = (base.methods[method] for base in lineage(machine, cls).classes if method in base.methods)
    return bool(helpers) and any(f".{name}(" in callee.text for callee in callees for name in helpers)


def may_write(machine: Machine, instance: Instance, attribute: str, change: Changed) -> bool:
    if change.path:
        return change.path[0].part == attribute
    if change.how == "method":
        return reaches_writer(machine, instance.cls, last_name(change.node), attribute)
    return not instance.is_aged


def global_writers(module: Module, name: str) -> list[Scope]:
    text = module.text
    if not any(name in names for names in _declared_global(module)) and not any(uses(text, name, _IN_PLACE)):
        return []
    lines = lines_at(text, (at for at, _ in uses(text, name, _CHANGED) if not text.endswith(".", 0, at)))
    scopes = dict.fromkeys(module.scope_at(line) for line in lines)
    return [scope for scope in scopes if not isinstance(scope.node, ast.Module)]


@functools.lru_cache(maxsize=1024)
def _declared_global(module: Module) -> list[str]:
    return re.findall(r"global ([\w, ]*)", module.text)


def changed_by_tools(project: Project, module: Module, decorators: frozenset[str]) -> frozenset[str]:
    """Return the attributes that a module's tools change, on any object."""
    return _changed_under(module, project.pattern(rf"@(?:[\w.]+\.)?(?:{'|'.join(sorted(decorators))})\b"))


@functools.lru_cache(maxsize=64)
def _changed_under(module: Module, decorator: re.Pattern[str]) -> frozenset[str]:
    tools = (module.scope_at(line) for line in matching_lines(module.text, decorator))
    return frozenset(name for tool in tools if tool.parent for name in _ANY_CHANGE.findall(tool.text))

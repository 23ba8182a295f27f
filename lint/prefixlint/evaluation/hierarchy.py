"""A class's bases and subclasses."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from prefixlint.evaluation.frame import Machine
from prefixlint.limits import LIMITS
from prefixlint.source.module import Class, Scope, last_name
from prefixlint.source.project import is_test
from prefixlint.values.kinds import External, Namespace

_CLASS_LINE = re.compile(rb"class\s+(\w+)(?:\[[^\n]*?\])?\(([^)]*)\)")
_MARKER_BASES = frozenset({"object", "ABC", "Generic", "Protocol"})


class Lineage(NamedTuple):
    classes: tuple[Class, ...]
    """The class, then its bases in the project, nearest first."""
    foreign: frozenset[str]
    """The names of its bases from elsewhere."""


def lineage(machine: Machine, cls: Class) -> Lineage:
    def work_out() -> Lineage:
        machine.project.interests.names.add(cls.name)
        frame = machine.open_frame(cls.parent)
        at = frame.at(next((s.time for s in frame.flow.statements_on(cls.node.lineno) if s.node is cls.node), 1 << 30))
        classes = [cls]
        foreign: set[str] = set()
        for node in cls.node.bases:
            base = at.value(node.value if isinstance(node, ast.Subscript) else node)
            if isinstance(base, Namespace) and isinstance(base.target, Class):
                inherited = lineage(machine, base.target)
                classes = [known for known in classes if known not in inherited.classes] + list(inherited.classes)
                foreign |= inherited.foreign
            elif last_name(node) not in _MARKER_BASES:
                foreign.add(base.name if isinstance(base, External) else last_name(node))
        return Lineage(tuple(classes), frozenset(foreign))

    return machine.once(("lineage", cls), work_out, Lineage((cls,), frozenset()))


def find_method(machine: Machine, cls: Class, name: str) -> Scope | None:
    machine.project.interests.names.add(name)
    if name in cls.methods:
        return cls.methods[name]
    return next((base.methods[name] for base in lineage(machine, cls).classes if name in base.methods), None)


def subclass_names(machine: Machine, cls: Class) -> list[tuple[str, str]]:
    """Return the file and name of each class that seems to descend from this one. No file is parsed."""

    def work_out() -> list[tuple[str, str]]:
        found: list[tuple[str, str]] = []
        names = [cls.name]
        for base in names:
            for path in machine.project.search(base, "base"):
                if is_test(path) and not is_test(cls.module.path):
                    continue
                for name, bases in _CLASS_LINE.findall(machine.project.data(path) or b""):
                    if base.encode() in re.findall(rb"\w+", bases) and len(found) < 4 * LIMITS.breadth:
                        found.append((path, name.decode()))
                        names += [] if name.decode() in names else [name.decode()]
        return found

    return machine.once(("subclasses", cls), work_out, [])


def subclasses_defining(machine: Machine, cls: Class, name: str) -> list[Class]:
    """Return the subclasses that may give a member a value; none if there are too many to say anything about."""
    return machine.once(("defining", cls, name), lambda: _subclasses_defining(machine, cls, name), [])


def _subclasses_defining(machine: Machine, cls: Class, name: str) -> list[Class]:
    named = subclass_names(machine, cls)
    forms = [
        form.encode() for form in (f"def {name}(", f" {name} = ", f" {name}: ", f"self.{name} = ", f"self.{name}: ")
    ]
    texts = {path: machine.project.data(path) or b"" for path, _ in named if machine.project.mentions(path, name)}
    named = [
        (path, subclass) for path, subclass in named if path in texts and any(form in texts[path] for form in forms)
    ]
    if len({path for path, _ in named}) > LIMITS.overrides:
        return []
    found = []
    for path, subclass in named:
        module = machine.project.module(path)
        value = module and machine.global_value(module, subclass)
        if isinstance(value, Namespace) and isinstance(value.target, Class) and value.target is not cls:
            found += [value.target] if cls in lineage(machine, value.target).classes else []
    return found

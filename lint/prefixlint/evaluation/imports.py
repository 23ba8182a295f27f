"""Following imports to the project's other files."""

import posixpath

from prefixlint.evaluation.frame import Machine
from prefixlint.flow.graph import Imported
from prefixlint.source.module import Module
from prefixlint.values.kinds import NOWHERE, External, Namespace, Unknown, Value


def imported(machine: Machine, importer: Module, binding: Imported, member: str | None) -> Value:
    stem = machine.project.find_import(binding.module, binding.level, importer.path)
    if stem is None:
        return External(f"{binding.module}.{member}" if member else binding.module)
    return _member(machine, stem, member, importer) if member else _namespace(machine, stem)


def _namespace(machine: Machine, stem: str) -> Namespace:
    return Namespace(lambda name: _member(machine, stem, name, None), stem)


def _member(machine: Machine, stem: str, name: str, importer: Module | None) -> Value:
    project, inner = machine.project, posixpath.join(stem, name)
    module = project.module_at(stem)
    found = machine.global_value(module, name) if module and module is not importer else None
    if (found is None or isinstance(found, Unknown)) and project.is_module(inner):
        return _namespace(machine, inner)
    return found or Unknown("name", NOWHERE, name, (stem, name))


def from_star(machine: Machine, importer: Module, stars: list[Imported], name: str) -> Value | None:
    """Return a name that `from x import *` may have brought in."""
    for star in reversed(stars):
        found = imported(machine, importer, star, name)
        if isinstance(found, External):
            is_known = machine.sources.calls.get(found.name) or found.name in ("datetime.datetime", "datetime.date")
            if is_known or found.name != f"{star.module}.{name}":
                return found
        elif not (isinstance(found, Unknown) and found.at is NOWHERE):
            return found
    return None

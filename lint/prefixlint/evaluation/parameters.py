"""What is known of a value with no visible origin: its annotation, and what callers pass."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from prefixlint.evaluation.callers import arguments_at, callers_of, resolve
from prefixlint.evaluation.frame import Frame, ProgramPoint
from prefixlint.evaluation.functions import Bound, bind, default_of, function_value
from prefixlint.evaluation.library.sets import set_of
from prefixlint.evaluation.objects import class_value, open_instance
from prefixlint.evaluation.origins import with_origins
from prefixlint.limits import LIMITS
from prefixlint.source.module import Class, last_name, matching_lines
from prefixlint.values.combine import either
from prefixlint.values.kinds import CIRCULAR, External, Namespace, Spread, Unknown, Value
from prefixlint.values.truth import is_nothing

_SCALARS = ("str", "int", "float", "bool", "bytes")
_CONTAINERS = {
    **dict.fromkeys(("list", "List", "Sequence", "Iterable", "tuple", "Tuple"), "list"),
    **dict.fromkeys(("dict", "Dict", "Mapping", "MutableMapping"), "dict"),
    **dict.fromkeys(("set", "Set", "frozenset", "FrozenSet", "AbstractSet"), "set"),
}


def open_parameter(frame: Frame, name: str) -> Value:
    scope, machine = frame.scope, frame.machine
    if scope.owner and name == scope.receiver:
        is_class = "classmethod" in scope.decorators
        return class_value(machine, scope.owner) if is_class else open_instance(machine, scope.owner)
    node = scope.parameters[name]
    kind = "parameter" if frame.mode == "root" else "argument"
    unknown = Unknown(kind, frame.module.span(node), name, owner=scope.span)  # type: ignore[arg-type]
    closure, default = frame.closure or frame, scope.defaults.get(name)
    typed = annotated(unknown, node.annotation, closure.at(1 << 30))
    is_number = isinstance(default, ast.Constant) and isinstance(default.value, (int, float))
    if frame.mode == "pooled" and not is_number:
        typed = with_origins(machine, typed, ("passed", scope, name), lambda: passed_to(frame, name))
    if default is None or isinstance(default, ast.Constant):
        return typed
    return either([typed, default_of(scope, closure, name) or CIRCULAR])


def passed_to(frame: Frame, name: str) -> list[Value]:
    """Return what the callers in sight give for a parameter."""
    machine, found = frame.machine, []
    for site in callers_of(machine, frame.scope):
        caller = machine.open_frame(site.occurrence.scope)
        bound = resolve(site, frame.scope, caller)
        if isinstance(bound, Bound):
            found.append(bind(bound, arguments_at(site, caller))[name].get())
    return [value for value in (*found, *_decorated_by(frame, name)) if not is_nothing(value)]


def _decorated_by(frame: Frame, name: str) -> Iterator[Value]:
    """Yield the functions that a decorator, or the factory around it, is put on."""
    machine, scope = frame.machine, frame.scope
    if [parameter.arg for parameter in scope.positional if parameter.arg != scope.receiver] != [name]:
        return
    decorator = scope.parent.name if scope.parent and scope.parent.name else scope.name
    if not decorator.isidentifier():
        return
    paths = machine.project.search(decorator, "decorator")[: LIMITS.caller_files]
    for module in filter(None, map(machine.project.module, paths)):
        for line in matching_lines(module.text, re.compile(rf"@(?:[\w.]+\.)?{decorator}\b")):
            function = module.scope_at(line)
            if function.parent and not function.owner:
                yield function_value(Bound(function, machine.open_frame(function.parent)))


def annotated(value: Value, annotation: ast.expr | None, at: ProgramPoint) -> Value:
    if annotation is None or not isinstance(value, Unknown) or value.hint or value.edits or value is CIRCULAR:
        return value
    named = _named_types(annotation)
    if len(named) != 1:
        return value
    node = named[0]
    name = last_name(node)
    if name in _SCALARS:
        return value.changed(hint=name)
    if name in _CONTAINERS:
        item = last_name(node.slice) if isinstance(node, ast.Subscript) else ""
        typed = value.changed(hint=f"{_CONTAINERS[name]}[{item if item in _SCALARS else ''}")
        return set_of((Spread(typed),), value.at, value.label) if _CONTAINERS[name] == "set" else typed
    if name in ("Any", "object", "Callable", "Literal", "Type", "type"):
        return value
    cls = at.value(node.value if isinstance(node, ast.Subscript) else node)
    if isinstance(cls, Namespace) and isinstance(cls.target, Class) and not _is_plain_data(cls.target):
        return open_instance(at.frame.machine, cls.target, value)
    return value.changed(is_foreign=True, type_name=cls.name) if isinstance(cls, External) else value


def _is_plain_data(cls: Class) -> bool:
    return any(last_name(base) in ("TypedDict", "Enum", "StrEnum", "IntEnum", "str", "dict") for base in cls.node.bases)


def _named_types(node: ast.expr) -> list[ast.expr]:
    """Return the members of a union, less None."""
    match node:
        case ast.Constant(value=str(text)) if text.isidentifier():
            return [ast.copy_location(ast.Name(text), node)]
        case ast.Constant():
            return []
        case ast.BinOp(left=left, right=right):
            return [*_named_types(left), *_named_types(right)]
        case ast.Subscript(slice=inner) if last_name(node) in ("Optional", "Union", "Annotated", "Final", "ClassVar"):
            options = inner.elts if isinstance(inner, ast.Tuple) else [inner]
            return [
                found
                for option in (options[:1] if last_name(node) == "Annotated" else options)
                for found in _named_types(option)
            ]
    return [node]

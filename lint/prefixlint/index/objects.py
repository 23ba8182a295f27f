"""Where the attributes of the project's own objects come from."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from prefixlint.flow.graph import Changed, Key
from prefixlint.index.annotations import CONTAINERS, SCALARS, named_types
from prefixlint.index.cells import (
    ANY_KEY,
    ITEM,
    ITSELF,
    MARKS,
    RESULT,
    CallSite,
    Effect,
    Entry,
    Expression,
    Field,
    Foreign,
    Function,
    Hop,
    Object,
    Path,
    expression_at,
)
from prefixlint.index.expressions import is_system_role, part
from prefixlint.index.library import is_turn, record_hops
from prefixlint.index.symbols import Symbols
from prefixlint.index.variables import change_hops, without_undone
from prefixlint.knowledge.vocabulary import role_in_class, vocabulary
from prefixlint.source.module import Class, Scope, last_name
from prefixlint.values.trail import Pace

CONSTRUCTORS = ("__init__", "__post_init__", "model_post_init")
PROPERTIES = frozenset({"property", "cached_property", "computed_field", "abstractproperty"})
FIELD_MAKERS = frozenset({"field", "Field", "PrivateAttr", "ib", "attrib"})


class Write(NamedTuple):
    """A change to an attribute."""

    scope: Scope
    change: Changed
    keys: tuple[Key, ...]
    """From the attribute to the part that is changed."""


class Objects:
    def __init__(
        self,
        symbols: Symbols,
        callers: Callable[[Class], list[CallSite]],
        outside_writes: Callable[[Class, str], list[Write]],
    ) -> None:
        self.symbols = symbols
        self.callers = callers
        self.outside_writes = outside_writes

    def typed(self, scope: Scope, annotation: ast.expr | None, path: Path, is_traced: bool = False) -> list[Hop]:
        """Return what an annotation says, if that is all there is to know.

        The fields of a plain record travel with it. With `is_traced`, return what that leaves out.
        """
        if annotation is None or not path:
            return []
        found: list[Hop] = []
        for node in named_types(annotation):
            name = last_name(node)
            if name in CONTAINERS and isinstance(node, ast.Subscript) and path[0] in (ITEM, ANY_KEY):
                items = getattr(node.slice, "elts", [node.slice])
                found += (
                    self.typed(scope, items[-1 if CONTAINERS[name] == "dict" else 0], path[1:], is_traced)
                    if items
                    else []
                )
                continue
            cls = self.symbols.denoted(scope, node.value if isinstance(node, ast.Subscript) else node)
            if isinstance(cls, Class) and not self._is_open_to_others(cls, path):
                is_record = not self.symbols.method(cls, "__init__") and not self.symbols.method(cls, str(path[0]))
                if (is_record and path[-1] != ITSELF) == is_traced:
                    found.append(Hop(Object(cls, is_made_elsewhere=not is_traced), path, "shared"))
            elif path == (ITSELF,) or (path[1:] == (ITSELF,) and path[0] not in MARKS):
                is_foreign = isinstance(cls, str) and not cls.startswith(("typing", "collections.abc", "object"))
                found += [Hop(Foreign(name), path)] * (name in SCALARS or name in CONTAINERS or is_foreign)
        return found

    def _is_open_to_others(self, cls: Class, path: Path) -> bool:
        """Anything may stand for a protocol, and a typed dict is a dict."""
        return path != (ITSELF,) and any(last_name(base) in ("Protocol", "TypedDict") for base in cls.node.bases)

    def member_hops(self, cell: Object, path: Path) -> Iterator[Hop]:
        cls, symbols = cell.cls, self.symbols
        if not path:
            if not cell.is_class and symbols.method(cls, "__str__"):
                yield Hop(cell, ("__str__", RESULT))
            else:
                yield from (Hop(cell, (name,)) for name in vocabulary().rendered)
            return
        if path[0] == RESULT:
            yield Hop(cell._replace(is_class=False), path[1:]) if cell.is_class else Hop(cell, ("__call__", *path))
        if path[0] in MARKS or isinstance(path[0], int):
            return
        name, has_field = str(path[0]), False
        for owner in (cls, *(() if cell.is_exact else symbols.overriders(cls, name))):
            if (method := symbols.method(owner, name)) is None:
                has_field = True
            elif method.decorators & PROPERTIES:
                yield Hop(Function(method, True), (RESULT, *path[1:]))
            else:
                is_bound = bool(method.receiver) and (not cell.is_class or "classmethod" in method.decorators)
                yield Hop(Function(method, is_bound), path[1:])
        if has_field:
            yield Hop(Field(cell._replace(is_class=False), name), path[1:])

    def super_hops(self, scope: Scope, path: Path) -> Iterator[Hop]:
        if scope.owner and path:
            bases = self.symbols.lineage(scope.owner).classes[1:]
            base = next((base for base in bases if path[0] in base.methods), None)
            yield Hop(Object(base, is_exact=True) if base else Foreign("super"), path)

    def own_writes(self, cls: Class, name: str) -> Iterator[Write]:
        for method in self.symbols.own_writers(cls, name):
            outer = self.symbols.flow(method)
            for scope in (method, *(method.module.function(node, method) for node in outer.functions)):
                for change in self.symbols.flow(scope).bindings.get(method.receiver or "", ()):
                    if isinstance(change, Changed) and change.path and change.path[0].part == name:
                        yield Write(scope, change, change.path[1:])

    def family(self, owner: Object, name: str) -> list[Class]:
        heirs = () if owner.is_exact else self.symbols.overriders(owner.cls, name)
        return list(dict.fromkeys(base for cls in (owner.cls, *heirs) for base in self.symbols.lineage(cls).classes))

    def field_hops(self, cell: Field, wanted: Path) -> Iterator[Hop]:
        (owner, name), classes = cell, self.family(*cell)
        writes = [write for cls in classes for write in self.own_writes(cls, name)]
        path = without_undone([write.change for write in writes], wanted, depth=1)
        if path is None:
            return
        types = [self._declared_type(cls, name, writes, path) for cls in classes]
        if any(types):
            yield from (hop for hops in types for hop in hops)
            return
        if ITSELF not in path and not self._is_a_message(owner.cls):
            writes += self.outside_writes(owner.cls, name)
        for scope, change, keys in writes:
            if owner.is_made_elsewhere or scope.name != "__init__":
                hops = change_hops(scope, change, keys, path, is_shared=True) if change.how != "passed" else ()
                yield from (hop._replace(cap=min(hop.cap, Pace.CONVERSATION)) for hop in hops)
        for cls in classes:
            yield from self._default(cls, name, path)
        foreign = name in vocabulary().rendered and self.symbols.lineage(owner.cls).foreign
        is_record = not self.symbols.method(owner.cls, "__init__") or self.symbols.lineage(owner.cls).foreign
        if owner.is_made_elsewhere and is_record and (foreign or any(name in cls.attributes for cls in classes)):
            for site in self.callers(owner.cls):
                for hop in self._given_to_record(expression_at(site.occurrence), owner.cls, (name, *path)):
                    yield hop._replace(cap=Pace.CONVERSATION)

    def _declared_type(self, cls: Class, name: str, writes: list[Write], path: Path) -> list[Hop]:
        statements = [self.symbols.flow(w.scope).statement_at(w.change.time).node for w in writes if not w.keys]
        inside = (node for node in statements if cls.node.lineno < node.lineno <= (cls.node.end_lineno or 0))
        for statement in (cls.attributes.get(name), *inside) if path else ():
            if isinstance(statement, ast.AnnAssign) and (hops := self.typed(cls.parent, statement.annotation, path)):
                return hops
        return []

    def _default(self, cls: Class, name: str, path: Path) -> Iterator[Hop]:
        node = cls.attributes[name].value if name in cls.attributes else None
        if node is None:
            return
        cap = Pace.PROCESS
        if isinstance(node, ast.Call) and last_name(node) in FIELD_MAKERS:
            options = {keyword.arg: keyword.value for keyword in node.keywords}
            if factory := options.get("default_factory") or options.get("factory"):
                node, path, cap = factory, (RESULT, *path), Pace.CONVERSATION
            else:
                node = options.get("default") or next(iter(node.args), None)
        if node:
            cell = Expression(cls.parent, node, 1 << 30)
            yield Hop(cell, path, "stored", (cls.parent, node), f"{cls.name}.{name}", cap=cap)

    def declared_fields(self, cls: Class) -> list[str]:
        """Return the annotated attributes in order, as a dataclass or a model takes them."""
        statements = (item for base in reversed(self.symbols.lineage(cls).classes) for item in base.attributes.items())
        return list(dict.fromkeys(name for name, statement in statements if isinstance(statement, ast.AnnAssign)))

    def _is_a_message(self, cls: Class) -> bool:
        return any(
            "role" in b.attributes or self.symbols.own_writers(b, "role") for b in self.symbols.lineage(cls).classes
        )

    def construction_hops(self, call: Expression, cls: Class, path: Path) -> Iterator[Hop]:
        assert isinstance(call.node, ast.Call)
        lineage, constructor = self.symbols.lineage(cls), self.symbols.method(cls, "__init__")
        names = (*(base.name for base in lineage.classes), *lineage.foreign)
        if ITSELF not in path and is_turn(call.node, next(filter(role_in_class, names), "")):
            return
        if not path and not self.symbols.method(cls, "__str__"):
            yield from (Hop(call, (name,)) for name in vocabulary().rendered)
            yield from record_hops(call, cls.name, ()) if lineage.foreign and not constructor else ()
            return
        name = str(path[0]) if path else ""
        is_direct = bool(
            constructor and constructor.owner and constructor in self.symbols.own_writers(constructor.owner, name)
        )
        if constructor and constructor.receiver and is_direct:
            entry = Entry(call, call.node.func, True)
            yield Hop(Effect(constructor, constructor.receiver), path, "returned", None, "", entry)
        if path and (constructor is None or lineage.foreign):
            yield from self._given_to_record(call, cls, path)
        yield Hop(Object(cls, is_exact=True, is_made_elsewhere=bool(constructor) and not is_direct), path, "shared")

    def _given_to_record(self, where: Expression, cls: Class, path: Path) -> Iterator[Hop]:
        call, name = where.node, path[0]
        assert isinstance(call, ast.Call)
        fields = self.declared_fields(cls) if call.args and not self.symbols.method(cls, "__init__") else []
        given = {**dict(zip(fields, call.args, strict=False)), **{k.arg: k.value for k in call.keywords if k.arg}}
        if ITSELF not in path and "role" in given and not is_system_role(given["role"]):
            return
        if name in given:
            yield part(where, given[str(name)], path[1:], "stored")._replace(subject=f"{cls.name}.{name}")
        elif name not in MARKS:
            yield from (part(where, keyword.value, path) for keyword in call.keywords if not keyword.arg)

"""One Python file's texts: what its f-strings, sums, joins and formats put next to what."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from prefixlint.replay.lines.pieces import Fill, Hole, Piece, Place, Text, Use, with_fields
from prefixlint.source.parse import place_fields

PROMPT_SUFFIXES = (
    *(".md", ".txt", ".xml", ".prompt", ".prompty", ".tmpl", ".tpl", ".template"),
    *(".j2", ".jinja", ".jinja2", ".mustache", ".hbs"),
)
_MOST_PIECES = 400
# Calls that give their text back, but for the space around it or a wrapper.
_KEEP_RECEIVER = ("strip", "lstrip", "rstrip", "copy")
_KEEP_ARGUMENT = ("dedent", "cleandoc", "str", "Template", "from_string", "from_template")
_FILLS = ("format", "format_map", "substitute", "safe_substitute", "render", "render_async")
_LOGS = ("debug", "info", "warning", "warn", "error", "exception", "critical", "print")
_TEXT_KEYS = ("text", "content")

_Function = ast.FunctionDef | ast.AsyncFunctionDef


class Definition(NamedTuple):
    text: Text | None
    """None for anything but text."""
    parameters: Sequence[str] | None = None
    """None for anything but a function."""


@dataclass
class Literals:
    texts: list[Text] = field(default_factory=list)
    sections: list[tuple[Place, Text]] = field(default_factory=list)
    """Text that is added only under a condition."""
    definitions: defaultdict[str, list[Definition]] = field(default_factory=lambda: defaultdict(list))
    """Under `.name` for attributes and methods, and also under the bare name for what a module defines."""
    imports: dict[str, str] = field(default_factory=dict)
    """From each name that is imported to its name where it comes from."""


class _Value(NamedTuple):
    items: tuple[Text, ...]
    """A list's items, or the pieces that were added to a string one after another."""
    is_list: bool = False


def literals_of(path: str, tree: ast.Module, lines: list[str]) -> Literals:
    found = Literals()
    _Scope(path, lines, found, "module").run(tree.body)
    return found


class _Scope:
    """Goes through statements in order, and keeps what each local variable holds."""

    def __init__(self, path: str, lines: list[str], found: Literals, kind: str) -> None:
        self._path, self._lines, self._found, self._kind = path, lines, found, kind
        self._values: dict[str, _Value | None] = {}
        self._parameters: set[str] = set()
        self._globals: set[str] = set()
        self._returned: list[Text] = []

    def run(self, body: Sequence[ast.stmt]) -> None:
        before = dict(self._values)
        for statement in body:
            self._statement(statement)
        for name, value in self._values.items():
            if value is not before.get(name) and value and len(value.items) > 1:
                # A list that is handed on is most often joined into lines.
                self._found.texts.append(_joined(value.items, "\n" if value.is_list else ""))

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._function(node)
            case ast.ClassDef():
                _Scope(self._path, self._lines, self._found, "class").run(node.body)
            case ast.ImportFrom():
                self._found.imports.update({alias.asname or alias.name: alias.name for alias in node.names})
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                self._globals.update(names)
            case ast.Assign(targets=targets, value=value):
                self._assign(targets, value)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self._assign([target], value)
            case ast.AugAssign(target=target, op=ast.Add(), value=value):
                self._add(target, value, several=isinstance(value, ast.List | ast.Tuple))
            case ast.Expr(ast.Call(ast.Attribute(value=target, attr="append" | "extend" | "write" as how), [value])):
                self._add(target, value, several=how == "extend", to_list=how != "write")
            case ast.Expr(ast.Call(ast.Attribute(value=target, attr="insert"), [index, value])):
                held, item = self._values.get(_name(target)), self._emit(value)
                is_first = isinstance(index, ast.Constant) and index.value == 0
                self._values[_name(target)] = _Value((item, *held.items), True) if held and is_first else None
            case ast.Return(value=ast.expr() as value):
                if not (isinstance(value, ast.Constant) and not value.value):
                    self._returned.append(self._emit(value))
            case ast.With(items=items) | ast.AsyncWith(items=items):
                for used in items:
                    self._assign([used.optional_vars] if used.optional_vars else [], used.context_expr)
                for statement in node.body:
                    self._statement(statement)
            case ast.Raise() | ast.Assert() | ast.Expr(ast.Constant()):
                pass
            case _:
                self._compound(node)

    def _function(self, node: _Function) -> None:
        inner = _Scope(self._path, self._lines, self._found, "function")
        names = [argument.arg for argument in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)]
        # What an enclosing function holds may have changed by the time this one runs.
        inner._values = dict.fromkeys([*self._values, *self._parameters]) if self._kind == "function" else {}
        inner._values = {name: None for name in inner._values if name not in names}
        inner._parameters = set(names)
        for default in (*node.decorator_list, *node.args.defaults):
            self._look_into(default)
        inner.run(node.body)
        is_method = self._kind == "class" and names[:1] in (["self"], ["cls"])
        text = inner._returned[0] if len(inner._returned) == 1 else None
        is_property = any(_name(decorator).endswith("property") for decorator in node.decorator_list)
        self._define(node.name, Definition(text, None if is_property else names[is_method:]))

    def _compound(self, node: ast.AST) -> None:
        """A branch or a loop may not run, so what it adds to a variable is a hole afterwards."""
        blocks: list[list[ast.stmt]] = []
        for _, child in ast.iter_fields(node):
            if isinstance(child, list) and child and isinstance(child[0], ast.stmt):
                blocks.append(child)
                continue
            for part in child if isinstance(child, list) else [child]:
                if isinstance(part, ast.ExceptHandler | ast.match_case):
                    blocks.append(part.body)
                elif isinstance(node, ast.For | ast.AsyncFor | ast.AugAssign) and part is node.target:
                    self._forget(node.target)
                elif isinstance(part, ast.AST):
                    self._look_into(part)
        before, after = self._values, dict(self._values)
        for block in blocks:
            self._values = dict(before)
            self.run(block)
            for name, value in self._values.items():
                if value is not before.get(name) or name not in before:
                    after[name] = self._merged(before.get(name), after.get(name), value, block, name)
        self._values = after

    def _merged(
        self, old: _Value | None, merged: _Value | None, new: _Value | None, block: list[ast.stmt], name: str
    ) -> _Value | None:
        if not (old and merged and new) or len(new.items) <= len(old.items) or old.items != new.items[: len(old.items)]:
            return None
        added = new.items[len(old.items) :]
        place = self._place(next((line for line in block if name in map(_name, _stored(line))), block[0]))
        self._found.sections.append((place, added[0]))
        return _Value((*merged.items, [Hole(place, optional=True)])[-_MOST_PIECES:], new.is_list)

    def _assign(self, targets: Sequence[ast.expr], node: ast.expr) -> None:
        items = self._items(node) if isinstance(node, ast.List | ast.Tuple) else None
        text = None if items is not None else self._emit(node)
        is_bare = text is not None and len(text) == 1 and isinstance(text[0], Hole)
        for target in targets:
            self._forget(target, Definition(None if is_bare else text))
            if name := _name(target):
                self._values[name] = _Value((text,)) if text is not None else _Value(tuple(items or ()), True)

    def _forget(self, target: ast.expr, definition: Definition | None = None) -> None:
        """Note that a target is assigned to."""
        if isinstance(target, ast.Tuple | ast.List):
            for element in target.elts:
                self._forget(element)
        elif isinstance(target, ast.Attribute):
            self._found.definitions[f".{target.attr}"].append(definition or Definition(None))
        elif isinstance(target, ast.Name):
            self._define(target.id, definition or Definition(None))
        if name := _name(target):
            self._values[name] = None

    def _define(self, name: str, definition: Definition) -> None:
        if self._kind != "function" or name in self._globals:
            self._found.definitions[f".{name}"].append(definition)
        if self._kind == "module" or name in self._globals:
            self._found.definitions[name].append(definition)

    def _add(self, target: ast.expr, node: ast.expr, *, several: bool, to_list: bool = False) -> None:
        added = self._items(node) if several else [self._emit(node)]
        if name := _name(target):
            held = self._values.get(name) or _Value((self._text(target),), to_list or several)
            self._forget(target)
            self._values[name] = _Value((*held.items, *added)[-_MOST_PIECES:], held.is_list or to_list)

    def _emit(self, node: ast.expr) -> Text:
        text = self._text(node)
        if len(text) > 1 or not isinstance(text[0], Hole | Use) or getattr(text[0], "arguments", None):
            self._found.texts.append(text)
        return text

    def _look_into(self, node: ast.AST) -> None:
        """Keep the texts inside something that is not itself text."""
        if isinstance(node, ast.Call) and _last_name(node.func) in _LOGS:
            return
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.Name | ast.expr_context):
                continue
            if isinstance(child, ast.expr):
                self._emit(child)
            else:
                self._look_into(child)

    def _text(self, node: ast.expr) -> Text:
        hole = Hole(self._place(node))
        match node:
            case ast.Constant(value=str(literal)):
                return with_fields(literal, hole.place, self._lines[node.lineno - 1 : node.end_lineno])
            case ast.JoinedStr():
                return self._f_string(node)
            case ast.BinOp(op=ast.Add()):
                return [piece for term in _terms(node) for piece in self._text(term)][:_MOST_PIECES]
            case ast.BinOp(left=left, op=ast.Mod(), right=right):
                values = right.elts if isinstance(right, ast.Tuple) else [right]
                return [Fill(self._text(left), self._arguments(values, ()))]
            case ast.Await(value=value):
                return self._text(value)
            case ast.Name() | ast.Attribute():
                return [self._use(node, hole)]
            case ast.Call():
                return self._call(node, hole)
            case ast.IfExp(body=body, orelse=orelse):
                self._found.sections += ((self._place(arm), self._emit(arm)) for arm in (body, orelse))
                return [hole]
            case ast.List() | ast.Tuple() | ast.Dict():
                self._collection(node)
                return [hole]
        self._look_into(node)
        return [hole]

    def _f_string(self, node: ast.JoinedStr) -> Text:
        if node.lineno != node.end_lineno:
            place_fields(node, self._lines)
        lines = self._lines[node.lineno - 1 : node.end_lineno]
        pieces: list[Piece] = []
        for part in node.values:
            if isinstance(part, ast.Constant):
                pieces += with_fields(str(part.value), self._place(node), lines)
            elif isinstance(part, ast.FormattedValue):
                inner = self._text(part.value)
                is_plain = part.conversion in (-1, ord("s")) and part.format_spec is None
                pieces += inner if is_plain else [Hole(self._place(part.value))]
        return pieces or [""]

    def _use(self, node: ast.Name | ast.Attribute, hole: Hole) -> Piece:
        name = _name(node)
        if (held := self._values.get(name)) and not held.is_list:
            return Use(hole, _joined(held.items, ""))
        if isinstance(node, ast.Attribute):
            if not name:
                self._look_into(node)
            return Use(hole, name=node.attr, kind="attribute")
        if name in self._values:
            return hole
        return Use(hole, name=name, kind="parameter" if name in self._parameters else "name")

    def _call(self, node: ast.Call, hole: Hole) -> Text:
        function, name = node.func, _last_name(node.func)
        receiver = function.value if isinstance(function, ast.Attribute) else None
        if name in _LOGS:
            return [hole]
        if receiver and name in _KEEP_RECEIVER:
            return self._text(receiver)
        if name in _KEEP_ARGUMENT and node.args:
            return self._text(node.args[0])
        if receiver and name in _FILLS:
            return [Fill(self._text(receiver), self._arguments(node.args, node.keywords))]
        match receiver, name, node.args:
            case ast.expr(), "replace", [ast.Constant(value=str(key)), value] if key:
                return [Fill(self._text(receiver), {key: self._emit(value)}, replaces=True)]
            case ast.Constant(value=str(separator)), "join", [items]:
                return _joined(self._items(items), separator) or [""]
            case ast.expr(), "read" | "read_text", _:
                named = _prompt_file(receiver)
                return [Use(hole, name=named, kind="file")] if named else self._text(receiver)
        arguments = self._arguments(node.args, node.keywords)
        if receiver and not _name(receiver):
            self._look_into(function)
        if named := next(filter(None, map(_prompt_file, node.args[:2])), ""):
            return [Fill([Use(hole, name=named, kind="file")], arguments)]
        return [Use(hole, name=name if receiver is None else f".{name}", kind="call", arguments=arguments)]

    def _arguments(self, given: Sequence[ast.expr], keywords: Iterable[ast.keyword]) -> dict[str, Text]:
        named = [(str(number), node) for number, node in enumerate(given)]
        named += ((keyword.arg or "", keyword.value) for keyword in keywords)
        arguments = {}
        for key, node in named:
            if isinstance(node, ast.Dict):
                arguments.update({inner: self._emit(value) for inner, value in _entries(node)})
            else:
                arguments[key] = self._emit(node)
        arguments.pop("", None)
        return arguments

    def _items(self, node: ast.expr) -> list[Text]:
        match node:
            case ast.List(elts=elements) | ast.Tuple(elts=elements):
                return [item for element in elements for item in self._element(element)]
            case ast.BinOp(op=ast.Add()):
                return [item for term in _terms(node) for item in self._items(term)]
            case (
                ast.Call(ast.Name(id="filter"), [ast.Constant(value=None), items])
                | ast.GeneratorExp(ast.Name(), [ast.comprehension(iter=items)])
                | ast.ListComp(ast.Name(), [ast.comprehension(iter=items)])
            ):
                return [_optional(item) for item in self._items(items)]
        if (held := self._values.get(_name(node))) and held.is_list:
            return list(held.items)
        self._emit(node)
        return [[Hole(self._place(node), optional=True)]]

    def _element(self, node: ast.expr) -> list[Text]:
        """A list's item may be text, or a block or message that holds some."""
        if isinstance(node, ast.Starred):
            return self._items(node.value)
        fields = list(_entries(node)) if isinstance(node, ast.Dict) else []
        if not any(key in _TEXT_KEYS for key, _ in fields):
            return [self._emit(node)]
        texts = {key: self._emit(value) for key, value in fields}
        return [next(texts[key] for key in _TEXT_KEYS if key in texts)]

    def _collection(self, node: ast.List | ast.Tuple | ast.Dict) -> None:
        if isinstance(node, ast.Dict):
            for value in node.values:
                self._emit(value)
        elif len(items := self._items(node)) > 1:
            self._found.texts.append(_joined(items, "\n"))

    def _place(self, node: ast.expr | ast.stmt) -> Place:
        return Place(self._path, node.lineno)


def _joined(items: Sequence[Text], separator: str) -> Text:
    return [piece for item in items for piece in (separator, *item)][1 : 2 * _MOST_PIECES]


def _optional(item: Text) -> Text:
    match item:
        case [Hole() as hole]:
            return [hole._replace(optional=True)]
        case [Use() as use]:
            return [replace(use, hole=use.hole._replace(optional=True))]
    return item


def _terms(node: ast.expr) -> list[ast.expr]:
    terms = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        terms.append(node.right)
        node = node.left
    return [node, *reversed(terms)]


def _entries(node: ast.Dict) -> Iterator[tuple[str, ast.expr]]:
    for key, value in zip(node.keys, node.values, strict=True):
        yield str(key.value) if isinstance(key, ast.Constant) else "", value


def _name(node: ast.AST) -> str:
    """Return a name or a chain of attributes as it is written, and nothing for any other expression."""
    if isinstance(node, ast.Attribute):
        return f"{holder}.{node.attr}" if (holder := _name(node.value)) else ""
    return node.id if isinstance(node, ast.Name) else ""


def _last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _stored(node: ast.stmt) -> list[ast.expr]:
    match node:
        case ast.AugAssign(target=target) | ast.Expr(ast.Call(ast.Attribute(value=target))):
            return [target]
    return []


def _prompt_file(node: ast.expr) -> str:
    """Return the name of the file that a path ends in, as in `HERE / "system.md"` or `open("system.md")`."""
    match node:
        case ast.Constant(value=str(name)) if name.endswith(PROMPT_SUFFIXES) and "\n" not in name:
            return name
        case ast.BinOp(op=ast.Div(), right=last):
            return _prompt_file(last)
        case ast.Call(args=arguments):
            return next(filter(None, map(_prompt_file, arguments)), "")
    return ""

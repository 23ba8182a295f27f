"""A parsed file, and the functions and classes in it."""

from __future__ import annotations

import ast
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import cast

from prefixlint.source.lines import Lines
from prefixlint.source.nodes import children, walk
from prefixlint.source.outline import filled_in, outline
from prefixlint.source.parse import parse
from prefixlint.span import Span

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
Definition = FunctionNode | ast.Lambda | ast.Module
Located = ast.expr | ast.stmt | ast.arg | ast.keyword

_SNIPPET_WIDTH = 60
_new = tuple.__new__


class Module:
    def __init__(self, path: str, text: str, is_lazy: bool = False) -> None:
        self.path = path
        self.text = text
        self._outline, self._stubs = outline(text) if is_lazy else (parse(text), {})
        self._is_ascii = text.isascii()
        self.scope = Scope(self, self._outline, None, None)
        self._scope_of_line: dict[int, Scope] = {}
        self._spans: dict[ast.AST, Span] = {}
        self._scopes: dict[ast.AST, Scope] = {}
        self._classes: dict[ast.AST, Class] = {}

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    @cached_property
    def tree(self) -> ast.Module:
        """The whole file, with no function left out."""
        return parse(self.text) if self._stubs else self._outline

    def filled_in(self, node: Definition) -> Definition:
        found: Definition = filled_in(node, self._stubs[node], self.text) if node in self._stubs else node
        return found

    def span(self, node: Located) -> Span:
        if node not in self._spans:
            self._spans[node] = self._span(node)
        return self._spans[node]

    def _span(self, node: Located) -> Span:
        line, start, end = node.lineno, node.col_offset, node.end_col_offset or 0
        end_line = node.end_lineno or line
        if self._is_ascii:
            return _new(Span, (self.path, line, start + 1, end_line, end + 1))
        return Span(self.path, line, self._column(line, start), end_line, self._column(end_line, end))

    def _column(self, line: int, byte_offset: int) -> int:
        text = self.lines[line - 1] if line <= len(self.lines) else ""
        if text.isascii():
            return byte_offset + 1
        return len(text.encode(errors="surrogatepass")[:byte_offset].decode(errors="ignore")) + 1

    def snippet(self, node: Located) -> str:
        """Return the node as the user wrote it, on one short line."""
        _, line, column, end_line, end_column = self.span(node)
        if line == end_line:
            text = self.lines[line - 1][column - 1 : end_column - 1]
        else:
            text = self.lines[line - 1][column - 1 :].rstrip() + "..." + self.lines[end_line - 1][end_column - 2 :][:1]
        return text if len(text) <= _SNIPPET_WIDTH else text[: _SNIPPET_WIDTH - 3] + "..."

    def function(self, node: FunctionNode | ast.Lambda, parent: Scope, owner: Class | None = None) -> Scope:
        if node not in self._scopes:
            self._scopes[node] = Scope(self, node, parent, owner)
        return self._scopes[node]

    def class_of(self, node: ast.ClassDef, parent: Scope) -> Class:
        if node not in self._classes:
            self._classes[node] = Class(node, parent)
        return self._classes[node]

    def scope_at(self, line: int) -> Scope:
        """Return the innermost function whose definition covers the line."""
        if line not in self._scope_of_line:
            self._scope_of_line[line] = self._definitions_at(line)[0]
        return self._scope_of_line[line]

    def text_around(self, line: int) -> str:
        """Return the outermost function that covers the line, without parsing it; the whole file if there is none."""
        block: Sequence[ast.stmt] = self._outline.body
        while statement := _statement_at(block, line):
            if isinstance(statement, FunctionNode):
                return self.text_of(statement)
            block = next((inner for inner in blocks(statement) if _statement_at(inner, line)), ())
        return self.text

    def text_of(self, node: Definition) -> str:
        if isinstance(node, ast.Module):
            return self.text
        place = self._stubs.get(node)
        return self.text[place] if place else "\n".join(self.lines[node.lineno - 1 : node.end_lineno])

    def class_at(self, line: int) -> Class | None:
        """Return the class that covers the line, outside its methods."""
        return self._definitions_at(line)[1]

    def _definitions_at(self, line: int) -> tuple[Scope, Class | None]:
        scope, owner = self.scope, None
        block: Sequence[ast.stmt] = self._outline.body
        while statement := _statement_at(block, line):
            if isinstance(statement, FunctionNode):
                scope, owner = self.function(statement, scope, owner), None
                statement = cast(FunctionNode, scope.node)
            elif isinstance(statement, ast.ClassDef):
                owner = self.class_of(statement, scope)
            block = next((inner for inner in blocks(statement) if _statement_at(inner, line)), ())
        return scope, owner


class Scope:
    """A function, a lambda or a module's top level."""

    def __init__(self, module: Module, head: Definition, parent: Scope | None, owner: Class | None) -> None:
        self.module = module
        self.head = head
        """Its name, place, decorators and first parameter. In a large project the rest is parsed when it is read."""
        self.parent = parent
        self.owner = owner
        self.name: str = getattr(head, "name", "")
        self.flow: object = None  # kept here by the flow layer, to live as long as the syntax tree
        self.inner_names: dict[ast.Name, tuple[ast.expr, tuple[str | int, ...]]] | None = None  # and by the index

    @cached_property
    def node(self) -> Definition:
        return self.module.filled_in(self.head)

    @cached_property
    def span(self) -> Span:
        if isinstance(self.head, ast.Module):
            return Span(self.module.path, 1, 1, self.module.text.count("\n") + 2, 1)
        return self.module.span(self.head)

    @property
    def text(self) -> str:
        return self.module.text_of(self.head)

    @cached_property
    def outermost(self) -> Scope:
        """The top-level function or method that it is a part of; itself for a module."""
        return self.parent.outermost if self.parent and self.parent.parent else self

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """All that it holds, outer nodes first. A function's inner functions are included, and a module's are not."""
        if self.parent:
            return walk(self.node)
        found: list[ast.AST] = [self.node]
        for node in found:
            found += [] if isinstance(node, FunctionNode) else children(node)
        return found

    @cached_property
    def names(self) -> dict[str, list[ast.Name]]:
        found: dict[str, list[ast.Name]] = {}
        for node in self.nodes:
            if type(node) is ast.Name:
                found.setdefault(node.id, []).append(node)
        return found

    @cached_property
    def calls(self) -> list[ast.Call]:
        return [node for node in self.nodes if isinstance(node, ast.Call)]

    @cached_property
    def decorators(self) -> frozenset[str]:
        return frozenset(last_name(decorator) for decorator in getattr(self.head, "decorator_list", ()))

    @cached_property
    def positional(self) -> list[ast.arg]:
        return [] if isinstance(self.node, ast.Module) else [*self.node.args.posonlyargs, *self.node.args.args]

    @cached_property
    def parameters(self) -> dict[str, ast.arg]:
        if isinstance(self.node, ast.Module):
            return {}
        signature = self.node.args
        found = [*self.positional, *signature.kwonlyargs, signature.vararg, signature.kwarg]
        return {parameter.arg: parameter for parameter in found if parameter}

    @cached_property
    def defaults(self) -> dict[str, ast.expr]:
        if isinstance(self.node, ast.Module):
            return {}
        signature = self.node.args
        pairs = [
            *zip(reversed(self.positional), reversed(signature.defaults), strict=False),
            *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
        ]
        return {parameter.arg: default for parameter, default in pairs if default}

    @cached_property
    def receiver(self) -> str | None:
        """The name of `self` or `cls`, in a method."""
        if not self.owner or "staticmethod" in self.decorators or isinstance(self.head, ast.Module):
            return None
        positional = self.head.args.posonlyargs or self.head.args.args or self.positional
        return positional[0].arg if positional else None


class Class:
    def __init__(self, node: ast.ClassDef, parent: Scope) -> None:
        self.node = node
        self.parent = parent
        self.module = parent.module
        self.name = node.name

    @cached_property
    def all_methods(self) -> list[Scope]:
        nodes = (node for node in self.node.body if isinstance(node, FunctionNode))
        return [self.module.function(node, self.parent, self) for node in nodes]

    def method_at(self, line: int) -> Scope | None:
        node = _statement_at(self.node.body, line)
        return self.module.function(node, self.parent, self) if isinstance(node, FunctionNode) else None

    @cached_property
    def methods(self) -> dict[str, Scope]:
        return {m.name: m for m in self.all_methods if not m.decorators & {"setter", "deleter", "overload"}}

    @cached_property
    def attributes(self) -> dict[str, ast.Assign | ast.AnnAssign]:
        found: dict[str, ast.Assign | ast.AnnAssign] = {}
        for statement in self.node.body:
            if isinstance(statement, ast.Assign | ast.AnnAssign):
                targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
                found.update({target.id: statement for target in targets if isinstance(target, ast.Name)})
        return found


def blocks(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    """Yield the blocks of statements directly inside a compound statement."""
    if hasattr(statement, "body"):
        yield statement.body
    for clause in getattr(statement, "handlers", None) or getattr(statement, "cases", ()):
        yield clause.body
    for name in ("orelse", "finalbody"):
        if block := getattr(statement, name, None):
            yield block


def first_line(statement: ast.stmt) -> int:
    decorators = getattr(statement, "decorator_list", None)
    return int(decorators[0].lineno) if decorators else statement.lineno


def _statement_at(block: Sequence[ast.stmt], line: int) -> ast.stmt | None:
    index = bisect_right(block, line, key=first_line) - 1
    return block[index] if index >= 0 and line <= (block[index].end_lineno or 0) else None


def last_name(node: ast.AST) -> str:
    """Return `c` for `c`, `a.b.c`, `a.b.c(...)` or `a.b.c[...]`."""
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""

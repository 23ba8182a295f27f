"""Parsing a file's outline at once, and each function only when it is read. Most functions never are."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Any

from prefixlint.source.parse import parse
from prefixlint.source.unreadable import Unreadable

_HEADER = re.compile(r"\n( *)(?:async )?def \w+(?=[(\[])")
_TAIL = re.compile(r"\s*(?:#[^\n]*)?")
_END_OF_STUB = "):0"
_QUOTES = ('"""', "'''")


def outline(text: str, on_error: Callable[[Unreadable], None]) -> ast.Module:
    """Return the file's tree. Functions are told apart by indentation; if that misleads, the file is parsed whole."""
    pieces: list[str] = []
    bodies: dict[int, str] = {}
    done, line = 0, 1
    for start, name_end, end in _functions(text) if "\n\t" not in text else ():
        line += text.count("\n", done, start)
        source = bodies[line] = text[start:end]
        breaks = source.count("\n")
        last = source[source.rfind("\n") + 1 :].encode(errors="surrogatepass")
        pieces += [text[done:name_end], "(", "\n" * breaks, _END_OF_STUB.rjust(len(last))]
        done, line = end, line + breaks
    try:
        tree = parse("".join([*pieces, text[done:]]))
    except Unreadable:
        return parse(text)
    stubs = [(block, index) for block, index in _definitions(tree.body) if block[index].lineno in bodies]
    if len(stubs) < len(bodies):
        return parse(text)
    for block, index in stubs:
        stub = block[index]
        kind = _LazyFunction if isinstance(stub, ast.FunctionDef) else _LazyCoroutine
        lazy = block[index] = kind.__new__(kind)
        kept = {name: value for name, value in vars(stub).items() if name not in ("args", "body", "returns")}
        vars(lazy).update(kept, source=bodies[stub.lineno], whole=text, on_error=on_error)
    return tree


@cache
def _dedent_to(width: int) -> re.Pattern[str]:
    return re.compile(rf"\n {{0,{width}}}[^ \n#)\]]")


def _functions(text: str) -> Iterator[tuple[int, int, int]]:
    """Yield where each outermost function starts, where its name ends, and where it ends."""
    position = done = 0
    while header := _HEADER.search(text, position):
        start = header.start() + 1
        position = end = header.end()
        if _opens_a_string(text, done, start):
            continue
        while end == position or (end < len(text) and _opens_a_string(text, start, end)):
            dedent = _dedent_to(len(header[1])).search(text, end + (end > position))
            if dedent and dedent.start() == position:
                return
            end = dedent.start() if dedent else len(text) + (end == len(text))
        position = done = end
        while (last := text.rfind("\n", start, end)) > 0 and _TAIL.fullmatch(text, last, end):
            if any(quotes in text[last:end] for quotes in _QUOTES):
                break
            end = last
        if text.find("\n", start, end) > 0:
            yield start, header.end(), end


def _opens_a_string(text: str, start: int, end: int) -> bool:
    return any(text.count(quotes, start, end) % 2 for quotes in _QUOTES)


def _definitions(block: list[Any]) -> Iterator[tuple[list[Any], int]]:
    """Yield the place of each outermost function."""
    for index, node in enumerate(block):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield block, index
        elif hasattr(node, "body") or hasattr(node, "cases"):
            for name in ("body", "orelse", "handlers", "finalbody", "cases"):
                yield from _definitions(getattr(node, name, []))


class _Lazy:
    lineno: int
    source: str
    whole: str
    on_error: Callable[[Unreadable], None]

    @cached_property
    def _parsed(self) -> Any:
        is_nested = self.source.startswith(" ")
        start = "\n" * (self.lineno - 2) + ("if 1:\n" if is_nested else "\n")
        try:
            return self._own(parse(start + self.source))
        except Unreadable:
            pass
        try:
            return self._own(parse(self.whole))
        except Unreadable as error:
            self.on_error(error)
            return ast.parse("def unreadable(*args, **kwargs): raise").body[0]

    def _own(self, tree: ast.Module) -> Any:
        return next(block[index] for block, index in _definitions(tree.body) if block[index].lineno == self.lineno)

    @cached_property
    def args(self) -> Any:
        return self._parsed.args

    @cached_property
    def body(self) -> Any:
        return self._parsed.body

    @cached_property
    def returns(self) -> Any:
        return self._parsed.returns


class _LazyFunction(_Lazy, ast.FunctionDef):
    pass


class _LazyCoroutine(_Lazy, ast.AsyncFunctionDef):
    pass

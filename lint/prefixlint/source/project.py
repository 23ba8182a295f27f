"""The project's files, read on demand. Every read is noted, so a result can be kept until its inputs change."""

from __future__ import annotations

import functools
import posixpath
import re
import sys
import zlib
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from prefixlint.source.files import Files
from prefixlint.source.module import Module, Scope
from prefixlint.source.text import Unreadable, read_source

T = TypeVar("T")

Dependency = tuple[Literal["read", "module", "definition", "use", "search", "sites", "whole", "quote", "words"], str]
"""What a result rests on.

read: a file's bytes, or what `Files.state` answers. module: a file that had to parse. definition: any function, class
or global of this name. use: any code that mentions this name. search: which files answer a query of the index.
sites: the requests in a file. whole: a file in which any edit may matter, such as a script with a top-level request.
quote: the checksum of a literal that the evaluator read, or of code that it quoted. words: the sentences of a function
in which the tracer read a query, a path or a command; top-level code has no name.
"""

_TEST_PATH = re.compile(r"(^|/)(tests?/|test_[^/]*$|[^/]*_tests?\.py$|conftest\.py$)")

# A process that lives on, such as the language server, parses a file again only when it changes.
_parsed: dict[tuple[str, bool], tuple[bytes, Module]] = {}


@functools.lru_cache(maxsize=4096)
def is_test(path: str) -> bool:
    return bool(_TEST_PATH.search(path))


def checksum(path: str, quote: str) -> str:
    return f"{zlib.crc32((path + quote).encode(errors='replace')):x}"


def parsed(path: str, data: bytes, is_lazy: bool) -> Module:
    """Raises `Unreadable`."""
    known = _parsed.get((path, is_lazy))
    if known is None or known[0] != data:
        known = _parsed[path, is_lazy] = data, Module(path, read_source(path, data).text, is_lazy)
    return known[1]


@dataclass(slots=True, eq=False)
class _Answer:
    value: Any
    rests_on: tuple[Dependency | _Answer, ...]


class Project:
    def __init__(self, files: Files, unreadable: Mapping[str, Unreadable]) -> None:
        self.files = files
        self.unreadable = dict(unreadable)
        self.broken_documents: dict[str, Unreadable] = {}
        """The YAML files that the code loads, and that do not parse."""
        self.dependencies: set[Dependency | _Answer] = set()
        """Those of the work in hand. An earlier answer stands for all of its own, which are too many to copy."""
        self._modules: dict[str, Module | None] = {}
        self._remembered: dict[Hashable, _Answer] = {}

    def remembered(self, key: Hashable, work: Callable[[], T]) -> T:
        """Memoise across units of work, each of which then depends on all that the answer did."""
        answer = self._remembered.get(key)
        if answer is None:
            outer, self.dependencies = self.dependencies, set()
            try:
                answer = self._remembered[key] = _Answer(work(), tuple(self.dependencies))
            finally:
                self.dependencies = outer
        if answer.rests_on:
            self.dependencies.add(answer)
        value: T = answer.value
        return value

    def take_dependencies(self) -> set[Dependency]:
        """Return all that the work in hand has rested on, and start afresh."""
        found, self.dependencies = self.dependencies, set()
        answers = [item for item in found if type(item) is _Answer]
        for answer in answers:
            for item in answer.rests_on:
                if item not in found:
                    found.add(item)
                    if type(item) is _Answer:
                        answers.append(item)
        return {item for item in found if not isinstance(item, _Answer)}

    def needs_definition(self, name: str) -> None:
        self.dependencies.add(("definition", name))

    def needs_uses(self, name: str) -> None:
        self.dependencies.add(("use", name))

    def needs_quote(self, path: str, text: str) -> None:
        if '"' in text or "'" in text:
            self.dependencies.add(("quote", checksum(path, text)))

    def needs_words(self, scope: Scope) -> None:
        self.dependencies.add(("words", scope.outermost.name))

    def needs_whole(self, path: str) -> None:
        self.dependencies.add(("whole", path))

    def data(self, path: str) -> bytes | None:
        self.dependencies.add(("read", path))
        return self.files.data(path)

    def module(self, path: str) -> Module | None:
        self.dependencies.add(("module", path))
        if path not in self._modules:
            self._modules[path] = None if path in self.unreadable else self._parse(path)
        return self._modules[path]

    def _parse(self, path: str) -> Module | None:
        data = self.files.data(path)
        try:
            if path in self.files.errors:
                raise Unreadable(self.files.errors[path])
            # Only a file whose facts were gathered is known to parse whole, and so can be parsed piece by piece.
            return None if data is None else parsed(path, data, not self.files.is_small and path in self.files.listed)
        except Unreadable as error:
            self.unreadable[path] = error
            return None

    def files_holding(self, text: str) -> list[str]:
        """For a proof that nothing uses a name, which must also count strings and code that the index cannot link."""
        self.dependencies |= {("read", "~" + text), ("use", text)}
        return self.files.holding(text)

    def find_module(self, dotted: str, importer: str) -> str | None:
        """Return the path, less any suffix, of what an absolute import names; None if it is not in the project."""
        if dotted.partition(".")[0] in sys.stdlib_module_names:
            return None
        self.dependencies.add(("read", f"@{dotted} {posixpath.dirname(importer)}"))
        return self.files.imports.find(dotted, importer)

    def find_import(self, module: str, level: int, importer: str) -> str | None:
        """Like `find_module`, for an import that may be relative."""
        if not level:
            return self.find_module(module, importer)
        folder = posixpath.normpath(posixpath.join(importer, *[".."] * level))
        stem = posixpath.join("" if folder == "." else folder, *module.split(".")).rstrip("/")
        return None if folder.startswith("..") else stem

    def is_module(self, stem: str) -> bool:
        self.dependencies.add(("read", "=" + stem))
        return self.files.imports.locate(stem) is not None

    def module_at(self, stem: str) -> Module | None:
        self.dependencies.add(("read", "=" + stem))
        file = self.files.imports.file_of(self.files.imports.locate(stem) or stem)
        return self.module(file) if file else None

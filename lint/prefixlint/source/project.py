"""The project's files, read on demand. Every read is noted, so a result can be kept until its inputs change."""

from __future__ import annotations

import posixpath
import re

from prefixlint.source.files import Files, Use
from prefixlint.source.interests import Interests
from prefixlint.source.module import Module, Scope
from prefixlint.source.parse import parse
from prefixlint.source.text import Unreadable, read_source
from prefixlint.source.words import key_of

_TEST_PATH = re.compile(r"(^|/)(tests?/|test_[^/]*$|[^/]*_tests?\.py$|conftest\.py$)")

# A process that lives on, such as the language server, parses a file again only when it changes.
_parsed: dict[tuple[str, bool], tuple[bytes, Module | Unreadable]] = {}


def is_test(path: str) -> bool:
    return bool(_TEST_PATH.search(path))


class Project:
    """One unit of work's view of the files."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.reads: set[str] = set()
        self.searches: set[str] = set()
        self.interests = Interests()
        self._unreadable: dict[str, Unreadable] = {}
        self._modules: dict[str, Module] = {}

    def data(self, path: str) -> bytes | None:
        self.reads.add(path)
        return self._files.data(path)

    def module(self, path: str) -> Module | None:
        if path in self._modules:
            return self._modules[path]
        data = self.data(path)
        if data is None:
            if path in self._files.errors:
                self._unreadable[path] = Unreadable(self._files.errors[path])
            return None
        key = path, not self._files.is_small
        known = _parsed.get(key)
        if known is None or known[0] != data:
            try:
                known = data, Module(path, read_source(path, data).text, is_lazy=key[1])
            except Unreadable as error:
                known = data, error
            _parsed[key] = known
        if isinstance(known[1], Unreadable):
            self._unreadable[path] = known[1]
            return None
        self._modules[path] = known[1]
        return known[1]

    def parse_whole(self, path: str) -> None:
        """Find a syntax error also in a function that no prompt needs."""
        module = self.module(path)
        if module and not self._files.is_small:
            try:
                parse(module.text)
            except Unreadable as error:
                self._unreadable[path] = error

    @property
    def unreadable(self) -> dict[str, Unreadable]:
        late = {path: module.errors[0] for path, module in self._modules.items() if module.errors}
        return {**late, **self._unreadable}

    def search(self, name: str, use: Use = "") -> list[str]:
        """Return the source files that may hold an identifier, or may use it in a certain way."""
        word = key_of(name).decode()
        query = f"{word} {use}"
        self.searches.add(query)
        self.interests.words.add(word)
        return self._files.search(query)

    def words(self, path: str) -> frozenset[bytes]:
        self.reads.add(path)
        return self._files.words(path)

    def mentions(self, path: str, name: str) -> bool:
        self.look_for(name)
        return key_of(name) in self.words(path)

    def look_for(self, name: str) -> None:
        """Note that an identifier is searched for in the text of files."""
        self.interests.words.add(key_of(name).decode())

    def text_of(self, scope: Scope) -> str:
        """Return a scope's source. That of a file's top level takes in all its functions."""
        if scope.parent is None:
            self.interests.whole.add(scope.module.path)
        return scope.text

    def pattern(self, expression: str) -> re.Pattern[str]:
        """Return a regular expression to search whole files with, where no one identifier says what is sought."""
        self.interests.patterns.add(expression)
        return re.compile(expression)

    def find_module(self, dotted: str, importer: str) -> str | None:
        """Return the path, less any suffix, of what an absolute import names; None if it is not in the project."""
        self.reads.add(f"@{dotted} {posixpath.dirname(importer)}")
        return self._files.imports.find(dotted, importer)

    def is_module(self, stem: str) -> bool:
        self.reads.add("=" + stem)
        return self._files.imports.locate(stem) is not None

    def module_at(self, stem: str) -> Module | None:
        self.reads.add("=" + stem)
        file = self._files.imports.file_of(self._files.imports.locate(stem) or stem)
        return self.module(file) if file else None

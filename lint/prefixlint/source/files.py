"""The bytes of a project's files, as they were when first read in this run."""

import hashlib
import os
import posixpath
import re
import stat
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

from prefixlint.limits import LIMITS
from prefixlint.source.imports import Imports
from prefixlint.source.words import words_in

Use = Literal["", "function", "base", "decorator"]
_USES = {
    "function": re.compile(rb"def ([^\s(]+)\("),
    "base": re.compile(rb"class \w+[^\n(]*\(([^)]*)"),
    "decorator": re.compile(rb"@([^\s(]+)"),
}


def digest(data: bytes) -> str:
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()


class Files:
    def __init__(self, root: Path, sources: Sequence[str], buffers: Mapping[str, bytes]) -> None:
        self.root = str(root)
        self.sources = sources
        self.buffers = buffers
        self.errors: dict[str, str] = {}
        self._data: dict[str, bytes | None] = dict(buffers)
        self._words: dict[str, frozenset[bytes]] = {}
        self._used: dict[tuple[str, str], frozenset[bytes]] = {}
        self.found: dict[str, list[str]] = {}
        self._exists: dict[str, bool] = {}
        self._digests: dict[str, str] = {}

    def data(self, path: str) -> bytes | None:
        """Return a file's bytes, cut just past the size limit; None if it is missing or cannot be read."""
        if path not in self._data:
            self._data[path] = None
            try:
                location = os.path.join(self.root, path)
                status = os.stat(location)
                if stat.S_ISREG(status.st_mode):
                    with open(location, "rb") as file:
                        self._data[path] = file.read(min(status.st_size, LIMITS.source_bytes) + 1)
            except (FileNotFoundError, ValueError):
                pass
            except OSError as error:
                self.errors[path] = error.strerror or str(error)
        return self._data[path]

    @cached_property
    def is_small(self) -> bool:
        return sum(len(self.data(path) or b"") for path in self.sources) <= LIMITS.parse_all_bytes

    def words(self, path: str) -> frozenset[bytes]:
        if path not in self._words:
            self._words[path] = words_in(self.searchable(path))
        return self._words[path]

    def searchable(self, path: str) -> bytes:
        data = self.data(path) or b""
        # A notebook is JSON, where an escape would run into the word behind it.
        return re.sub(rb'\\n",\s*"|\\[nt]', b" ", data).replace(b'\\"', b'"') if path.endswith(".ipynb") else data

    def search(self, query: str) -> list[str]:
        """Return the source files that match a query: a word, a space, and how it must be used."""
        if query not in self.found:
            holders = self._holders.get(query.partition(" ")[0].encode(), ())
            self.found[query] = [path for path in holders if self.matches(path, query)]
        return self.found[query]

    @cached_property
    def _holders(self) -> dict[bytes, list[str]]:
        holders = defaultdict(list)
        for path in self.sources:
            for word in self.words(path):
                holders[word].append(path)
        return holders

    def matches(self, path: str, query: str) -> bool:
        word, _, use = query.partition(" ")
        return word.encode() in self.words(path) and (not use or word.encode() in self._words_used_as(path, use))

    def _words_used_as(self, path: str, use: str) -> frozenset[bytes]:
        if (path, use) not in self._used:
            self._used[path, use] = words_in(b" ".join(_USES[use].findall(self.searchable(path))))
        return self._used[path, use]

    def exists(self, path: str) -> bool:
        """Say whether there is such a file or, for a path that ends in `/`, a folder with source files below it."""
        if path.endswith("/"):
            return path in self._folders or self.exists(path + "__init__.py")
        if path not in self._exists:
            self._exists[path] = path in self.buffers or os.path.isfile(os.path.join(self.root, path))
        return self._exists[path]

    def state(self, read: str) -> str:
        """Return what a noted read would give now: `@name folder` resolved an import, `=stem` located a module."""
        if read.startswith("@") and " " in read:
            dotted, _, folder = read[1:].partition(" ")
            return str(self.imports.find(dotted, posixpath.join(folder, "-")))
        if read.startswith("=") and not self.exists(read):
            stem = self.imports.locate(read[1:])
            return "" if stem is None else f"{stem} {self.imports.file_of(stem)}"
        if read not in self._digests:
            data = self.data(read)
            self._digests[read] = self.errors.get(read, "") if data is None else digest(data)
        return self._digests[read]

    @cached_property
    def _folders(self) -> set[str]:
        folders: set[str] = set()
        for path in self.sources:
            while (path := posixpath.dirname(path)) and path + "/" not in folders:
                folders.add(path + "/")
        return folders

    @cached_property
    def imports(self) -> Imports:
        return Imports(self)

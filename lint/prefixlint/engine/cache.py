"""Results of earlier runs, each kept for as long as everything that it read stays the same."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import prefixlint
import prefixlint_rules
from prefixlint.engine.records import Result
from prefixlint.source.files import Files

_NAME = "results.json"


class Cache:
    def __init__(self, folder: Path, files: Files, tables: Mapping[str, Any]) -> None:
        self.folder = folder
        self.files = files
        self.stamp = _digest(json.dumps([sys.version, tables, sorted(_own_files())], default=str).encode())
        self.is_stale = True

    def load(self) -> dict[str, Result]:
        """Return the results that still hold, and hand the searches that were kept to `files`."""
        try:
            head, _, body = (self.folder / _NAME).read_bytes().partition(b"\n")
        except OSError:
            return {}
        if head != self._head(body):
            return {}
        kept, files = json.loads(body), self.files
        changed = {read for read, state in kept["states"].items() if files.state(read) != state}
        sources = set(files.sources)
        touched = (changed & sources) | sources.symmetric_difference(kept["results"])
        for query, paths in kept["searches"].items():
            now = [path for path in paths if path not in touched]
            now += [path for path in touched & sources if files.matches(path, query)]
            files.found[query] = sorted(now)
            if files.found[query] != paths:
                changed.add(query)
        self.is_stale = bool(changed or touched)
        return {
            path: result
            for path, result in kept["results"].items()
            if path in sources and changed.isdisjoint(result["reads"]) and changed.isdisjoint(result["searches"])
            if not result["failure"]
        }

    def save(self, results: Mapping[str, Result]) -> None:
        reads = {read for result in results.values() for read in result["reads"]}
        queries = {query for result in results.values() for query in result["searches"]}
        kept = {
            "states": {read: self.files.state(read) for read in reads},
            "searches": {query: self.files.search(query) for query in queries},
            "results": results,
        }
        body = json.dumps(kept, separators=(",", ":")).encode()
        scratch = self.folder / f"{_NAME}.{os.urandom(6).hex()}"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if not (self.folder / ".gitignore").exists():
                (self.folder / ".gitignore").write_bytes(b"*\n")
            scratch.write_bytes(self._head(body) + b"\n" + body)
            scratch.replace(self.folder / _NAME)
        except OSError:  # a run that cannot keep its results is only slower next time
            with contextlib.suppress(OSError):
                scratch.unlink()

    def _head(self, body: bytes) -> bytes:
        return f"{self.stamp} {_digest(body)}".encode()


def _digest(data: bytes) -> str:
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()


def _own_files() -> Iterator[tuple[str, int, int]]:
    """Installs from two commits may have one version number, so the linter's own files are the version."""
    folders = [*prefixlint.__path__, *prefixlint_rules.__path__]
    for folder in folders:
        for entry in os.scandir(folder):
            if entry.name.endswith((".py", ".toml")):
                yield entry.name, entry.stat().st_size, entry.stat().st_mtime_ns
            elif entry.is_dir() and entry.name != "__pycache__":
                folders.append(entry.path)

"""Results of earlier runs, each kept for as long as all that it looked at stays the same."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import prefixlint
import prefixlint_rules
from prefixlint.engine.records import SYNTAX, Result
from prefixlint.engine.versions import Versions
from prefixlint.source.files import Files, digest

_NAME = "results.json"


class Cache:
    def __init__(self, folder: Path, files: Files, tables: Mapping[str, Any]) -> None:
        self.folder = folder
        self.files = files
        self.stamp = digest(
            json.dumps([sys.version, tables, files.is_small, sorted(_own_files())], default=str).encode()
        )
        self.tables = tables
        self.versions = Versions(folder / "sources")
        self.is_stale = True
        self._earlier: Mapping[str, Result] = {}

    def load(self) -> dict[str, Result]:
        """Return the results that still hold, and hand the searches that were kept to `files`."""
        try:
            head, _, body = (self.folder / _NAME).read_bytes().partition(b"\n")
        except OSError:
            return {}
        if head != self._head(body):
            return {}
        kept, files = json.loads(body), self.files
        self._earlier = kept["results"]
        changed = {read for read, state in kept["states"].items() if files.state(read) != state}
        sources = set(files.sources)
        touched = (changed & sources) | (sources ^ {unit.removeprefix(SYNTAX) for unit in kept["results"]})
        for query, paths in kept["searches"].items():
            now = [path for path in paths if path not in touched]
            now += [path for path in touched & sources if files.matches(path, query)]
            files.found[query] = sorted(now)
            if files.found[query] != paths:
                changed.add(query)
        self.is_stale = bool(changed or touched)
        valid: dict[str, Result] = {}
        edited: dict[str, Result] = {}
        for unit, result in kept["results"].items():
            if (
                unit.removeprefix(SYNTAX) in sources
                and not result["failure"]
                and changed.isdisjoint(result["searches"])
            ):
                (valid if changed.isdisjoint(result["reads"]) else edited)[unit] = result
        return valid | dict(self._carried_over(edited, changed, kept["states"])) if edited else valid

    def read_by(self, units: Iterable[str]) -> set[str]:
        """Return the source files that some units read when they were last run."""
        reads = {read for unit in units if unit in self._earlier for read in self._earlier[unit]["reads"]}
        return reads.intersection(self.files.sources)

    def _carried_over(
        self, results: Mapping[str, Result], changed: set[str], states: Mapping[str, str]
    ) -> Iterator[tuple[str, Result]]:
        from prefixlint.engine.carry_over import Edits

        def versions_of(path: str) -> tuple[bytes, bytes] | None:
            old, new = self.versions.get(states[path]), self.files.data(path)
            return None if old is None or new is None else (old, new)

        edits = Edits(self.tables, versions_of)
        for unit, result in results.items():
            if moved := edits.carried_over(result, changed.intersection(result["reads"])):
                yield unit, moved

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
            self.versions.keep_only(self._sources_behind(results))
        except OSError:  # a run that cannot keep its results is only slower next time
            with contextlib.suppress(OSError):
                scratch.unlink()

    def _sources_behind(self, results: Mapping[str, Result]) -> dict[str, bytes]:
        reads = {read for result in results.values() if result["interests"] for read in result["reads"]}
        paths = reads.intersection(self.files.sources)
        return {self.files.state(path): data for path in paths if (data := self.files.data(path)) is not None}

    def _head(self, body: bytes) -> bytes:
        return f"{self.stamp} {digest(body)}".encode()


def _own_files() -> Iterator[tuple[str, int, int]]:
    """Installs from two commits may have one version number, so the linter's own files are the version."""
    folders = [*prefixlint.__path__, *prefixlint_rules.__path__]
    for folder in folders:
        for entry in os.scandir(folder):
            if entry.name.endswith((".py", ".toml")):
                yield entry.name, entry.stat().st_size, entry.stat().st_mtime_ns
            elif entry.is_dir() and entry.name != "__pycache__":
                folders.append(entry.path)

"""The files of a cache: on disk, and also in the memory of a process that lives on."""

import contextlib
import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path

from prefixlint.source.files import digest

_IS_A_DIGEST = re.compile("[0-9a-f]{40}").fullmatch


class Shelf:
    """Each file starts with a digest or is named by one, so one that is damaged or half written is never used."""

    def __init__(
        self, folder: Path, sources: str, stamp: str, memory: dict[str, bytes] | None, may_write: bool
    ) -> None:
        self._folder = folder
        self._sources = folder / sources
        self._stamp = stamp
        self._memory = memory
        self._may_write = may_write
        self.keeps_anything = may_write or memory is not None

    def read(self, name: str) -> bytes:
        """Return what was written by this linter with these settings; nothing if there is none."""
        with contextlib.suppress(OSError):
            kept = (self._memory or {}).get(str(self._folder / name)) or (self._folder / name).read_bytes()
            head, _, body = kept.partition(b"\n")
            return body if head == self._head(body) else b""
        return b""

    def write(self, name: str, body: bytes) -> None:
        whole = self._head(body) + b"\n" + body
        if self._memory is not None:
            self._memory[str(self._folder / name)] = whole
        if not self._may_write:
            return
        scratch = self._folder / f"{name}.{os.urandom(6).hex()}"
        with contextlib.suppress(OSError):  # a run that cannot keep its results is only slower next time
            self._folder.mkdir(parents=True, exist_ok=True)
            if not (self._folder / ".gitignore").exists():
                (self._folder / ".gitignore").write_bytes(b"*\n")
            try:
                scratch.write_bytes(whole)
                scratch.replace(self._folder / name)
            finally:
                scratch.unlink(missing_ok=True)

    def source(self, name: str) -> bytes | None:
        """Return a source file as the cached results saw it, by its digest."""
        if self._memory and str(self._sources / name) in self._memory:
            return self._memory[str(self._sources / name)]
        with contextlib.suppress(OSError, zlib.error):
            data = zlib.decompress((self._sources / name).read_bytes())
            return data if digest(data) == name else None
        return None

    def keep_only_sources(self, wanted: Mapping[str, bytes]) -> None:
        if self._memory is not None:
            start = str(self._sources) + os.sep
            for path in [path for path in self._memory if path.startswith(start)]:
                del self._memory[path]
            self._memory.update((start + name, data) for name, data in wanted.items())
        if not self._may_write:
            return
        with contextlib.suppress(OSError):
            self._sources.mkdir(exist_ok=True)
            present = set(filter(_IS_A_DIGEST, os.listdir(self._sources)))
            for name in wanted.keys() - present:
                (self._sources / name).write_bytes(zlib.compress(wanted[name], 1))
            for name in present - wanted.keys():
                (self._sources / name).unlink(missing_ok=True)

    def _head(self, body: bytes) -> bytes:
        return f"{self._stamp} {digest(body)}".encode()

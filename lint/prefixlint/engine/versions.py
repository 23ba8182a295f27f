"""Copies of source files as the cached results saw them, to compare an edited file with."""

import contextlib
import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path

from prefixlint.source.files import digest

_IS_A_DIGEST = re.compile("[0-9a-f]{40}").fullmatch


class Versions:
    """Each is named by its digest, so one that is damaged or half written is never used."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, name: str) -> bytes | None:
        with contextlib.suppress(OSError, zlib.error):
            data = zlib.decompress((self.folder / name).read_bytes())
            return data if digest(data) == name else None
        return None

    def keep_only(self, wanted: Mapping[str, bytes]) -> None:
        self.folder.mkdir(exist_ok=True)
        present = set(filter(_IS_A_DIGEST, os.listdir(self.folder)))
        for name in wanted.keys() - present:
            (self.folder / name).write_bytes(zlib.compress(wanted[name], 1))
        for name in present - wanted.keys():
            (self.folder / name).unlink(missing_ok=True)

"""Putting calls in the order that they started in, without holding them in memory."""

import math
import pickle
import tempfile
import zlib
from array import array
from collections.abc import Iterator

from prefixlint.replay.logged import Logged

_IN_MEMORY = 2**23


class Spool:
    """The file behind it has no name, so nothing else can read or change it, and it goes when the process does."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._offsets = array("q", [0])
        self._times = array("d")
        self._order: list[int] = []

    def add(self, logged: Logged) -> None:
        # A call with no time stays behind the one before it.
        self._times.append(logged.time if logged.time is not None else self._times[-1] if self._times else -math.inf)
        self._offsets.append(self._offsets[-1] + self._file.write(zlib.compress(pickle.dumps(logged), 1)))

    def end_file(self) -> None:
        """Calls with the same time keep their order, which in a file that has the newest first is backwards."""
        added = range(len(self._order), len(self._times))
        self._order += reversed(added) if added and self._times[added[0]] > self._times[added[-1]] else added

    def drain(self) -> Iterator[Logged]:
        with self._file:
            for index in sorted(self._order, key=self._times.__getitem__):
                self._file.seek(self._offsets[index])
                yield pickle.loads(zlib.decompress(self._file.read(self._offsets[index + 1] - self._offsets[index])))

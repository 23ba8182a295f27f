"""The entries that a provider holds: who wrote each, from when it can be read, and until when."""

import math
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from prefixlint.knowledge.models import seconds
from prefixlint.replay.logged import Origin
from prefixlint.replay.prompt import Breakpoint, Prompt, Scope

# Expired entries are kept, to explain a later miss. Past these counts the least recently used are forgotten.
_MOST_ENTRIES = 200_000
_MOST_SCOPES = 1000


@dataclass(slots=True)
class Entry:
    origin: Origin
    """The request that last wrote or read it."""
    ttl: str
    used: float | None
    """When that request started; None if the log does not say."""
    ready: float
    """When the reply to the request that wrote it began."""

    def is_pending(self, now: float | None) -> bool:
        return now is not None and now < self.ready

    def is_expired(self, now: float | None) -> bool:
        return now is not None and self.used is not None and now - self.used > (seconds(self.ttl) or 0)

    def is_readable(self, now: float | None) -> bool:
        return not self.is_pending(now) and not self.is_expired(now)


class Cache:
    def __init__(self) -> None:
        self._prefixes: OrderedDict[bytes, dict[Scope, Entry]] = OrderedDict()
        self._entries = 0

    def holders(self, digest: bytes) -> Mapping[Scope, Entry]:
        """Return the entries for a prefix in every scope, with the one most recently used last."""
        return self._prefixes.get(digest, {})

    def find(self, prompt: Prompt, now: float | None) -> int | None:
        """Return the stop that ends the longest prefix which this prompt can read."""
        for stop in sorted(prompt.lookups, reverse=True):
            entry = self.holders(prompt.stops[stop].digest).get(prompt.scope)
            if entry and entry.is_readable(now):
                return stop
        return None

    def store(
        self,
        prompt: Prompt,
        hit: int | None,
        writes: Sequence[Breakpoint],
        *,
        origin: Origin,
        now: float | None,
        first_byte: float | None,
    ) -> None:
        """Renew the entry that was read, and write or renew one at each breakpoint."""
        ready = next((moment for moment in (first_byte, now) if moment is not None), -math.inf)
        # The entry that was read is live, so it keeps its own lifetime and needs none from here.
        for stop, ttl in [*writes, *([] if hit is None else [Breakpoint(hit, "")])]:
            digest = prompt.stops[stop].digest
            scopes = self._prefixes.setdefault(digest, {})
            self._prefixes.move_to_end(digest)
            entry = scopes.pop(prompt.scope, None)
            self._entries += entry is None
            if entry is None or entry.is_expired(now):
                entry = Entry(origin, ttl, now, ready)
            elif entry.is_pending(now):
                entry.ready = min(entry.ready, ready)
                entry.used = max(entry.used or 0, now or 0)
            else:
                entry.origin, entry.used = origin, now
            scopes[prompt.scope] = entry
            if len(scopes) > _MOST_SCOPES:
                del scopes[next(iter(scopes))]
                self._entries -= 1
        while self._entries > _MOST_ENTRIES:
            self._entries -= len(self._prefixes.popitem(last=False)[1])

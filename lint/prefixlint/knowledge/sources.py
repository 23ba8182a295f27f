"""Which calls vary, which pass a change on and which are stable."""

import functools
import re
from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

from prefixlint.errors import UsageError
from prefixlint.knowledge.entries import Entry, Schema, built_in, checked

T = TypeVar("T")

_ROLES = ("transparent", "formatters", "serialisers", "parsers", "stable", "ambient")
_SCHEMA: Schema = {
    "kind": ("clock", "random", "identity", "request-data", "order"),
    "pace": ("slow", "process", "conversation", "request"),
    "form": ("datetime", "date", "number", "generator", "names", "paths", "entries", "completion"),
    "unless-given": bool,
    "calls": list,
    "methods": list,
    "names": list,
}


class Source(NamedTuple):
    kind: str
    pace: str
    form: str
    unless_given: bool


class NameTable(Generic[T]):
    """Maps dotted names to entries. A name that ends in `*` matches as a prefix."""

    def __init__(self, pairs: Iterable[tuple[str, T]]) -> None:
        self.exact = dict(pairs)
        self._prefixes = [(name[:-1], entry) for name, entry in self.exact.items() if name.endswith("*")]
        self._any_prefix = tuple(prefix for prefix, _ in self._prefixes)

    def get(self, name: str) -> T | None:
        if name in self.exact or not name.startswith(self._any_prefix):
            return self.exact.get(name)
        return next(entry for prefix, entry in reversed(self._prefixes) if name.startswith(prefix))


class Sources:
    def __init__(self, own: object = (), stable: Sequence[str] = (), formatters: Sequence[str] = ()) -> None:
        table = built_in("sources.toml")
        added = checked(own or [], _SCHEMA, "sources")
        entries = [(entry, _source(entry)) for entry in (*table["sources"], *added)]
        self.calls = NameTable((name, source) for entry, source in entries for name in entry.get("calls", ()))
        self.methods = {name: source for entry, source in entries for name in entry.get("methods", ())}
        self.declared_stable = NameTable((name, True) for name in stable)
        self.has_own = bool(added or stable)
        roles = [(name, role) for role in _ROLES for name in table["calls"][role]]
        self.roles = NameTable([*roles, *((name, "formatters") for name in formatters)])
        methods = (name[2:] for name in formatters if name.startswith("*."))
        self.template_methods = frozenset([*table["calls"]["template-methods"], *methods])
        self.fetching_methods = frozenset(table["calls"]["fetching-methods"])
        self.injectors = frozenset(table["calls"]["injectors"])
        self.services = frozenset(table["calls"]["services"])
        self.histories = frozenset(table["names"]["histories"])
        self.tool_decorators = frozenset(table["names"]["tool-decorators"])
        self._retrievals = frozenset(table["calls"]["retrievals"])
        self._are_identities: dict[tuple[str, ...], bool] = {}
        self._identities = {
            *table["names"]["identities"],
            *(_snake(n) for entry in added for n in entry.get("names", ())),
        }

    def is_declared(self, names: Iterable[str]) -> bool:
        """Say whether the tables describe a function's result, so that its code need not be read."""
        return any(self.declared_stable.get(name) or self.calls.get(name) for name in names)

    def is_identity(self, *names: str) -> bool:
        """Say whether a chain of names, such as `request`, `user`, `email`, ends in an identity."""
        if names not in self._are_identities:
            words = _snake("_".join(names[-3:])).split("_")
            self._are_identities[names] = any("_".join(words[n:]) in self._identities for n in range(len(words)))
        return self._are_identities[names]

    def is_retrieval(self, callee: str) -> bool:
        return not self._retrievals.isdisjoint(_snake(callee.rpartition(".")[2]).split("_"))


def _source(entry: Entry) -> Source:
    if "kind" not in entry or not entry.keys() & {"calls", "methods", "names"}:
        raise UsageError("each of `sources` needs a `kind`, and `calls`, `methods` or `names`")
    if "names" in entry and entry["kind"] != "identity":
        raise UsageError('`sources.names` goes only with `kind = "identity"`')
    pace = entry.get("pace", "conversation" if entry["kind"] == "identity" else "request")
    return Source(entry["kind"], pace, entry.get("form", ""), entry.get("unless-given", False))


@functools.lru_cache(maxsize=4096)
def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name).lower().strip("_")

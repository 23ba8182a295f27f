"""What frameworks do to a request on the user's behalf. `hooks.toml` explains each key."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from prefixlint.knowledge.entries import built_in
from prefixlint.knowledge.requests import Names

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Hook:
    api: str
    names: Names
    system: Names = ()
    system_message: Names = ()
    tools: Names = ()
    messages: Names = ()
    new_messages: Names = ()
    question: Names = ()
    counters: Names = ()
    state: str = ""
    context: str = ""
    runs: Names = ()
    tool: str = ""
    handler: str = ""
    returns: str = ""
    runs_once: bool = False
    gives: Mapping[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Option:
    api: str
    calls: Names = ()
    as_dict: str = ""
    effect: str = ""
    needs: Names = ()
    when: Names = ()
    unless: Names = ()
    is_default: bool = False
    text: str = ""
    keeps: tuple[str, float] | None = None
    trigger: tuple[str, float] | None = None
    holds: Names = ()
    runs_as: str = ""


@dataclass(frozen=True, eq=False)
class Adder:
    api: str
    method: str
    argument: Names
    to: str


@dataclass(frozen=True, eq=False)
class Dialect:
    api: str
    calls: Names = ()
    source: Names = ()
    methods: Names = ()
    functions: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class ConfigFile:
    api: str
    decorator: str
    attribute: str
    default: str


def _entries(kind: type[T], section: str) -> list[T]:
    return [
        kind(**{key.replace("-", "_"): tuple(v) if isinstance(v, list) else v for key, v in entry.items()})
        for entry in built_in("hooks.toml")[section]
    ]


class Frameworks:
    def __init__(self) -> None:
        table: dict[str, Any] = built_in("hooks.toml")
        self.hooks = _entries(Hook, "hooks")
        self.options = _entries(Option, "options")
        self.adders = {adder.method: adder for adder in _entries(Adder, "adders")}
        self.dialects = _entries(Dialect, "dialects")
        self.config_files = {file.attribute: file for file in _entries(ConfigFile, "config-files")}
        self.message_makers = {call: entry["role"] for entry in table["messages"] for call in entry["calls"]}
        self.template_fetchers = frozenset(name for entry in table["managed"] for name in entry["fetchers"])
        self.template_fillers = frozenset(name for entry in table["managed"] for name in entry["fillers"])

    def hook(self, api: str, name: str) -> Hook | None:
        return next((hook for hook in self.hooks if hook.api == api and name in hook.names), None)


@functools.cache
def frameworks() -> Frameworks:
    return Frameworks()

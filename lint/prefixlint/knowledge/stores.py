"""The libraries that keep state, from `stores.toml`."""

import functools
from typing import Literal, NamedTuple

from prefixlint.knowledge.entries import built_in


class Store(NamedTuple):
    by: Literal["path", "sql", "model", "key", "handle"]
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    packages: tuple[str, ...] = ()
    common: tuple[str, ...] = ()


@functools.cache
def stores() -> list[Store]:
    entries = built_in("stores.toml")["stores"]
    return [Store(entry["by"], **{key: tuple(entry[key]) for key in entry.keys() - {"by"}}) for entry in entries]


def carried(key: Literal["packages", "holders"]) -> list[str]:
    names: list[str] = built_in("stores.toml")["carried"][key]
    return names


def commands(key: Literal["runners", "lines"]) -> list[str]:
    names: list[str] = built_in("stores.toml")["commands"][key]
    return names

"""Reading and checking the entries of a TOML table, built in or the user's own."""

import functools
import os
from collections.abc import Mapping, Sequence
from typing import Any

from prefixlint.errors import UsageError

Entry = Mapping[str, Any]
# A key's type; `list` is a list of strings, `dict` a list of tables, and a tuple gives the strings allowed.
Schema = Mapping[str, type | tuple[str, ...]]

_TYPE_NAMES = {
    str: "a string",
    bool: "true or false",
    int: "a whole number",
    list: "a list of strings",
    dict: "a list of tables",
}


@functools.cache
def built_in(name: str) -> dict[str, Any]:
    import tomli

    with open(os.path.join(os.path.dirname(__file__), name), "rb") as file:
        return tomli.load(file)


def checked(entries: object, schema: Schema, where: str) -> Sequence[Entry]:
    if not _fits(entries, dict):
        raise UsageError(f"`{where}` must be a list of tables, each under `[[{where}]]`")
    assert isinstance(entries, list)
    for entry in entries:
        for key, value in entry.items():
            if key not in schema:
                raise UsageError(f"unknown key `{key}` in `{where}`{nearest(key, list(schema))}")
            check_value(value, schema[key], f"{where}.{key}")
    return entries


def check_value(value: object, wanted: type | tuple[str, ...], where: str) -> None:
    if isinstance(wanted, tuple):
        if value not in wanted:
            raise UsageError(f"`{where}` cannot be `{value}`{nearest(str(value), wanted)}")
    elif not _fits(value, wanted):
        raise UsageError(f"`{where}` must be {_TYPE_NAMES[wanted]}")


def _fits(value: object, wanted: type) -> bool:
    if wanted in (list, dict):
        return isinstance(value, list) and all(isinstance(item, str if wanted is list else dict) for item in value)
    return type(value) is wanted


def nearest(name: str, valid: Sequence[str]) -> str:
    import difflib

    return f"; did you mean `{difflib.get_close_matches(name, valid, n=1, cutoff=0)[0]}`?"

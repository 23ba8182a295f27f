"""Taking JSON of the expected shape out of a log, with an error that says where it is not."""

import contextlib
import json
from typing import Any

Json = dict[str, Any]


class Malformed(Exception):
    """A part of a row that has the wrong shape."""


def record(value: object, path: str) -> Json:
    """Return an object. Null counts as an empty one."""
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise Malformed(f"`{path}` must be an object")
    return value


def records(value: object, path: str) -> list[tuple[str, Json]]:
    """Return each object of a list, with its path. Null counts as an empty list."""
    if value is None:
        return []
    if not isinstance(value, list):
        raise Malformed(f"`{path}` must be a list")
    for index, item in enumerate(value):
        if not isinstance(item, dict):
            raise Malformed(f"`{path}[{index}]` must be an object")
    return [(f"{path}[{index}]", item) for index, item in enumerate(value)]


def content(value: object, path: str) -> list[tuple[str, Json]]:
    """Return the blocks of a message. A plain string is short for one text block."""
    if isinstance(value, str):
        return [(path, {"type": "text", "text": value})]
    if value is not None and not isinstance(value, list):
        raise Malformed(f"`{path}` must be a string or a list")
    return records(value, path)


def string(value: object, path: str) -> str:
    """Return a string. Null counts as an empty one."""
    if value is not None and not isinstance(value, str):
        raise Malformed(f"`{path}` must be a string")
    return value or ""


def strings(value: object, path: str) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise Malformed(f"`{path}` must be a list of strings")
    return value


def without(value: Json, *keys: str) -> Json:
    """Copy an object, less these keys and its nulls, which the APIs read as absent."""
    return {key: item for key, item in value.items() if key not in keys and item is not None}


def dig(value: object, *keys: str) -> Any:
    """Return what lies under these keys, or None if a level is missing or is no object."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def first(holder: Json, *keys: str) -> Any:
    """Return the value under whichever spelling of a key is there."""
    return next((holder[key] for key in keys if holder.get(key) is not None), None)


def unpacked(value: object) -> Any:
    """Return the object or list that a string holds as JSON. Anything else is returned as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        with contextlib.suppress(ValueError):
            return json.loads(value)
    return value


def label(value: object, path: str) -> str | None:
    if isinstance(value, dict | list):
        raise Malformed(f"`{path}` must be a string or a number")
    return None if value in (None, "") else str(value)

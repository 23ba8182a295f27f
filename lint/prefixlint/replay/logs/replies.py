"""Finding the usage in a reply: JSON, server-sent events or AWS event frames."""

import base64
import contextlib
import struct
import zlib
from collections.abc import Iterator

from prefixlint.replay.logs import limits
from prefixlint.replay.logs.values import GZIP
from prefixlint.replay.shapes import Json, Malformed, dig, unpacked, without
from prefixlint.replay.usage import Usage, read_usage

_PLACES = (
    ("usage",),
    ("usageMetadata",),
    ("usage_metadata",),
    *((holder, "usage") for holder in ("message", "response", "metadata", "interaction", "x_groq")),
)
_PRELUDE = struct.Struct(">III")


def usage_in(reply: object) -> Usage | None:
    usage: Json = {}
    # A stream may spread its usage over several events. Later counts are cumulative.
    for event in _events(reply):
        for place in _PLACES:
            if isinstance(found := dig(event, *place), dict):
                usage |= {key: value for key, value in without(found).items() if value or key not in usage}
    try:
        return read_usage(usage) if usage else None
    except Malformed:
        return None


def inflated(body: object) -> object:
    if isinstance(body, bytes) and body.startswith(GZIP):
        with contextlib.suppress(zlib.error):
            return zlib.decompressobj(wbits=31).decompress(body, limits.ROW_CHARACTERS)
    return body


def from_base64(text: object) -> bytes:
    try:
        return base64.b64decode(text) if isinstance(text, str) else b""
    except ValueError:
        return b""


def as_json(body: object) -> object:
    return unpacked(body.decode("utf-8-sig", "replace") if isinstance(body, bytes) else body)


def _events(reply: object) -> Iterator[object]:
    reply = inflated(reply)
    if isinstance(reply, bytes) and reply.startswith(b"\0"):
        yield from _frames(reply)
        return
    reply = as_json(reply)
    if isinstance(reply, str):
        lines = reply.replace("\r", "\n").split("\n")
        yield from (unpacked(line.removeprefix("data:")) for line in lines if '"usage' in line)
    else:
        yield from reply if isinstance(reply, list) else [reply]


def _frames(data: bytes) -> Iterator[object]:
    """A frame is a prelude of three numbers, headers, a payload and a checksum."""
    at = 0
    while at + _PRELUDE.size < len(data):
        length, headers, _ = _PRELUDE.unpack_from(data, at)
        if length <= _PRELUDE.size:
            return
        payload = as_json(data[at + _PRELUDE.size + headers : at + length - 4])
        # InvokeModel wraps the model's own event once more.
        yield as_json(from_base64(inner)) if (inner := dig(payload, "bytes")) else payload
        at += length

"""Bedrock's streams, which are in AWS's binary event format."""

import base64
import json
import struct
import zlib

from prefixlint.replay.recording.replies import CONVERSE, Form, Reply
from prefixlint.replay.shapes import Json

CONTENT_TYPE = "application/vnd.amazon.eventstream"
_STRING = 7


def stream(form: Form, reply: Reply) -> bytes:
    if form is CONVERSE:
        return b"".join(_frame(name, payload) for event in form.events(reply) for name, payload in event.items())
    # InvokeModel passes on the model's own events.
    chunks = (base64.b64encode(json.dumps(event).encode()).decode() for event in form.events(reply))
    return b"".join(_frame("chunk", {"bytes": chunk}) for chunk in chunks)


def _frame(event: str, payload: Json) -> bytes:
    named = {":event-type": event, ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", _STRING, len(value)) + value.encode()
        for name, value in named.items()
    )
    body = headers + json.dumps(payload).encode()
    # The total counts the two lengths and the two checksums.
    return _with_checksum(_with_checksum(struct.pack(">II", len(body) + 16, len(headers))) + body)


def _with_checksum(data: bytes) -> bytes:
    return data + struct.pack(">I", zlib.crc32(data))

"""A span, from OTLP's JSON, the SDK's console exporter or Phoenix."""

from collections.abc import Iterator
from typing import NamedTuple

from prefixlint.replay.logs.times import moment
from prefixlint.replay.shapes import Json, dig, first, records
from prefixlint.replay.skips import Skip

_FAILED = (2, "STATUS_CODE_ERROR", "ERROR")


class Span(NamedTuple):
    attributes: Json
    """Under their dotted names."""
    start: float | None
    end: float | None
    identity: str | None
    failed: bool

    def has(self, prefix: str) -> bool:
        return any(name.startswith(prefix) for name in self.attributes)

    def require_success(self) -> None:
        if self.failed:
            raise Skip("failed", "the span ended in an error")


def matches(row: Json) -> bool:
    is_span = "spanId" in row or "context.span_id" in row or dig(row, "context", "span_id") is not None
    return is_span or (isinstance(row.get("attributes"), dict | list) and "request" not in row and "model" not in row)


def read(row: Json) -> Span:
    given = row.get("attributes")
    if isinstance(given, list):
        attributes = _pairs(given)
    else:
        # A table of spans has a column for each attribute.
        columns = {key.removeprefix("attributes."): row[key] for key in row if str(key).startswith("attributes.")}
        attributes = dict(_flat(given if isinstance(given, dict) else columns, ""))
    status = dig(row, "status", "code") or dig(row, "status", "status_code") or row.get("status_code")
    identity = first(row, "spanId", "span_id", "context.span_id") or dig(row, "context", "span_id")
    return Span(
        attributes,
        moment(first(row, "startTimeUnixNano", "start_time_unix_nano", "timeUnixNano", "start_time")),
        moment(first(row, "endTimeUnixNano", "end_time_unix_nano", "end_time")),
        str(identity) if identity else None,
        status in _FAILED,
    )


def _pairs(pairs: object) -> Json:
    return {str(pair.get("key")): _typed(pair.get("value")) for _, pair in records(pairs, "attributes")}


def _typed(value: object) -> object:
    if not isinstance(value, dict) or not value:
        return None
    kind, held = next(iter(value.items()))
    if kind == "arrayValue":
        return [_typed(item) for _, item in records(dig(held, "values"), "arrayValue.values")]
    if kind == "kvlistValue":
        return _pairs(dig(held, "values"))
    # OTLP writes 64-bit integers as strings.
    return int(held) if kind == "intValue" and isinstance(held, str) and held.isdecimal() and len(held) < 20 else held


def _flat(attributes: Json, prefix: str) -> Iterator[tuple[str, object]]:
    for key, value in attributes.items():
        name = f"{prefix}{key}"
        if isinstance(value, list) and name.startswith("llm."):
            value = {str(number): item for number, item in enumerate(value)}
        if value is not None:
            yield name, value
        if isinstance(value, dict):
            yield from _flat(value, f"{name}.")

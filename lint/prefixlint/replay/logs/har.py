"""An entry of a HAR file."""

from prefixlint.replay.logged import Logged
from prefixlint.replay.logs import exchanges
from prefixlint.replay.logs.replies import from_base64
from prefixlint.replay.logs.times import later, moment
from prefixlint.replay.shapes import Json, dig, record, records, string


def matches(row: Json) -> bool:
    return "startedDateTime" in row or ("response" in row and dig(row, "request", "url") is not None)


def read(row: Json) -> Logged:
    request = record(row.get("request"), "request")
    headers = [(header.get("name"), header.get("value")) for _, header in records(request.get("headers"), "headers")]
    body, reply = _text(request.get("postData")), _text(dig(row, "response", "content"))
    url, status = string(request.get("url"), "request.url"), dig(row, "response", "status")
    logged = exchanges.read(exchanges.Exchange(request.get("method"), url, headers, body, status, reply))
    logged.time = moment(row.get("startedDateTime"))
    # In milliseconds, and -1 for a phase that did not happen.
    phases = [dig(row, "timings", phase) for phase in ("blocked", "dns", "connect", "send", "wait")]
    waited = sum(phase for phase in phases if isinstance(phase, int | float) and 0 < phase < 1e9)
    logged.first_byte = later(logged.time, waited / 1000)
    return logged


def _text(content: object) -> object:
    text = dig(content, "text")
    return from_base64(text) if dig(content, "encoding") == "base64" else text

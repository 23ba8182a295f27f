"""An interaction of a VCR cassette."""

from email.utils import mktime_tz, parsedate_tz

from prefixlint.replay.logged import Logged
from prefixlint.replay.logs import exchanges
from prefixlint.replay.logs.times import moment
from prefixlint.replay.shapes import Json, dig, first, record, string


def matches(row: Json) -> bool:
    return "response" in row and dig(row, "request", "uri") is not None


def read(row: Json) -> Logged:
    request, response = row["request"], record(row["response"], "response")
    status = dig(response, "status", "code") or response.get("status_code")
    url = string(request["uri"], "request.uri")
    logged = exchanges.read(
        exchanges.Exchange(request.get("method"), url, _headers(request), _body(request), status, _body(response))
    )
    logged.time = next((_date(value) for name, value in _headers(response) if name == "date"), None)
    # A body that was parsed has usually had its keys sorted.
    logged.keeps_order = "parsed_body" not in request
    return logged


def _body(message: Json) -> object:
    body = first(message, "parsed_body", "body", "content")
    return body["string"] if isinstance(body, dict) and "string" in body else body


def _headers(message: Json) -> list[tuple[str, str]]:
    headers = record(message.get("headers"), "headers").items()
    return [(str(name).lower(), ",".join(map(str, v)) if isinstance(v, list) else str(v)) for name, v in headers]


def _date(text: str) -> float | None:
    try:
        return moment(mktime_tz(parsed)) if (parsed := parsedate_tz(text)) else None
    except (ValueError, OverflowError):
        return None

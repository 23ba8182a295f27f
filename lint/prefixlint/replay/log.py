"""Reading a JSON Lines log of requests, one line at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timezone

from prefixlint.errors import UsageError
from prefixlint.replay.shapes import Json, Malformed, record, strings
from prefixlint.replay.usage import Usage, read_usage

# As seconds this is the year 5138, and as milliseconds it is 1973, so a larger time is in the wrong unit.
_LATEST_TIME = 1e11


@dataclass(frozen=True)
class Logged:
    line: int
    request: Json
    time: float | None = None
    first_byte: float | None = None
    usage: Usage | None = None
    conversation: str | None = None
    workspace: str | None = None
    betas: tuple[str, ...] | None = None
    """The beta headers, or None if the log does not say."""


def read_log(lines: Iterable[bytes]) -> Iterator[Logged]:
    for number, line in enumerate(lines, start=1):
        try:
            text = line.decode("utf-8-sig").strip()
            if text:
                yield logged(number, json.loads(text))
        except UnicodeDecodeError:
            raise bad_line(number, "not UTF-8") from None
        except json.JSONDecodeError as error:
            if text == "[":
                raise bad_line(number, "a JSON array, where each line must hold one request") from None
            raise bad_line(number, f"not one JSON value on one line ({error.msg}: column {error.colno})") from None
        except (Malformed, ValueError, RecursionError) as error:
            raise bad_line(number, error) from None


def bad_line(number: int, cause: object) -> UsageError:
    return UsageError(f"line {number}: {'nested too deeply' if isinstance(cause, RecursionError) else cause}")


def logged(number: int, line: object) -> Logged:
    if not isinstance(line, dict):
        raise Malformed("must be a JSON object: a request body, or one under `request`")
    wrapper, request = (line, record(line["request"], "request")) if "request" in line else ({}, line)
    time, first_byte = _time(wrapper, "time"), _time(wrapper, "first_byte")
    if time is not None and first_byte is not None and first_byte < time:
        raise Malformed("`first_byte` is before `time`; it is a point in time, not a duration")
    usage = record(wrapper.get("usage"), "usage")
    betas = wrapper.get("betas", request.get("betas", request.get("anthropic_beta")))
    return Logged(
        line=number,
        request=request,
        time=time,
        first_byte=first_byte,
        usage=read_usage(usage) if usage else None,
        conversation=_label(wrapper, "conversation"),
        workspace=_label(wrapper, "workspace") or _label(request, "workspace_id"),
        betas=None if betas is None else tuple(strings(betas, "betas")),
    )


def _label(line: Json, key: str) -> str | None:
    value = line.get(key)
    if isinstance(value, dict | list):
        raise Malformed(f"`{key}` must be a string or a number")
    return None if value in (None, "") else str(value)


def _time(line: Json, key: str) -> float | None:
    value = line.get(key)
    if value is None:
        return None
    if isinstance(value, str) and not re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return _iso_time(value, key)
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise Malformed(f"`{key}` must be epoch seconds or ISO 8601")
    moment = float(value) if isinstance(value, str) else value
    if not 0 <= moment < _LATEST_TIME:
        raise Malformed(f"`{key}` is out of range for epoch seconds; is it in milliseconds?")
    return float(moment)


def _iso_time(text: str, key: str) -> float:
    # Python 3.10 reads no `Z`, no offset without a colon, and only three or six decimals.
    plain = re.sub(r"[.,]([0-9]+)", lambda decimals: f".{decimals[1][:6]:0<6}", text.strip().upper())
    plain = re.sub(r"([+-]\d\d)(\d\d)$", r"\1:\2", plain.replace("Z", "+00:00"))
    try:
        moment = datetime.fromisoformat(plain)
    except ValueError:
        raise Malformed(f"`{key}` must be epoch seconds or ISO 8601, not {text[:40]!r}") from None
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()

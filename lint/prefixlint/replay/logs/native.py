"""prefixlint's own log, format 1: a request's body, bare or under `request`."""

from typing import get_args

from prefixlint.replay.logged import Api, Logged
from prefixlint.replay.logs.times import seconds_or_iso
from prefixlint.replay.shapes import Json, Malformed, label, record, strings
from prefixlint.replay.usage import read_usage


def matches(row: Json) -> bool:
    return any(key in row for key in ("request", "messages", "input", "instructions", "contents"))


def read(row: Json) -> Logged:
    wrapper, request = (row, record(row["request"], "request")) if "request" in row else ({}, row)
    time, first_byte = (seconds_or_iso(wrapper.get(key), key) for key in ("time", "first_byte"))
    if time is not None and first_byte is not None and first_byte < time:
        raise Malformed("`first_byte` is before `time`; it is a point in time, not a duration")
    usage = record(wrapper.get("usage"), "usage")
    betas = wrapper.get("betas", request.get("betas", request.get("anthropic_beta")))
    return Logged(
        request,
        # Logs from before this key was read may use it for something else.
        api=wrapper["api"] if wrapper.get("api") in get_args(Api) else None,
        time=time,
        first_byte=first_byte,
        usage=read_usage(usage) if usage else None,
        conversation=label(wrapper.get("conversation"), "conversation"),
        workspace=label(wrapper.get("workspace"), "workspace") or label(request.get("workspace_id"), "workspace_id"),
        betas=None if betas is None else tuple(strings(betas, "betas")),
        exported=False,
    )

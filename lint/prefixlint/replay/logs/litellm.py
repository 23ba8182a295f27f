"""LiteLLM's standard logging payload."""

from prefixlint.replay.logged import Logged
from prefixlint.replay.logs.messages import request_of, with_system_apart
from prefixlint.replay.logs.replies import usage_in
from prefixlint.replay.logs.times import moment
from prefixlint.replay.shapes import Json, dig, first, label, unpacked
from prefixlint.replay.skips import Skip

_CHATS = ("completion", "responses", "anthropic_messages", "generate_content", "generate_content_stream")


def matches(row: Json) -> bool:
    return "call_type" in row and "request" not in row


def read(row: Json) -> Logged:
    # Each call has an asynchronous twin, with an `a` in front.
    kinds = {str(row["call_type"]), str(row["call_type"]).removeprefix("a")}
    if "embedding" in kinds:
        raise Skip("embeddings", "a request for embeddings")
    if kinds.isdisjoint(_CHATS):
        raise Skip("not-a-chat-call", "a call of another type")
    if row.get("status") == "failure":
        raise Skip("failed", "the call failed")
    if row.get("cache_hit") in (True, "True"):
        raise Skip("not-sent", "LiteLLM answered from its own cache of replies")
    given = row.get("messages")
    if "responses" in kinds and isinstance(given, str):
        given = {"input": given}
    body = request_of(given, row.get("model_parameters"), row.get("model"))
    is_anthropics = "anthropic_messages" in kinds
    usage = usage_in({"usage": dig(unpacked(row.get("metadata")), "usage_object")}) or usage_in(row.get("response"))
    return Logged(
        with_system_apart(body) if is_anthropics else body,
        "messages" if is_anthropics else "chat",
        time=moment(row.get("startTime")),
        # Without streaming this is the end of the reply, which only usage can put right.
        first_byte=moment(row.get("completionStartTime")) if usage or row.get("stream") else None,
        usage=usage,
        conversation=label(row.get("session_id"), "session_id"),
        keeps_order=False,
        identity=label(first(row, "litellm_call_id", "id"), "id"),
    )

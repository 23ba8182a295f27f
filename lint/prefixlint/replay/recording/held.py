"""Conversations that a server holds between turns: Anthropic's threads and OpenAI's `previous_response_id`.

The recorder plays the server, so it can put back the part that a request leaves out.
"""

from prefixlint.replay.shapes import Json, without


class Held:
    def __init__(self) -> None:
        self._by_reply: dict[str, Json] = {}

    def whole(self, body: Json) -> Json:
        """Return the request as the model would see it. One that continues an unknown reply stays as it is."""
        if held := self._by_reply.get((body.get("thread") or {}).get("previous_message_id", "")):
            return {**without(body, "thread"), **held, "messages": [*held["messages"], *body["messages"]]}
        if held := self._by_reply.get(body.get("previous_response_id", "")):
            return {**without(body, "previous_response_id"), "input": [*held["input"], *_input(body)]}
        return body

    def keep(self, body: Json, reply: Json) -> None:
        """Hold a whole request and its reply, for a later request to continue."""
        # A request that still names an earlier reply is not whole, and nor would its sequel be.
        if (body.get("thread") or {}).get("type") == "continue" or body.get("previous_response_id"):
            return
        if reply.get("type") == "message":
            # The markers of `tools` and `system` count on every turn; those of a message, only on its own.
            messages = [*map(_unmarked, body["messages"]), {"role": "assistant", "content": reply["content"]}]
            opening: Json = {key: body[key] for key in ("tools", "system") if key in body}
            self._by_reply[reply["id"]] = {**opening, "messages": messages}
        elif reply.get("object") == "response":
            self._by_reply[reply["id"]] = {"input": [*_input(body), *reply["output"]]}


def _input(body: Json) -> list[Json]:
    given = body.get("input") or []
    return [{"role": "user", "content": given}] if isinstance(given, str) else given


def _unmarked(holder: Json) -> Json:
    bare = without(holder, "cache_control")
    if isinstance(bare.get("content"), list):
        bare["content"] = [_unmarked(part) for part in bare["content"]]
    return bare

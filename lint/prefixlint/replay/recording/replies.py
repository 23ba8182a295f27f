"""Made-up replies in each API's own form, whole or as a stream of events, for the recorder to answer with."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from prefixlint.replay.shapes import Json


@dataclass(frozen=True)
class ToolCall:
    """A reply that asks for a tool to be run."""

    name: str
    arguments: Json


class Reply(NamedTuple):
    number: int
    request: Json
    content: str | ToolCall
    input_tokens: int


class Form(NamedTuple):
    whole: Callable[[Reply], Json]
    events: Callable[[Reply], Iterator[Json]]

    def stream(self, reply: Reply) -> str:
        """Return server-sent events. Chat Completions names none, and closes with a word in their place."""
        if self is CHAT:
            return "".join(f"data: {json.dumps(event)}\n\n" for event in self.events(reply)) + "data: [DONE]\n\n"
        return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in self.events(reply))


def _message(reply: Reply) -> Json:
    content, stop_reason = reply.content, "end_turn"
    if reply.request.get("max_tokens") == 0:
        blocks, stop_reason = list[Json](), "max_tokens"
    elif isinstance(content, ToolCall):
        blocks = [{"type": "tool_use", "id": f"toolu_{reply.number}", "name": content.name, "input": content.arguments}]
        stop_reason = "tool_use"
    else:
        blocks = [{"type": "text", "text": content}]
    cached = {"cache_read_input_tokens": 0, "cache_creation_input_tokens": 0}
    return {
        "id": f"msg_{reply.number}",
        "type": "message",
        "role": "assistant",
        "model": reply.request.get("model"),
        "content": blocks,
        "stop_reason": stop_reason,
        "stop_sequence": None,
        "usage": {"input_tokens": reply.input_tokens, "output_tokens": 1, **cached},
    }


def _message_events(reply: Reply) -> Iterator[Json]:
    message = _message(reply)
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for block in message["content"]:
        if block["type"] == "text":
            empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": 0, "content_block": empty}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 1}}
    yield {"type": "message_stop"}


def _completion(reply: Reply) -> Json:
    content = reply.content
    message: Json = {"role": "assistant", "content": content}
    if isinstance(content, ToolCall):
        function = {"name": content.name, "arguments": json.dumps(content.arguments)}
        call = {"id": f"call_{reply.number}", "type": "function", "function": function}
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
    finish_reason = "tool_calls" if isinstance(content, ToolCall) else "stop"
    return {
        "id": f"chatcmpl-{reply.number}",
        "object": "chat.completion",
        "created": 0,
        "model": reply.request.get("model"),
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {
            "prompt_tokens": reply.input_tokens,
            "prompt_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "completion_tokens": 1,
            "total_tokens": reply.input_tokens + 1,
        },
    }


def _completion_chunks(reply: Reply) -> Iterator[Json]:
    completion = _completion(reply)
    chunk = {**completion, "object": "chat.completion.chunk", "usage": None}
    (choice,) = completion["choices"]
    for call in choice["message"].get("tool_calls", ()):
        call["index"] = 0
    yield {**chunk, "choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]}
    yield {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    if (reply.request.get("stream_options") or {}).get("include_usage"):
        yield {**chunk, "choices": [], "usage": completion["usage"]}


def _response(reply: Reply) -> Json:
    content, number = reply.content, reply.number
    item: Json
    if isinstance(content, ToolCall):
        item = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number}", "name": content.name}
        item["arguments"] = json.dumps(content.arguments)
    else:
        part = {"type": "output_text", "text": content, "annotations": []}
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": [part]}
    return {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 0,
        "status": "completed",
        "model": reply.request.get("model"),
        "output": [{**item, "status": "completed"}],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": reply.input_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": 1,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": reply.input_tokens + 1,
        },
    }


def _response_events(reply: Reply) -> Iterator[Json]:
    response = _response(reply)
    (item,) = response["output"]
    at = {"item_id": item["id"], "output_index": 0}
    steps: list[tuple[str, Json]]
    if item["type"] == "message":
        (part,) = item["content"]
        at["content_index"] = 0
        empty = {**item, "content": []}
        steps = [
            ("content_part.added", {**at, "part": {**part, "text": ""}}),
            ("output_text.delta", {**at, "delta": part["text"], "logprobs": []}),
            ("output_text.done", {**at, "text": part["text"], "logprobs": []}),
            ("content_part.done", {**at, "part": part}),
        ]
    else:
        empty = {**item, "arguments": ""}
        steps = [
            ("function_call_arguments.delta", {**at, "delta": item["arguments"]}),
            ("function_call_arguments.done", {**at, "name": item["name"], "arguments": item["arguments"]}),
        ]
    steps = [
        ("created", {"response": {**response, "status": "in_progress", "output": [], "usage": None}}),
        ("output_item.added", {"output_index": 0, "item": {**empty, "status": "in_progress"}}),
        *steps,
        ("output_item.done", {"output_index": 0, "item": item}),
        ("completed", {"response": response}),
    ]
    for number, (name, fields) in enumerate(steps):
        yield {"type": f"response.{name}", "sequence_number": number, **fields}


def _conversation(reply: Reply) -> Json:
    content = reply.content
    block: Json = {"text": content}
    if isinstance(content, ToolCall):
        block = {"toolUse": {"toolUseId": f"tooluse_{reply.number}", "name": content.name, "input": content.arguments}}
    return {
        "output": {"message": {"role": "assistant", "content": [block]}},
        "stopReason": "tool_use" if isinstance(content, ToolCall) else "end_turn",
        "usage": {"inputTokens": reply.input_tokens, "outputTokens": 1, "totalTokens": reply.input_tokens + 1},
        "metrics": {"latencyMs": 0},
    }


def _conversation_events(reply: Reply) -> Iterator[Json]:
    whole, at = _conversation(reply), {"contentBlockIndex": 0}
    (delta,) = whole["output"]["message"]["content"]
    yield {"messageStart": {"role": "assistant"}}
    if call := delta.get("toolUse"):
        delta = {"toolUse": {"input": json.dumps(call.pop("input"))}}
        yield {"contentBlockStart": {**at, "start": {"toolUse": call}}}
    yield {"contentBlockDelta": {**at, "delta": delta}}
    yield {"contentBlockStop": at}
    yield {"messageStop": {"stopReason": whole["stopReason"]}}
    yield {"metadata": {"usage": whole["usage"], "metrics": whole["metrics"]}}


CONVERSE = Form(_conversation, _conversation_events)
MESSAGES = Form(_message, _message_events)
CHAT = Form(_completion, _completion_chunks)
RESPONSES = Form(_response, _response_events)

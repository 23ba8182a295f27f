"""One conversation, through each SDK."""

from prompts import system_text

MARK = {"type": "ephemeral"}
TIDES = {"name": "tides", "description": "Look up the tide."}
SCHEMA = {"type": "object", "properties": {"day": {"type": "string"}}}


def converse(send):
    history = []
    for question in ("Is there room?", "When is high water?", "And tomorrow?"):
        history.append({"role": "user", "content": question})
        history.append({"role": "assistant", "content": send(list(history))})


def with_anthropic(client):
    def send(history):
        system = [{"type": "text", "text": system_text(), "cache_control": MARK}]
        tools = [{**TIDES, "input_schema": SCHEMA}]
        reply = client.messages.create(
            model="claude-opus-5", max_tokens=64, system=system, tools=tools, messages=history
        )
        return reply.content[0].text

    converse(send)


def with_openai(client):
    def send(history):
        messages = [{"role": "system", "content": system_text()}, *history]
        tools = [{"type": "function", "function": {**TIDES, "parameters": SCHEMA}}]
        return client.chat.completions.create(model="gpt-4o", messages=messages, tools=tools).choices[0].message.content

    converse(send)


def with_litellm(completion):
    def send(history):
        system = {"role": "system", "content": [{"type": "text", "text": system_text(), "cache_control": MARK}]}
        tools = [{"type": "function", "function": {**TIDES, "parameters": SCHEMA}}]
        reply = completion(model="anthropic/claude-opus-5", messages=[system, *history], tools=tools)
        return reply.choices[0].message.content

    converse(send)


def with_bedrock(client):
    def send(history):
        system = [{"text": system_text()}, {"cachePoint": {"type": "default"}}]
        messages = [{"role": turn["role"], "content": [{"text": turn["content"]}]} for turn in history]
        reply = client.converse(modelId="us.anthropic.claude-opus-5", system=system, messages=messages)
        return reply["output"]["message"]["content"][0]["text"]

    converse(send)

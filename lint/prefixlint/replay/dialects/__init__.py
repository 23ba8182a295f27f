"""Each API's way of laying out a request, marking it and refusing it."""

from prefixlint.knowledge.models import Models
from prefixlint.replay.dialects import anthropic, converse, openai
from prefixlint.replay.log import Logged
from prefixlint.replay.prompt import Prompt
from prefixlint.replay.shapes import Json, Malformed, string


def render(logged: Logged, models: Models, default_model: str = "") -> Prompt:
    body = logged.request
    if "contents" in body:
        raise Malformed("a Gemini request; only Anthropic's, OpenAI's and Bedrock's caches are modelled")
    if all(body.get(key) is None for key in ("messages", "input", "instructions")):
        raise Malformed("not a request: it has no `messages` or `input`")
    name = string(body.get("model", body.get("modelId")), "model") or default_model
    model, provider = models.find(name), models.provider_of(name)
    if "modelId" in body or "schemaVersion" in body or provider == "bedrock" or _has_converse_keys(body):
        prompt = converse.render(logged, name, model)
    elif "messages" in body and (provider == "anthropic" or (provider is None and _looks_anthropic(body))):
        prompt = anthropic.render(logged, name, model)
    else:
        prompt = openai.render(logged, name, model)
    if model is None:
        subject = f"The model {name!r} is not known" if name else "No model is named"
        prompt.notes.append(f"{subject}, so no minimum length or price is applied.")
    return prompt


def _has_converse_keys(body: Json) -> bool:
    return "toolConfig" in body or "inferenceConfig" in body or _has_part_with(body, "cachePoint")


def _looks_anthropic(body: Json) -> bool:
    keys = ("system", "cache_control", "anthropic_version")
    return any(key in body for key in keys) or _has_part_with(body, "cache_control")


def _has_part_with(body: Json, key: str) -> bool:
    messages = body.get("messages")
    lists = [body.get("tools"), body.get("system")]
    if isinstance(messages, list):
        lists += [message.get("content") for message in messages if isinstance(message, dict)]
    return any(isinstance(part, dict) and key in part for parts in lists if isinstance(parts, list) for part in parts)

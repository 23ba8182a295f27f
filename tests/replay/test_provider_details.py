"""Details on which `replay` must agree with `check`, whose side is in `cases/provider-details.md`."""

import pytest
from replay_support import MARK, RULES, ask, last, outcomes, reasons, text, turns, user

POINT = {"cachePoint": {"type": "default"}}


def converse(model, **more):
    messages = [user({"text": RULES}, POINT)]
    return {"modelId": model, "system": [{"text": RULES}, POINT], "messages": messages, **more}


def test_a_marker_may_have_a_scope():
    request = ask(system=[text(RULES, {**MARK, "scope": "global"})])
    assert reasons(request, request) == ["first", None]


@pytest.mark.parametrize(("key", "reason"), [("messages", "rejected"), ("input", "first")])
def test_only_responses_takes_12h_for_a_whole_request(key, reason):
    assert reasons({"model": "gpt-5.6", key: [user(RULES)], "prompt_cache_options": {"ttl": "12h"}}) == [reason]


def test_chat_completions_takes_12h_on_a_marker():
    part = {**text(RULES), "prompt_cache_breakpoint": {"mode": "explicit", "ttl": "12h"}}
    assert reasons({"model": "gpt-5.6", "messages": [user(part)]}) == ["first"]


def test_effort_on_converse_loses_the_messages():
    low, high = (converse("anthropic.claude-opus-5", outputConfig={"effort": effort}) for effort in ("low", "high"))
    _, second = outcomes(low, high)
    assert second.diagnosis.rules == ("setting-changes-mid-conversation",)
    assert 0 < second.predicted.read < second.predicted.total


@pytest.mark.parametrize(("model", "reads"), [("anthropic.claude-opus-5", True), ("amazon.nova-pro-v1:0", False)])
def test_tool_choice_loses_the_system_prompt_on_nova_alone(model, reads):
    _, second = outcomes(converse(model), converse(model, toolConfig={"toolChoice": {"any": {}}}))
    assert bool(second.predicted.read) is reads


def test_a_model_with_no_cache_reads_nothing():
    requests = [{"model": "gpt-4-turbo", "messages": [user(RULES), *turns(count)]} for count in (1, 2)]
    assert [outcome.predicted.read for outcome in outcomes(*requests)] == [0, 0]
    assert "has no prompt cache" in last(*requests).explanation

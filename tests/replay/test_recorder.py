import asyncio
import json
import os
import socket
import subprocess
import sys
import time

import anthropic
import boto3
import httpx2
import openai
import pytest
from replay_support import MARK, RULES, ask, text, tool, user

from prefixlint.replay.recording import offline
from prefixlint.testing import Recorder, ToolCall

CHAT = {"model": "gpt-4o", "messages": [{"role": "system", "content": RULES}, user("Why?")]}
RESPONSE = {"model": "gpt-5.6-sol", "instructions": RULES, "input": "Why?"}
# The SDKs then check each made-up reply against their own types.
STRICT = {"_strict_response_validation": True}


def test_anthropic_whole_and_streamed():
    with Recorder(reply="Because.") as recorder:
        client = anthropic.Anthropic(**STRICT)
        assert client.messages.create(**ask()).content[0].text == "Because."
        with client.messages.stream(**ask("How?")) as stream:
            assert list(stream.text_stream) == ["Because."]
        assert client.beta.messages.create(**ask(max_tokens=0)).content == []
        assert client.messages.count_tokens(model="claude-opus-5", messages=[user(RULES)]).input_tokens > 6000
    recorder.assert_cached()


@pytest.mark.parametrize("reply", ["Because.", ToolCall("search", {"for": "tax"})])
def test_openai_whole_and_streamed(reply):
    expected = reply if isinstance(reply, str) else '{"for": "tax"}'
    with Recorder(reply=lambda request: reply) as recorder:
        client = openai.OpenAI(**STRICT)
        with client.chat.completions.stream(**CHAT, stream_options={"include_usage": True}) as stream:
            for completion in stream.get_final_completion(), client.chat.completions.create(**CHAT):
                message = completion.choices[0].message
                assert (message.content or message.tool_calls[0].function.arguments) == expected
                assert completion.usage.prompt_tokens > 6000
        recorder.conversation = "responses"
        with client.responses.stream(**RESPONSE) as stream:
            for response in stream.get_final_response(), client.responses.create(**RESPONSE):
                assert (response.output_text or response.output[0].arguments) == expected
    recorder.assert_cached()


@pytest.mark.parametrize("everywhere", [True, False])
async def test_async_clients(everywhere):
    recorder = Recorder()
    with recorder if everywhere else Recorder():
        options = {} if everywhere else {"http_client": recorder.async_http_client()}
        claude, gpt = anthropic.AsyncAnthropic(**options), openai.AsyncOpenAI(**options)
        await claude.messages.create(**ask())
        async with claude.messages.stream(**ask()) as stream:
            assert await stream.get_final_text() == "Done."
        recorder.conversation = "openai"
        await gpt.responses.create(**RESPONSE)
        events = [event async for event in await gpt.responses.create(**RESPONSE, stream=True)]
        assert events[-1].response.output_text == "Done."
    recorder.assert_cached()


@pytest.mark.parametrize("stream", [True, False])
def test_the_sdks_own_tool_loop_keeps_its_prefix(stream):
    @anthropic.beta_tool
    def search(topic: str) -> str:
        """Search the handbook."""
        return f"All about {topic}."

    def reply(request):
        return ToolCall("search", {"topic": "tax"}) if len(request["messages"]) < 5 else "Found it."

    with Recorder(reply=reply) as recorder:
        messages = anthropic.Anthropic().beta.messages
        runner = messages.tool_runner(**ask(cache_control=MARK), tools=[search], stream=stream, max_iterations=5)
        assert runner.until_done().content[0].text == "Found it."
    recorder.assert_cached()


def test_a_thread_keeps_only_the_markers_of_its_opening():
    with Recorder() as recorder:
        thread = anthropic.Anthropic().beta.messages.thread(**ask(messages=[]))
        for number in range(6):
            thread.send(user(text(f"Question {number}", MARK)))
    recorder.assert_cached()


@pytest.mark.parametrize("steady", [True, False])
def test_a_chain_of_responses_is_judged_whole(steady):
    with Recorder() as recorder:
        previous = None
        for number in range(3):
            turn = {"instructions": RULES if steady else f"Turn {number}. {RULES}", "input": f"Question {number}"}
            previous = openai.OpenAI().responses.create(model="gpt-5.6-sol", previous_response_id=previous, **turn).id
    if steady:
        recorder.assert_cached()
    else:
        with pytest.raises(AssertionError, match="2 system-changed"):
            recorder.assert_cached()


def test_a_miss_fails_with_the_explanation_that_the_command_gives(tmp_path):
    recorder = Recorder()
    client = anthropic.Anthropic(api_key="not-for-the-log", http_client=recorder.http_client())
    for _ in range(2):
        client.messages.create(**ask(system=[text(f"{RULES}{time.time()}", MARK)]))
    with pytest.raises(AssertionError, match="1 of 2 requests missed") as failure:
        recorder.assert_cached()
    assert "first difference: system[0].text" in str(failure.value)

    recorder.write_log(tmp_path / "log.jsonl")
    assert "not-for-the-log" not in (tmp_path / "log.jsonl").read_text()
    command = [sys.executable, "-m", "prefixlint", "replay", "log.jsonl", "--every-miss"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    listed = printed[printed.index("system-changed") : printed.index("\n\nRead 2")]
    assert listed.replace("  line ", "  request ") in str(failure.value)


async def test_a_cold_fan_out_misses():
    with Recorder(latency=0.5) as recorder:
        client = anthropic.AsyncAnthropic()
        await asyncio.gather(*(client.messages.create(**ask(question)) for question in "ABC"))
    with pytest.raises(AssertionError, match="2 concurrent"):
        recorder.assert_cached()


def test_a_moved_clock_and_an_allowed_reason():
    now = 0
    with Recorder(clock=lambda: now) as recorder:
        for now in (0, 600, 601):  # noqa: B007
            anthropic.Anthropic().messages.create(**ask())
    with pytest.raises(AssertionError, match="last used 10m before"):
        recorder.assert_cached()
    recorder.assert_cached(allow=["expired"])
    with pytest.raises(ValueError, match="expird"):
        recorder.assert_cached(allow=["expird"])


def test_a_test_that_shows_no_hit_does_not_pass():
    with Recorder() as recorder:
        with pytest.raises(AssertionError, match="saw 0"):
            recorder.assert_cached()
        for name in "ab":
            recorder.conversation = name
            anthropic.Anthropic().messages.create(**ask(tools=[tool(name)]))
    with pytest.raises(AssertionError, match="No request was seen to read"):
        recorder.assert_cached()


def test_the_log_holds_the_platforms_model_the_betas_and_the_workspace(tmp_path, dead_end):
    recorder = Recorder()
    options = {"base_url": dead_end, "http_client": recorder.http_client()}
    anthropic.AnthropicVertex(region="eu", project_id="p", access_token="t", **options).messages.create(**ask())
    anthropic.AnthropicBedrock(aws_region="eu-west-1", api_key="t", **options).messages.create(**ask())
    anthropic.Anthropic(api_key="t", **options).beta.messages.create(**ask(), betas=["a", "b"], workspace_id="w")
    recorder.write_log(tmp_path / "log.jsonl")
    lines = [json.loads(line) for line in (tmp_path / "log.jsonl").read_text().splitlines()]
    assert [line["request"]["model"] for line in lines] == ["claude-opus-5"] * 3
    assert (lines[2]["betas"], lines[2]["workspace"]) == (["a", "b"], "w")


def test_other_calls_are_refused_and_everything_is_put_back():
    original = httpx2.HTTPTransport.handle_request
    with pytest.raises(openai.NotFoundError, match="no answer for GET /v1/models"), Recorder():
        openai.OpenAI().models.list()
    assert httpx2.HTTPTransport.handle_request is original
    assert "OPENAI_API_KEY" not in os.environ


def test_anthropic_on_bedrock_streams(dead_end):
    with Recorder(reply="Because.") as recorder:
        client = anthropic.AnthropicBedrock(aws_region="eu-west-1", base_url=dead_end)
        for _ in range(2):
            with client.messages.stream(**ask(model="us.anthropic.claude-opus-5")) as stream:
                assert stream.get_final_text() == "Because."
    recorder.assert_cached()


@pytest.mark.parametrize("reply", ["Because.", ToolCall("search", {"for": "tax"})])
def test_boto3_whole_and_streamed(dead_end, reply):
    system = [{"text": RULES}, {"cachePoint": {"type": "default"}}]
    request = {"modelId": "us.anthropic.claude-opus-5", "system": system, "messages": [user({"text": "Why?"})]}
    body = json.dumps({**ask(), "anthropic_version": "bedrock-2023-05-31"})
    with Recorder(reply=lambda _: reply) as recorder:
        client = boto3.Session().client("bedrock-runtime", "eu-west-1", endpoint_url=dead_end)
        (block,) = client.converse(**request)["output"]["message"]["content"]
        events = list(client.converse_stream(**request)["stream"])
        (delta,) = (event["contentBlockDelta"]["delta"] for event in events if "contentBlockDelta" in event)
        if isinstance(reply, str):
            assert block == delta == {"text": reply}
        else:
            assert block["toolUse"]["input"] == json.loads(delta["toolUse"]["input"]) == reply.arguments
        recorder.conversation = "invoked"
        assert json.load(client.invoke_model(modelId=request["modelId"], body=body)["body"])["type"] == "message"
        chunks = client.invoke_model_with_response_stream(modelId=request["modelId"], body=body)["body"]
        assert [json.loads(chunk["chunk"]["bytes"])["type"] for chunk in chunks][-1] == "message_stop"
    recorder.assert_cached()


async def test_a_client_that_sends_with_aiohttp_is_answered():
    with Recorder() as recorder:
        async with anthropic.AsyncAnthropic(
            http_client=anthropic.DefaultAioHttpClient(), max_retries=0, timeout=2
        ) as client:
            for question in "AB":
                assert (await client.messages.create(**ask(question))).content[0].text == "Done."
    recorder.assert_cached()


def test_a_client_that_is_not_answered_cannot_connect(dead_end, monkeypatch):
    # The test's own socket stands for another machine.
    monkeypatch.setattr(offline, "is_local", lambda host: False)
    address = ("127.0.0.1", int(dead_end.rpartition(":")[2]))
    with Recorder() as recorder, socket.socket() as stream, socket.socket(type=socket.SOCK_DGRAM) as datagram:
        attempts = (
            lambda: stream.connect(address),
            lambda: stream.connect_ex(address),
            lambda: datagram.sendto(b"", address),
            lambda: socket.create_connection(address),
        )
        for attempt in attempts:
            with pytest.raises(ConnectionRefusedError, match="offline"):
                attempt()
    with pytest.raises(AssertionError, match=r"tried to reach 127\.0\.0\.1"):
        recorder.assert_cached()


def test_a_tests_own_server_is_still_in_reach():
    with socket.create_server(("127.0.0.1", 0)) as server, Recorder(), socket.create_connection(server.getsockname()):
        server.accept()[0].close()
    assert "connect" not in vars(socket.socket)


def test_which_hosts_are_local():
    assert all(map(offline.is_local, ("localhost", b"localhost", "127.0.0.2", "::1", "::ffff:127.0.0.1", None)))
    assert not any(map(offline.is_local, ("example.invalid", "localhost.example.invalid", "192.0.2.1", "2001:db8::1")))

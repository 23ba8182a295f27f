import json
import subprocess
import sys

import pytest
from replay_support import HOUR, MARK, RULES, ask, at, chat, text


@pytest.fixture
def run(tmp_path):
    (tmp_path / "pyproject.toml").touch()

    def run(log, *flags, name="log.jsonl"):
        data = log if isinstance(log, bytes) else as_log(*log)
        (tmp_path / "log.jsonl").write_bytes(data)
        command = [sys.executable, "-m", "prefixlint", "replay", name, *flags]
        done = subprocess.run(command, cwd=tmp_path, input=data, capture_output=True)
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    return run


@pytest.fixture
def report(run):
    return lambda log, **more: json.loads(run(log, "--output-format", "json", **more)[1])


def as_log(*lines):
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def clocked(now):
    return ask(system=[text(f"{RULES}It is {now}.", MARK)])


def used(request, read=0, written=0, uncached=10, **more):
    usage = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written, "input_tokens": uncached}
    return {"request": request, "usage": {**usage, **more}}


def test_the_whole_explanation(run):
    status, out, _ = run([clocked("10:41:07"), clocked("10:41:09"), clocked("10:41:09")])
    assert status == 1
    assert out.splitlines() == [
        "   line       read    written full price  result",
        "      1          0     ~6,215        ~10  first",
        "      2          0     ~6,215        ~10  system-changed",
        "        The prefix differs from the one that was cached.",
        "        first difference: system[0].text",
        '          line 1: ..."n that you used. It is 10:41:07."',
        '          line 2: ..."n that you used. It is 10:41:09."',
        "        lost: system, messages",
        "        rule: clock-in-prefix",
        "      3     ~6,215          0        ~10  hit",
        "",
        "3 requests, of which these missed: 1 system-changed.",
        "Hit rate: 33% of input tokens were read from the cache.",
        "Input cost: $0.0809, against $0.0934 with no caching and $0.0452 with a healthy cache.",
        "Counts with ~ are estimates, at four bytes a token. A log with `usage` gives real ones.",
    ]


def test_a_healthy_or_empty_log_passes(run, report):
    assert run([chat(1), chat(2)])[0] == 0
    assert run(b"\n")[:2] == (0, "The log holds no requests.\n")
    assert report(b"")["requests"] == []


def test_a_bom_crlf_and_blank_lines_keep_their_numbers(report):
    data = b"\xef\xbb\xbf" + as_log(ask(), ask()).replace(b"\n", b"\r\n  \r\n")
    document = report(data, name="-")
    assert document["version"] == 1
    assert [(request["line"], request["reason"]) for request in document["requests"]] == [(1, "first"), (3, None)]


def test_times_in_any_spelling_are_on_one_clock(report):
    times = ["2026-12-25T10:00:00Z", "2026-12-25T11:04:00.1234567+0100", 1798193280, "2026-12-25 10:13:01"]
    requests = report([at(time, ask()) for time in times])["requests"]
    assert [request["reason"] for request in requests] == ["first", None, None, "expired"]


def test_lines_out_of_order_are_pointed_out(report):
    assert "sort them by `time`" in report([at(9, ask()), at(1, ask())])["requests"][1]["notes"][0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"model": ', "not one JSON value"),
        (b"[\n  {}\n]", "a JSON array"),
        (b"\xff\xfe{}", "not UTF-8"),
        pytest.param(b"[" * 200_000, "nested too deeply", id="deep"),
        ([], "must be a JSON object"),
        ({"level": "info"}, "no `messages` or `input`"),
        ({"request": "text"}, "`request` must be an object"),
        ({"contents": []}, "Gemini"),
        (ask(messages=["Hello"]), "`messages[0]` must be an object"),
        (ask(system=7), "`system` must be a string or a list"),
        (at("yesterday", ask()), "`time` must be epoch seconds or ISO 8601"),
        (at(1798192800000, ask()), "milliseconds"),
        (at(1798192800, ask(), first_byte=0.4), "not a duration"),
        (used(ask(), read="many"), "`cache_read_input_tokens` in `usage`"),
    ],
)
def test_a_bad_line_is_named_by_its_number(run, line, cause):
    data = as_log(ask()) + (line if isinstance(line, bytes) else as_log(line))
    status, out, error = run(data, "--output-format", "json")
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert error.startswith("prefixlint: log.jsonl: line 2: ")
    assert cause in error


def test_a_missing_log(run):
    status, _, error = run([], name="gone.jsonl")
    assert (status, error.count("\n")) == (2, 1)
    assert "gone.jsonl" in error


def test_prompt_text_cannot_drive_the_terminal(run):
    _, out, _ = run([clocked("\x1b[2J\n\u202e\ud800"), {**clocked("[red]"), "conversation": None}])
    assert r"It is \x1b[2J\n\u202e\ud800." in out
    assert "It is [red]." in out


def test_costs_follow_usage_and_the_lifetime(report):
    hourly = ask(system=[text(RULES, HOUR)])
    summary = report([used(hourly, written=1_000_000, uncached=0), used(hourly, read=1_000_000, uncached=0)])["summary"]
    assert summary["cost_in_dollars"] == pytest.approx({"actual": 10.5, "no_caching": 10, "healthy": 10.5}, rel=0.01)
    assert (summary["hit_rate"], summary["estimated"], summary["disagreements"]) == (0.5, False, 0)


def test_usage_that_contradicts_the_prediction_and_full_writes_are_pointed_out(run):
    _, out, _ = run([used(chat(count), written=5000 + count) for count in (1, 2, 3)])
    assert "hit predicted, but none reported" in out
    assert "Usage shows 0 tokens read, where about 4,9" in out
    assert "Usage agrees with the prediction for 1 of 3 requests." in out
    assert "Every turn wrote nearly its whole prompt" in out


def test_a_server_tools_own_write_is_normal(report):
    searched = used(ask(), read=6100, written=90_000, server_tool_use={"web_search_requests": 2})
    document = report([used(ask(), written=6100), searched])
    assert "normal" in "".join(document["requests"][1]["notes"])
    assert (document["summary"]["writes_every_turn"], document["summary"]["disagreements"]) == (False, 0)


def test_usage_settles_a_length_near_the_minimum(report):
    dense, sparse = ask(system=[text("x" * 1500, MARK)]), ask(system=[text("y" * 2500, MARK)])
    requests = report([used(dense, written=700), used(sparse, uncached=400)])["requests"]
    assert [request["reason"] for request in requests] == ["first", "below-minimum"]


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 70, "cache_write_tokens": 20}},
        {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 70, "cache_write_tokens": 20}},
        {"inputTokens": 10, "cacheReadInputTokens": 70, "cacheWriteInputTokens": 20},
    ],
)
def test_each_providers_usage(report, usage):
    (request,) = report([{"request": ask(), "usage": usage}])["requests"]
    assert (request["read"], request["written"], request["uncached"]) == (70, 20, 10)


def test_the_settings_add_models_and_prices(report, tmp_path):
    log = [ask(model="house-model")] * 2
    assert report(log)["summary"]["cost_in_dollars"] is None
    entry = 'names = ["house-model"]\nprovider = "anthropic"\nprice = 2\nread = 0.5\nminimum = 9000\n'
    (tmp_path / "pyproject.toml").write_text(f"[[tool.prefixlint.models]]\n{entry}")
    summary = report(log)["summary"]
    assert summary["misses"] == {"below-minimum": 2}
    assert summary["cost_in_dollars"]["actual"] == pytest.approx(summary["uncached"] * 2e-6)


def test_a_request_is_explained_before_the_log_ends():
    command = [sys.executable, "-u", "-m", "prefixlint", "replay", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(as_log(ask()))
        process.stdin.flush()
        process.stdout.readline()
        assert process.stdout.readline().split()[-1] == b"first"
        process.communicate()

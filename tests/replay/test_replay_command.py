import subprocess
import sys

import pytest
from replay_support import HOUR, MARK, RULES, as_log, ask, at, chat, text


def clocked(now):
    return ask(system=[text(f"{RULES}It is {now}.", MARK)])


def used(request, read=0, written=0, uncached=10, **more):
    usage = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written, "input_tokens": uncached}
    return {"request": request, "usage": {**usage, **more}}


def test_the_whole_answer(run, tmp_path):
    (tmp_path / "app.py").write_text(
        'def system(now):\n    return f"{handbook()}, and cite the section that you used. It is {now}."\n'
    )
    status, out, _ = run([clocked("10:41:07"), clocked("10:41:09"), clocked("10:41:09")])
    assert status == 1
    assert out.splitlines() == [
        "Read 3 requests from prefixlint's format 1.",
        "",
        "Input tokens, by request    █ read  ▒ written  · uncached",
        f"  1  {'▒' * 44}    0% read",
        f"  2  {'▒' * 44}    0% read",
        f"  3  {'█' * 44}  100% read",
        "",
        "1. system-changed: 1 request, $0.0357 lost, ~6,215 tokens not read",
        "   The prefix differs from the one that was cached.",
        "   first difference: system[0].text",
        '     line 1: ..."n that you used. It is 10:41:07."',
        '     line 2: ..."n that you used. It is 10:41:09."',
        "   source: app.py:2",
        '     return f"{handbook()}, and cite the section that you used. It is {now}."',
        "   cure: Move the value into the newest user turn, behind the last marker. The end of the same block is not",
        "     enough.",
        "",
        "3 requests, of which these missed: 1 system-changed.",
        "Hit rate: 33% of input tokens were read from the cache.",
        "Input cost: $0.0809, against $0.0934 with no caching and $0.0452 with a healthy cache.",
        "For 3 requests with no `usage`, any counts are estimates, at four bytes a token.",
    ]


def test_one_cause_is_brief_however_long_the_log_and_a_flag_lists_every_miss(run, report):
    log = [at(1798192800 + 7 * number, clocked(number)) for number in range(300)]
    out = run(log)[1]
    assert len(out.splitlines()) < 40
    assert "1. system-changed: 299 requests, $10.68 lost" in out
    assert "no line is sure" in out
    assert "every 5m, in UTC" in out
    assert "  12-25 10:30  ▒" in out
    assert run(log, "--every-miss")[1].count("  system-changed\n") == 299


def test_causes_come_costliest_first_and_add_up_to_the_loss(report):
    small = [ask(system=[text("Name the chat, in four words. " * 100 + str(number), MARK)]) for number in range(5)]
    document = report([*small, at(0, ask()), at(900, ask())])
    causes, cost = document["causes"], document["summary"]["cost_in_dollars"]
    assert [(cause["reason"], cause["requests"]) for cause in causes] == [("expired", 1), ("system-changed", 4)]
    assert sum(cause["dollars"] for cause in causes) == pytest.approx(cost["actual"] - cost["healthy"], abs=1e-5)


def test_conversations_that_nearly_share_a_prefix_are_pointed_out(run):
    log = [{"request": clocked(now), "conversation": now} for now in ("10:41:07", "10:41:09")]
    status, out, _ = run(log)
    assert (status, "nearly shares another's prefix" in out) == (0, True)
    assert "first difference: system[0].text" in run(log, "--every-miss")[1]


def test_a_healthy_log_passes(run, report):
    assert run([chat(1), chat(2)])[0] == 0
    assert report([chat(1), chat(2)])["causes"] == []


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
        pytest.param(b"[" * 200_000, "nested too deeply", id="deep"),
        (7, "must be a JSON object"),
        ({"level": "info"}, "an object with the keys `level`"),
        ({"request": "text"}, "`request` must be an object"),
        (ask(messages=["Hello"]), "`messages[0]` must be an object"),
        (ask(system=7), "`system` must be a string or a list"),
        (at("yesterday", ask()), "`time` must be epoch seconds or ISO 8601"),
        (at(1798192800000, ask()), "milliseconds"),
        (at(1798192800, ask(), first_byte=0.4), "not a duration"),
        (used(ask(), read="many"), "`cache_read_input_tokens` in `usage`"),
    ],
)
def test_an_odd_line_is_skipped_and_named(run, line, cause):
    odd = line + b"\n" if isinstance(line, bytes) else as_log(line)
    status, out, error = run(as_log(ask()) + odd + as_log(ask()))
    assert (status, error) == (0, "")
    assert out.startswith("Read 2 requests from prefixlint's format 1.\nSkipped 1 row:\n")
    assert ", such as line 2: " in out
    assert cause in out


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
    _, out, _ = run([used(chat(count), written=5000 + count) for count in (1, 2, 3)], "--every-miss")
    assert "1. unexplained: 2 requests" in out
    assert "Hit rate: 0% of input tokens were read from the cache, by the logged usage." in out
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
        {"inputTokens": 10, "cacheReadInputTokens": 70, "cacheDetails": [{"ttl": "1h", "inputTokens": 20}]},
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


def test_a_miss_is_listed_before_the_log_ends(tmp_path):
    command = [sys.executable, "-u", "-m", "prefixlint", "replay", "-", "--every-miss"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(as_log(at(0, ask()), at(900, ask())))
        process.stdin.flush()
        process.stdout.readline()
        assert process.stdout.readline().split()[-1] == b"expired"
        process.communicate()

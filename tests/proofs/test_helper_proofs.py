"""A helper that the linter blames does miss in the model of the cache, and its quiet twin does not."""

import os
from pathlib import Path

import proof_recording
import pytest
from proof_drivers import Proof

import prefixlint
from prefixlint.knowledge.models import Models
from prefixlint.replay.logs import read_log
from prefixlint.replay.run import replay

PROGRAM = """
import copy
from pathlib import Path

import anthropic

client = anthropic.Anthropic()
RULES = Path("rules.md").read_text()
MARK = {"type": "ephemeral"}

def prepare(messages):
BODY

def chat():
    history = []
    for number in range(12):
        history.append({"role": "user", "content": [{"type": "text", "text": f"{number}: " + "a mug, " * 400}]})
        client.messages.create(model="claude-opus-5", max_tokens=9, system=RULES, messages=prepare(history)SETTINGS)
        history.append({"role": "assistant", "content": [{"type": "text", "text": "Done."}]})
"""

MARKS_THE_LAST = """
    outgoing = COPY(messages)
    outgoing[-1]["content"][-1]["cache_control"] = MARK
    return outgoing"""

COUNTS_BACKWARDS = """
    kept = []
    for turn in reversed(messages):
        kept.insert(0, turn)
        if len(kept) >= 9:
            break
    return kept"""

BLANKS_THE_OLDER = """
    cutoff = len(messages) - 4
    for turn in messages[:cutoff]:
        turn["content"] = "(cleared)"
    return messages"""

AUTOMATIC = ", cache_control=MARK"


def judged(body, settings):
    """Return the rules that the linter reports, and why the requests miss when the program is run."""
    code = PROGRAM.replace("BODY", body).replace("SETTINGS", settings)
    Path("app.py").write_text(code)
    proof_recording.record_code(code, Proof(lambda app: app.chat(), ""), Path("log.jsonl"))
    outcomes = replay(read_log(Path("log.jsonl").read_bytes().splitlines()), Models())
    rules = {finding.rule for finding in prefixlint.check(["app.py"], cache=False).findings}
    return rules, {outcome.diagnosis.reason for outcome in outcomes if outcome.is_miss}


@pytest.fixture(autouse=True)
def _working_folder(tmp_path, monkeypatch):
    (tmp_path / "rules.md").write_text("Answer from the handbook and cite the section.\n" * 600)
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("body", "settings", "rule", "reason"),
    [
        (MARKS_THE_LAST.replace("COPY", "list"), "", "too-many-breakpoints", "rejected"),
        (COUNTS_BACKWARDS, AUTOMATIC, "history-rewritten", "messages-changed"),
        (BLANKS_THE_OLDER, AUTOMATIC, "history-rewritten", "messages-changed"),
    ],
    ids=["shallow copy", "counting backwards", "blanking"],
)
def test_what_is_reported_misses(body, settings, rule, reason):
    assert judged(body, settings) == ({rule}, {reason})


@pytest.mark.parametrize(
    ("body", "settings"),
    [(MARKS_THE_LAST.replace("COPY", "copy.deepcopy"), ""), ("    return list(messages)", AUTOMATIC)],
    ids=["deep copy", "whole history"],
)
def test_what_is_quiet_hits(body, settings):
    assert judged(body, settings) == (set(), set())

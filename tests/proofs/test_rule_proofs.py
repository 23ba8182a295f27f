"""Each rule is held to the model of the cache: its example misses, and its remedy hits."""

import os
import re
import subprocess
import sys
from pathlib import Path

import proof_recording
import pytest
from proof_drivers import PROOFS

from prefixlint.knowledge.models import Models
from prefixlint.replay.logs import read_log
from prefixlint.replay.run import replay
from prefixlint_rules import catalogue

MANUAL = Path(__file__).parents[2] / "docs" / "replay.md"


@pytest.fixture(autouse=True)
def _working_folder(tmp_path, monkeypatch):
    (tmp_path / "rules.md").write_text("Answer from the handbook and cite the section.\n" * 600)
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "OPENAI_"))]:
        monkeypatch.delenv(name)


def outcomes_of(name, section):
    log, lines = Path("log.jsonl"), []
    for seed in PROOFS[name].hash_seeds or [None]:
        if seed is None:
            proof_recording.record(name, section, log)
        else:
            command = [sys.executable, proof_recording.__file__, name, section, log]
            subprocess.run(command, env={**os.environ, "PYTHONHASHSEED": str(seed)}, check=True)
        lines += log.read_bytes().splitlines()
    assert len(lines) > 1
    return list(replay(read_log(lines), Models()))


@pytest.mark.parametrize("name", PROOFS)
def test_the_example_misses_and_the_model_blames_its_rule(name):
    misses = [outcome.diagnosis for outcome in outcomes_of(name, "Example") if outcome.is_miss]
    assert {miss.reason for miss in misses} == {PROOFS[name].reason}
    assert all(name in miss.rules for miss in misses), [miss.rules for miss in misses]
    # Where the remedy only makes the miss rare, the example must be far worse.
    assert len(misses) > 10 * PROOFS[name].remedy_misses


@pytest.mark.parametrize("name", PROOFS)
def test_the_remedy_hits(name):
    first, *later = outcomes_of(name, "Remedy")
    assert first.diagnosis.reason == "first"
    misses = [outcome.diagnosis for outcome in later if outcome.diagnosis.reason]
    assert len(misses) == PROOFS[name].remedy_misses, misses
    # Reading a scrap would also count as a hit.
    hits = [outcome.predicted for outcome in later if not outcome.diagnosis.reason]
    assert min(tokens.read / tokens.total for tokens in hits) > 0.8


def test_every_rule_is_either_proven_or_listed_with_a_reason():
    section = MANUAL.read_text(encoding="utf-8").partition("## The rules are held to the model")[2]
    listed = re.findall(r"^\| `([a-z-]+)` \| \w.* \|$", section, re.MULTILINE)
    assert sorted([*PROOFS, *listed]) == sorted(rule.name for rule in catalogue())

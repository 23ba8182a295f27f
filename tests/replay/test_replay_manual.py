"""The code and the tables in the manual agree with the product."""

import io
import json
import re
import shutil
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import anthropic
from replay_support import MARK, RULES, ask, reasons, text, user

from prefixlint.replay.logs import limits
from prefixlint.replay.outcome import Reason
from prefixlint.replay.skips import Why
from prefixlint.testing import Recorder

DOCS = Path(__file__).parents[2] / "docs"


def python_in(page):
    (block,) = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    return block


def test_every_reason_and_json_key_is_documented(report):
    found = report([ask(system=[text(RULES + mood, MARK)]) for mood in ("calm", "rough")])
    page = "".join((DOCS / name).read_text(encoding="utf-8") for name in ("replay.md", "log-formats.md"))
    assert all(f"{limit:,}" in page for limit in (limits.ROW_CHARACTERS, limits.YAML_CHARACTERS, limits.NESTING))
    names = [*get_args(Reason), *get_args(Why), *found["requests"][0], *found["causes"][0], *found["summary"]]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_the_guide_shows_real_output(run, tmp_path):
    exports = Path(__file__).parent / "exports"
    shutil.copytree(exports / "harbour", tmp_path, dirs_exist_ok=True)
    out = run((exports / "samples" / "langsmith-faulty.gz").read_bytes())[1]
    assert f"runs.jsonl\n{out}```" in (DOCS / "hit-rate-dropped.md").read_text(encoding="utf-8")


def test_the_five_line_test_passes(monkeypatch):
    asked = []

    def answer(question):
        asked.append(anthropic.Anthropic().messages.create(**ask(question)))

    monkeypatch.setitem(sys.modules, "app", SimpleNamespace(answer=answer))
    names = {}
    exec(python_in("recorder.md"), names)
    names["test_the_prompt_is_cached"]()
    assert len(asked) == 2


def test_the_logging_recipe_gives_a_log_that_replays():
    history, log = [], io.StringIO()
    with Recorder():
        names = {"time": time, "json": json, "log": log, "client": anthropic.Anthropic()}
        for question in "ABC":
            history.append(user(question))
            names["request"] = ask(messages=history, cache_control=MARK)
            exec(python_in("log-formats.md"), names)
            history.append({"role": "assistant", "content": names["reply"].content})
    assert reasons(*map(json.loads, log.getvalue().splitlines())) == ["first", None, None]

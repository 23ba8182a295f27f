"""The code and the tables in the manual agree with the product."""

import io
import json
import re
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import anthropic
from replay_support import MARK, ask, outcomes, reasons, user

from prefixlint.replay import document
from prefixlint.replay.outcome import Reason
from prefixlint.replay.totals import Totals
from prefixlint.testing import Recorder

DOCS = Path(__file__).parents[2] / "docs"


def python_in(page):
    (block,) = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    return block


def test_every_reason_and_json_key_is_documented():
    report = json.loads("".join(document.pieces(outcomes(ask()), Totals())))
    page = (DOCS / "replay.md").read_text(encoding="utf-8")
    names = [*get_args(Reason), *report["requests"][0], *report["summary"]]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_the_five_line_test_passes(monkeypatch):
    asked = []

    def answer(question):
        asked.append(anthropic.Anthropic().messages.create(**ask(question)))

    monkeypatch.setitem(sys.modules, "app", SimpleNamespace(answer=answer))
    names = {}
    exec(python_in("replay.md"), names)
    names["test_the_prompt_is_cached"]()
    assert len(asked) == 2


def test_the_logging_recipe_gives_a_log_that_replays():
    history, log = [], io.StringIO()
    with Recorder():
        names = {"time": time, "json": json, "log": log, "client": anthropic.Anthropic()}
        for question in "ABC":
            history.append(user(question))
            names["request"] = ask(messages=history, cache_control=MARK)
            exec(python_in("hit-rate-dropped.md"), names)
            history.append({"role": "assistant", "content": names["reply"].content})
    assert reasons(*map(json.loads, log.getvalue().splitlines())) == ["first", None, None]

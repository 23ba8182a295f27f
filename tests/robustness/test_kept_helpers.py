"""A helper's verdict rests on other files, and a kept result must follow an edit to them."""

import prefixlint

MARKS = """
from turns import tidy

class Agent:
    def prepare(self):
        tidy(self.messages)
        self.messages[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
"""
TIDIES = """
def tidy(messages):
    for turn in messages:
        turn["content"][-1].pop("KEY", None)
"""
COUNTS = """
def kept(usage):
    return usage.input_tokens, usage.output_tokens, usage.cache_read_input_tokens
"""


def rules_after_each(folder, name, texts):
    (folder / "pyproject.toml").touch()
    found = []
    for text in texts:
        (folder / name).write_text(text)
        found.append([finding.rule for finding in prefixlint.check(cwd=folder).findings])
    return found


def test_another_file_starts_and_stops_clearing_markers(tmp_path):
    (tmp_path / "agent.py").write_text(MARKS)
    texts = [TIDIES.replace("KEY", key) for key in ("draft", "cache_control", "note")]
    assert rules_after_each(tmp_path, "turns.py", texts) == [["too-many-breakpoints"], [], ["too-many-breakpoints"]]


def test_another_file_turns_caching_on_and_off(tmp_path):
    (tmp_path / "usage.py").write_text(COUNTS)
    texts = ["OPTIONS = {}", 'OPTIONS = {"cache_control": {"type": "ephemeral"}}', "OPTIONS = None"]
    assert rules_after_each(tmp_path, "options.py", texts) == [[], ["usage-ignores-cache"], []]

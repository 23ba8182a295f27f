"""A finding's cost is held to the model of the cache: it is what the mended program saves on a later request."""

import json
from types import SimpleNamespace

import pytest

import prefixlint
from prefixlint.knowledge.models import Models
from prefixlint.replay.logs import read_log
from prefixlint.replay.run import replay

HEAD = """\
import uuid
from pathlib import Path

RULES = Path("rules.md").read_text()
TERMS = Path("terms.md").read_text()
MARK = {"type": "ephemeral"}
HOUR = {"type": "ephemeral", "ttl": "1h"}

def ask(client, question):
    case = f"Case {uuid.uuid4()}. "
"""


def claude(*blocks, extra="", asked="question"):
    system = ", ".join(f'{{"type": "text", "text": {block}}}' for block in blocks)
    return (
        f'{HEAD}    return client.messages.create(model="claude-opus-5", max_tokens=64, system=[{system}], {extra}'
        f'messages=[{{"role": "user", "content": {asked}}}])\n'
    )


def gpt(system, asked="question"):
    messages = f'[{{"role": "system", "content": {system}}}, {{"role": "user", "content": {asked}}}]'
    return f'{HEAD}    return client.chat.completions.create(model="gpt-4o", messages={messages})\n'


MARKED, FOR_AN_HOUR = ', "cache_control": MARK', ', "cache_control": HOUR'
PROGRAMS = {
    "ahead of the only marker": (claude("case + RULES" + MARKED), claude("RULES" + MARKED, "case")),
    "at the end of the marked block": (claude("RULES + case" + MARKED), claude("RULES" + MARKED, "case")),
    "between two markers": (
        claude("RULES" + MARKED, "case + TERMS" + MARKED),
        claude("RULES" + MARKED, "TERMS" + MARKED, "case"),
    ),
    "written for an hour": (claude("case + RULES" + FOR_AN_HOUR), claude("RULES" + FOR_AN_HOUR, "case")),
    "a marker on the question": (claude("RULES", extra="cache_control=MARK, "), claude("RULES" + MARKED)),
    "tokens matched, at the start": (gpt("case + RULES"), gpt("RULES", "case + question")),
    "tokens matched, in the middle": (gpt("RULES + case + TERMS"), gpt("RULES + TERMS", "case + question")),
    "tokens matched, behind too little": (gpt("'Be kind. ' * 9 + case + RULES"), gpt("RULES", "case + question")),
}


def second_request(source):
    """Return the tokens that the second of two requests reads, and the dollars that a thousand of it cost."""
    bodies, names = [], {}
    sender = SimpleNamespace(create=lambda **body: bodies.append(body))
    exec(source, names)
    for question in "Where is my order?", "Can I return it?":
        names["ask"](SimpleNamespace(messages=sender, chat=SimpleNamespace(completions=sender)), question)
    lines = [json.dumps({"time": 10 * index, "request": body}).encode() for index, body in enumerate(bodies)]
    _, outcome = replay(read_log(lines), Models())
    tokens, model = outcome.predicted, outcome.model
    written = sum(count * model.writes[lifetime] for lifetime, count in tokens.lifetimes.items())
    plain = tokens.total - tokens.read - sum(tokens.lifetimes.values())
    return tokens.read, (tokens.read * model.read + written + plain) * model.price / 1000


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_estimate_is_what_mending_saves(name, tmp_path, monkeypatch):
    faulty, mended = PROGRAMS[name]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.md").write_text("Answer from the handbook and cite the section.\n" * 600)
    (tmp_path / "terms.md").write_text("Refunds are paid within thirty days.\n" * 400)
    [finding] = prefixlint.check("app.py", buffers={"app.py": faulty}, cache=False).findings
    assert not prefixlint.check("app.py", buffers={"app.py": mended}, cache=False).findings

    (read_before, paid_before), (read_after, paid_after) = second_request(faulty), second_request(mended)
    assert finding.tokens_lost == pytest.approx(read_after - read_before, rel=0.05)
    assert finding.dollars_per_thousand == pytest.approx(paid_before - paid_after, rel=0.05)

"""What one pass over a file notes."""

import ast

import pytest

from prefixlint.index.facts import Use, facts_of
from prefixlint.knowledge.tables import Tables
from prefixlint.requests.cues import Cues


def facts(text):
    return facts_of(ast.parse(text), text, Cues(Tables({}).shapes))


@pytest.mark.parametrize(
    ("text", "use", "name", "lines"),
    [
        ("def f(): pass\nclass A:\n  def f(self): pass", Use.FUNCTION, "f", [1]),
        ("def f(): pass\nclass A:\n  def f(self): pass", Use.METHOD, "f", [3]),
        ("from m import Base as B\nclass A(B[int]): pass", Use.BASE, "Base", [2]),
        ("from m import send as post\n\npost(1)", Use.CALL, "send", [3]),
        ("@app.route('/')\ndef f(): pass", Use.CALL, "route", [1, 2]),
        ("# send(1)\ntext = 'send(1)'", Use.CALL, "send", []),
        ("def f(self, a):\n  self.notes.append(1)\n  a.notes = 2", Use.OWN_STORE, "notes", [2]),
        ("def f(self, a):\n  self.notes.append(1)\n  a.notes = 2", Use.STORE, "notes", [3]),
        ("SEEN = {}\ndef f(mine):\n  SEEN[1] = mine[1] = 2", Use.STORE, "SEEN", [1, 3]),
        ("SEEN = {}\ndef f(mine):\n  SEEN[1] = mine[1] = 2", Use.STORE, "mine", []),
        ("f(a, text=b)\nf(1, text='x')", Use.GIVEN, "text", [1]),
        ("def step(state):\n  return {'notes': 1}", Use.ENTRY, "notes", [2]),
    ],
)
def test_uses(text, use, name, lines):
    assert facts(text).lines(use, name) == lines


@pytest.mark.parametrize(
    ("text", "is_a_site"),
    [
        ("client.messages.create(messages=turns)", True),
        ("x = {'role': 'system', 'content': text}", True),
        ("ask_account_bot(system_prompt=text)", True),
        ("log_event(system_prompt=text)", False),
        ("x = {'role': 'user', 'content': text}", False),
        ("system_prompt = text", False),
        ("note = \"{'role': 'system'}\"", False),
    ],
)
def test_sites(text, is_a_site):
    assert bool(facts(text).sites) == is_a_site

"""From an expression to a value, and what that costs."""

import pytest

from prefixlint.evaluation.evaluator import Evaluator
from prefixlint.values.kinds import Choice, Text, Unknown, Varying
from prefixlint.values.meter import Exhausted, Meter
from prefixlint.values.truth import alternatives, constant
from stages.support import linked, shown


def evaluated(app, steps=50_000):
    index, meter = linked(app), Meter(steps)
    scope, node, time = shown(index)
    with meter.running():
        return Evaluator(index).open_frame(scope).at(time).value(node), steps - meter.left


@pytest.mark.parametrize(
    "app",
    [
        "show('{} {b}'.format('a', b='b'))",
        "def g(x, y='b'): return f'{x} {y}'\nshow(g('a'))",
        "class A:\n  def __init__(self, x): self.x = x\nshow(A('a b').x)",
        "def g(on):\n  if on: return 'c'\n  return 'a b'\nshow(g(False))",
        "p = ['a']\np.append('b')\nshow(' '.join(p))",
        "show((lambda x: x + ' b')('a'))",
    ],
)
def test_constants_are_worked_out(app):
    assert constant(evaluated(app)[0]) == "a b"


def test_text_keeps_its_parts():
    value, _ = evaluated("import time\ndef f(x): show(f'{x}{time.time()}')")
    assert isinstance(value, Text)
    assert [type(part) for part in value.parts] == [Unknown, Varying]


def test_an_open_test_gives_a_choice():
    value, _ = evaluated("def f(x): show('a' if x else 'b')")
    assert isinstance(value, Choice)
    assert [constant(arm) for arm in alternatives(value)] == ["a", "b"]


@pytest.mark.parametrize(
    "branch", ["if x.a#: kw = {**kw, 'k#': 1}", "kw = {**kw, 'k#': 1} if x.a# else {**kw, 'j#': 2}"]
)
def test_twice_the_branches_cost_far_less_than_their_product(branch):
    def cost(count):
        body = "".join(f"  {branch.replace('#', str(n))}\n" for n in range(count))
        return evaluated(f"def f(x):\n  kw = {{'a': 1}}\n{body}  show(kw['a'])")[1]

    assert cost(40) < 5 * cost(20)


def test_work_stops_when_the_meter_runs_out():
    with pytest.raises(Exhausted):
        evaluated("p = [0]\n" + "p = p + p\n" * 40 + "show(p)", steps=150)

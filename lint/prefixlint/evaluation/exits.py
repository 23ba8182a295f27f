"""Combining what holds at each way out of a function, or of one pass of a loop."""

from collections.abc import Callable, Sequence

from prefixlint.evaluation.frame import Frame
from prefixlint.flow.graph import Exit, Guard
from prefixlint.values.combine import merge
from prefixlint.values.kinds import CIRCULAR, Derived, Lazy, Test, Value
from prefixlint.values.truth import outcome


def all_hold(frame: Frame, guards: Sequence[Guard]) -> Test | None:
    """Return one test for a run of guards, named after the innermost that has a condition."""
    tests = [frame.test(guard) for guard in guards]
    known = [test for test in tests if test]
    if not known or len(tests) == 1:
        return known[0] if known else None
    last = next((test for test in reversed(known) if test.text), known[-1])
    text = " and ".join(test.text if test.holds else f"not {test.text}" for test in known if test.text)
    together = Lazy(lambda: Derived("and", tuple([test.value.get() for test in known if outcome(test) is None])))
    return Test(together, last.span, text, is_handler=any(test.is_handler for test in known), parts=tuple(tests))


def across(frame: Frame, exits: Sequence[Exit], value_at: Callable[[Exit], Value], prune: bool = False) -> Value:
    """Return the value at whichever exit is taken. With `prune`, dead exits are found first and never evaluated."""
    live: list[tuple[Test | None, Exit]] = []
    for way in exits:
        if way.kind == "raise":
            continue
        test = all_hold(frame, way.guards)
        taken = outcome(test) if prune else None
        if taken is not False:
            live.append((test, way))
        if taken:
            break
    result: Value = CIRCULAR
    for test, way in reversed(live):
        value = value_at(way)
        result = value if result is CIRCULAR else merge(test, value, result)
    return result


def final_value(frame: Frame, name: str) -> Value:
    """Return what a variable holds when the function returns."""

    def value_at(way: Exit) -> Value:
        return frame.machine.variable(name, frame.at(way.time))

    return frame.once(("final", name), lambda: across(frame, frame.flow.exits, value_at))

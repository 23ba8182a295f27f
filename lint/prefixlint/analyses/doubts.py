"""When a value that varies is not shown to change the prompt. Such a finding is a hint at most."""

from __future__ import annotations

import ast

from prefixlint.analyses.influence import Influence
from prefixlint.knowledge.vocabulary import says
from prefixlint.layouts.contents import GIVEN_UP
from prefixlint.layouts.layout import Layout
from prefixlint.layouts.leaves import CHOOSES, IF_SYSTEM, Leaf
from prefixlint.requests.shapes import MESSAGES, TOOL
from prefixlint.source.nodes import walk
from prefixlint.values.kinds import Choice, Unknown, Varying
from prefixlint.values.lists import EACH
from prefixlint.values.trail import Pace, Trail
from prefixlint.values.truth import alternatives

WEIGHS = frozenset({"%", "Lt", "LtE", "Gt", "GtE", "between"})
_READS_A_VALUE = WEIGHS | {"Eq", "NotEq", "In", "NotIn"}
_CALLS_TO_A_TEST = 1
_CALLS_NEARBY = 2
_CALLS_IN_ALL = 3
_HANDOVERS = {"random": 1, "clock": 3}  # a time is often read and formatted by helpers of its own


def is_unproven(layout: Layout, found: Influence) -> bool:
    if isinstance(carried := found.leaf.value, Choice) and all(isinstance(a, Unknown) for a in alternatives(carried)):
        return True  # a loop puts one unknown in another's place, as it does on a handoff to another agent
    return _may_not_choose(layout, found) if found.leaf.fork else _may_not_be_printed_anew(layout, found)


def calls_in(trail: Trail) -> int:
    """Return how many times a value goes into or out of a function."""
    return sum(step.note.startswith(("returned by", "passed to")) for step in trail)


def way_to_its_test(leaf: Leaf) -> Trail:
    return leaf.trail[: max((i for i, step in enumerate(leaf.trail) if step.note == CHOOSES), default=len(leaf.trail))]


def _may_not_choose(layout: Layout, found: Influence) -> bool:
    """Most tests that a varying value has a say in come out the same way each time, so one must be seen close up."""
    leaf, way = found.leaf, way_to_its_test(found.leaf)
    tests = {step.span for step in leaf.trail if step.note == CHOOSES}
    is_a_hook = layout.shape.agent or layout.shape.each_turn or bool(layout.context.hooks)
    most_calls = _CALLS_IN_ALL if is_a_hook else _CALLS_TO_A_TEST  # the framework's own call is among them
    if len(tests) > 1 or calls_in(way) > most_calls or "isinstance" in leaf.operations:
        return True
    if found.kind in ("random", "counter"):
        return "is" in leaf.operations or (layout.is_a_piece and not layout.tier("tools"))
    if calls_in(leaf.trail) > _CALLS_IN_ALL or len(layout.context.callers) > 1 or _has_an_unseen_arm(layout, leaf):
        return True
    if found.kind == "clock":  # there is always a time, so it matters only if the test asks which
        return leaf.operations.isdisjoint(_READS_A_VALUE) or any(step.kind in ("text", "list") for step in way)
    if found.kind == "state":
        # An attribute that is only set, or asked whether it holds something, soon stays as it is.
        is_a_latch = isinstance(leaf.value, Varying) and leaf.operations.isdisjoint(WEIGHS) and not is_a_hook
        is_unnamed = not found.text and (layout.is_partial or bool(layout.context.callers))
        return layout.is_a_piece or is_a_latch or is_unnamed
    value = leaf.value
    if isinstance(value, Unknown) and found.kind in ("argument", "identity"):
        is_handed_on = value.hint.startswith("list") and leaf.operations.isdisjoint(_READS_A_VALUE)
        return is_handed_on or value.kind == "call" or layout.is_a_piece
    return layout.is_a_piece  # only a request that is seen tells a turn's arguments from a library's settings


def _has_an_unseen_arm(layout: Layout, leaf: Leaf) -> bool:
    """What was given up on may well say the same as the other arm."""
    arms = leaf.fork.arms if leaf.fork else ()
    return any(GIVEN_UP in layout.contents.ingredients(arm) for arm in arms)


def _may_not_be_printed_anew(layout: Layout, found: Influence) -> bool:
    value = found.leaf.value
    if IF_SYSTEM in found.leaf.operations and found.kind in ("question", "state"):
        return True
    if found.kind in ("history", "order", "state") and layout.is_a_piece and _is_made_by_compaction(layout):
        return True
    if found.kind == "state":
        is_a_notice = layout.shape is MESSAGES and not layout.tier("messages")  # it may be appended to the history
        # A history holds its own system message, which may be read back and put in again.
        is_read_back = says(found.text, "histories") or says(found.text, "prompts")
        return is_a_notice or (layout.is_a_piece and (not found.text or is_read_back or layout.shape is TOOL))
    if found.kind == "history" and layout.is_a_piece and isinstance(value, Unknown) and value.kind == "parameter":
        return not says(value.label, "turn-lists")  # any list that messages are made from passes for the history
    if found.kind == "history" and isinstance(value, Unknown) and value.kind == "call" and EACH in value.path[1:]:
        return not says(str(value.path[value.path.index(EACH) - 1]), "turn-lists")  # the newest of some other list
    is_far = calls_in(found.trail) > _CALLS_IN_ALL and (layout.is_partial or not found.leaf.is_placed)
    if found.kind == "counter":
        return calls_in(found.trail) > _CALLS_NEARBY  # it more often numbers jobs than turns
    if found.kind == "question":
        is_a_setting = any(step.cap < Pace.REQUEST for step in found.trail) and layout.is_a_piece
        return is_a_setting or calls_in(found.trail) > _CALLS_IN_ALL
    if found.kind == "lookup":
        return is_far  # handed on through many functions, the question is taken to be in all that they are given
    if found.kind == "clock":
        return is_far and is_made_as_data(layout, found)
    if found.kind == "random" and says(found.text.partition("(")[0], "lots"):
        # Lots are drawn for a name or a persona, which is then kept; how long is seen only close up.
        is_kept = any(step.cap < Pace.REQUEST for step in found.trail) or calls_in(found.trail) > 0
        return is_kept and (layout.is_a_piece or len(layout.context.callers) > 1 or not found.leaf.is_placed)
    # Which of its variables a template prints is not known if its text is not.
    is_offered = found.kind == "identity" or (
        found.kind in ("random", "order") and calls_in(found.trail) > 1 and found.trail[0].kind != "text"
    )
    return is_offered and "template" in found.leaf.operations


def _is_made_by_compaction(layout: Layout) -> bool:
    """A summary is written once, and then stands in the history as it is."""
    return says(layout.context.levels[0].occurrence.scope.name, "compactors")


def is_made_as_data(layout: Layout, found: Influence) -> bool:
    """Say whether a time or a random value was made to name or stamp something, and not for the model to read.

    One that is for the model is soon put into a sentence.
    """
    trail = found.trail
    entry = next((index for index, step in enumerate(trail) if step.kind == "text"), len(trail))
    if found.leaf.fork or calls_in(trail[:entry]) > _HANDOVERS[found.kind]:
        return not found.leaf.fork
    place = layout.context.statement_at(trail[entry].span) if entry < len(trail) else None
    joins = (
        (node for node in walk(place[1].node) if isinstance(node, (ast.JoinedStr, ast.BinOp, ast.Call)))
        if place
        else ()
    )
    nodes = next((walk(node) for node in joins if place and place[0].module.span(node).contains(trail[entry].span)), [])
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    is_a_name = bool(texts) and not any(" " in text or "%" in text for text in texts)
    return is_a_name and calls_in(trail) > _HANDOVERS[found.kind] - 1

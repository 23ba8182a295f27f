"""What LangGraph's `add_messages` makes of the messages that a step returns."""

from __future__ import annotations

import ast

from prefixlint.evaluation.frame import ProgramPoint
from prefixlint.evaluation.functions import result_of
from prefixlint.flow.occurrences import occurrences_on
from prefixlint.index.facts import Use
from prefixlint.index.symbols import Symbols
from prefixlint.requests.messages import type_name
from prefixlint.source.module import Scope, last_name
from prefixlint.span import Span
from prefixlint.values.access import field, part
from prefixlint.values.combine import each, items_of
from prefixlint.values.kinds import (
    EMPTY_LIST,
    Choice,
    Const,
    Cut,
    Edit,
    External,
    Lazy,
    Record,
    Seq,
    Spread,
    Unknown,
    Value,
    View,
)
from prefixlint.values.lists import EACH, members
from prefixlint.values.truth import string


def conversation(span: Span) -> Unknown:
    return Unknown("field", span, "the conversation")


def windowed(history: Value, cut: Cut) -> Seq:
    return Seq((View(Seq(items_of(history)), cut=cut),))


def edited(history: Value, cut: Cut) -> Seq:
    """Return a history whose turns are changed once the cut counts them among the older ones."""
    content = Lazy(Unknown("fixed", cut.span, cut.text))
    edit = Edit((Const(EACH), Const("content")), content, cut.span, passes=(View(EMPTY_LIST, cut=cut),))
    first, *rest = items_of(history) or (Spread(conversation(cut.span)),)
    if isinstance(first, Spread) and isinstance(first.value, Unknown):
        return Seq((Spread(first.value.changed(edits=(*first.value.edits, edit))), *rest))
    return Seq((Spread(conversation(cut.span).changed(edits=(edit,))), first, *rest))


def updated_history(history: Value, result: Value, is_doubtful: bool = False) -> Value:
    """Return the history after a step has returned an update of the state, bare or in a `Command`."""

    def after(update: Value) -> Value:
        if isinstance(update, Record) and "update" in update.fields and update.type != "dict":
            return each(field(update, "update"), after)
        if not isinstance(update, Record):
            return history
        return each(field(update, "messages"), lambda new: _merged(history, new, is_doubtful))

    return each(result, after)


def _removed_id(message: Value) -> Value | None:
    if not isinstance(message, Record) or not type_name(message).endswith("RemoveMessage"):
        return None
    return part(message, Const("id" if "id" in message.fields else 0))


def _removes_all(message: Value) -> bool:
    wanted = _removed_id(message)
    return string(wanted) == "__remove_all__" or (
        isinstance(wanted, External) and wanted.name.endswith(".REMOVE_ALL_MESSAGES")
    )


def _merged(history: Value, new: Value, is_doubtful: bool) -> Value:
    items = items_of(new) if isinstance(new, Seq) else (new,)
    for index, item in enumerate(items):
        if _removes_all(item):
            rest = items[index + 1 :]
            return Seq(tuple([_doubted(inner) for inner in rest]) if is_doubtful else rest)
        if isinstance(item, Spread) and isinstance(item.value, Choice):
            history = each(item.value, lambda arm, old=history: _merged(old, arm, is_doubtful))  # type: ignore[misc]
        elif cut := _removal(item):
            history = windowed(history, cut._replace(is_doubtful=is_doubtful))
        elif isinstance(item, View) and item.cut and item.cut.keeps == "older" and not is_doubtful:
            # A message with an old one's id takes its place.
            is_replaced = any(isinstance(new, Record) and "id" in new.fields for new in members((item,)))
            history = edited(history, item.cut) if is_replaced else history
    return history


def _doubted(item: Value) -> Value:
    return item.changed(cut=item.cut._replace(is_doubtful=True)) if isinstance(item, View) and item.cut else item


def _removal(item: Value) -> Cut | None:
    """Say what is left of a history when this item of an update removes messages by their position."""
    if isinstance(item, View) and item.cut and any(map(_removed_id, members((item,)))):
        if item.cut.keeps == "older":
            return item.cut._replace(keeps="newest")
        return item.cut._replace(keeps="dropped") if item.cut.keeps == "oldest" else None
    wanted = _removed_id(item)
    if isinstance(item, Record) and isinstance(wanted, Unknown) and wanted.path[-2:-1] in ((0,), (1,)):
        return Cut("dropped", item.at, "RemoveMessage(...)", 1)
    return None


def history_after(at: ProgramPoint, span: Span) -> Value:
    """Return the history that the next request gets, once the step at this place has run."""
    frame = at.frame
    if frame.scope.parent is None:
        return conversation(span)
    return updated_history(conversation(span), result_of(frame), _is_routed_to(frame.machine.symbols, frame.scope))


def _is_routed_to(symbols: Symbols, step: Scope) -> bool:
    """Say whether a graph's node is reached only when a router says so, which may be rarely."""

    def calls(name: str) -> list[ast.Call]:
        found = (
            occurrence.node
            for module, lines in symbols.uses(Use.CALL, name, step.module.path)
            for occurrence in occurrences_on(module, lines)
        )
        return [node for node in found if isinstance(node, ast.Call) and last_name(node) == name and node.args]

    def word(node: ast.expr) -> str:
        return str(node.value) if isinstance(node, ast.Constant) else last_name(node)

    names = {word(call.args[0]) for call in calls("add_node") if last_name(call.args[-1]) == step.name}
    return bool(names) and not any(
        word(call.args[-1]) in names for call in (*calls("add_edge"), *calls("set_entry_point"))
    )

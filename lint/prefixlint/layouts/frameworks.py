"""The tools and system text of a request, with what a framework calls, fills in and marks on the user's behalf."""

from __future__ import annotations

import ast
from functools import partial

from prefixlint.evaluation.arguments import arguments_of
from prefixlint.evaluation.frame import Machine
from prefixlint.evaluation.functions import Bound
from prefixlint.evaluation.library.clocks import with_format
from prefixlint.evaluation.library.formats import Filler, braces, missing
from prefixlint.flow.occurrences import occurrences_on, statements_on
from prefixlint.index.facts import Use
from prefixlint.knowledge.entries import Entry
from prefixlint.knowledge.requests import Shape
from prefixlint.layouts.blocks import Flattener
from prefixlint.layouts.context import Context
from prefixlint.layouts.parts import Around, Marker
from prefixlint.limits import LIMITS
from prefixlint.requests.paths import holds, is_given, value_at
from prefixlint.source.module import last_name
from prefixlint.span import Span
from prefixlint.values.combine import concat, items_of, merge
from prefixlint.values.kinds import (
    EMPTY_LIST,
    PAST_LIMIT,
    Arguments,
    Const,
    Function,
    Lazy,
    Record,
    Seq,
    Test,
    Text,
    Unknown,
    Value,
    Varying,
)
from prefixlint.values.lists import in_stable_order
from prefixlint.values.mappings import as_record
from prefixlint.values.meter import within
from prefixlint.values.trail import Pace, Step
from prefixlint.values.truth import string, truth


def add_framework_parts(
    flattener: Flattener, shape: Shape, arguments: Record, machine: Machine, context: Context
) -> None:
    span = flattener.span
    for path in shape.tools:
        tools = within(LIMITS.section_steps, partial(value_at, arguments, path), PAST_LIMIT)
        if shape.offered_if:
            tools = _offered(arguments, shape.offered_if[0], machine)
        elif shape.agent:
            tools = _called(tools, machine, span)
        is_sorted = any(holds(arguments, switch) for switch in shape.sorts_tools)
        flattener.add_tools(Seq(in_stable_order(items_of(tools))) if is_sorted else tools)
    _mark_last(flattener, arguments, shape.marks_tools)
    for option in shape.options:
        if holds(arguments, option["when"]) and not is_given(value_at(arguments, option.get("unless", "-"))):
            flattener.add_system(_written_by(option, arguments))
    late: list[Value] = []
    taken: list[str] = []
    for path in shape.system:
        value = value_at(arguments, path)
        is_moved = shape.moves_to_tail[:1] == (path,) and is_given(value_at(arguments, shape.moves_to_tail[1]))
        if is_moved or not is_given(value) or any(other.startswith(path + ".") for other in taken):
            continue
        taken.append(path)
        if not shape.agent and not shape.each_turn:
            flattener.add_system(value)
            continue
        for item in (
            value.items if isinstance(value, Seq) and any(isinstance(i, Function) for i in value.items) else (value,)
        ):
            if isinstance(item, Function):
                called = _called(item, machine, span)
                late.append(called) if shape.callables_follow_marker else flattener.add_system(called)
            else:
                if shape.agent and not shape.filled_by:
                    item = item.via(Step(span, "", "quiet", Pace.CONVERSATION))
                flattener.add_system(_filled(item, shape, machine, context, span) if shape.placeholders else item)
    _mark_last(flattener, arguments, shape.marks_system)
    for value in late:
        flattener.add_system(value)


def _called(value: Value, machine: Machine, span: Span) -> Value:
    """Return what a callable gives when the framework calls it for a turn."""
    if not isinstance(value, Function) or not isinstance(value.target, Bound):
        return value
    scope = value.target.scope
    parameters = scope.positional[value.target.receiver is not None :]
    given = tuple([Lazy(Unknown("argument", scope.module.span(arg), arg.arg, owner=scope.span)) for arg in parameters])
    caps = tuple(step for step in value.trail if step.kind == "format")
    return machine.call(value.original, Arguments(given, at=span)).via(*caps)


def _offered(arguments: Record, switch: str, machine: Machine) -> Value:
    """Return one tool, which the framework offers on the turns when a callable says so."""
    span, tool = arguments.key_spans.get(switch, arguments.at), Seq((Unknown("fixed", arguments.at, "the tool"),))
    is_on = value_at(arguments, switch)
    if not isinstance(is_on, Function):
        return tool
    return merge(Test(Lazy(lambda: _called(is_on, machine, span)), span, switch), tool, EMPTY_LIST)


def _written_by(option: Entry, arguments: Record) -> Value:
    name = option["when"].partition("=")[0]
    span = arguments.key_spans.get(name, arguments.at)
    made = Varying(option["kind"], Pace.REQUEST, span, option.get("text", name), "option")
    layout = value_at(arguments, option.get("format", "-"))
    if is_given(layout) or "default-format" in option:
        shown = with_format(made, layout if is_given(layout) else Const(option["default-format"]), span)
        return concat([shown.changed(form="option") if isinstance(shown, Varying) else shown])
    return made


def _filled(text: Value, shape: Shape, machine: Machine, context: Context, span: Span) -> Value:
    """Fill the `{name}` placeholders from the inputs that a run in the same file is given."""
    texts = (string(part) or "" for part in (text.parts if isinstance(text, Text) else (text,)))
    names = [hole.key for part in texts for hole in braces(part) if isinstance(hole.key, str) and hole.key]
    values = Record({name: Lazy(missing(name, span)) for name in names}, span)
    module, symbols = context.levels[0].frame.module, machine.symbols
    lines = sorted(line for name in shape.filled_by if names for line in symbols.lines(Use.CALL, name, module.path))
    for scope, statement, node in occurrences_on(module, lines):
        if isinstance(node, ast.Call) and last_name(node) in shape.filled_by:
            inputs = arguments_of(node, machine.open_frame(scope).at(statement.time)).get(0, "inputs")
            given = as_record(inputs, span) if inputs else values
            values = values.changed(fields={**values.fields, **given.fields}, key_spans=given.key_spans)
    lines = sorted(line for name in names if shape.filled_from for line in symbols.lines(Use.ENTRY, name, module.path))
    for scope, statement in statements_on(module, lines):
        match statement.node:
            case ast.Assign(targets=[ast.Subscript(value=holder, slice=ast.Constant(value=str(name)))], value=stored):
                if last_name(holder) in shape.filled_from:
                    lazy = machine.open_frame(scope).at(statement.time).lazy(stored)
                    values = values.changed(fields={**values.fields, name: lazy})
    return Filler(machine, braces, values, span).fill(text, None) if names else text


def _mark_last(flattener: Flattener, arguments: Record, switches: tuple[str, ...]) -> None:
    if flattener.blocks:
        flattener.blocks[-1].markers += switched_on(arguments, switches, Around())


def switched_on(arguments: Record, switches: tuple[str, ...], around: Around) -> list[Marker]:
    for path in switches:
        value = value_at(arguments, path)
        if truth(value) is not False:
            span = arguments.key_spans.get(path.partition(".")[0], arguments.at)
            return [Marker("option", "cache_control", value, span, around, is_sure=truth(value) is True)]
    return []

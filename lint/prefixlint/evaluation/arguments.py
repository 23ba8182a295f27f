"""The arguments of a call, each evaluated only if it is read."""

import ast
from collections.abc import Hashable

from prefixlint.evaluation.frame import ProgramPoint
from prefixlint.span import Span
from prefixlint.values.combine import items_of
from prefixlint.values.kinds import Arguments, Lazy, Value
from prefixlint.values.lists import is_plain
from prefixlint.values.mappings import as_record


def arguments_of(call: ast.Call, at: ProgramPoint) -> Arguments:
    known = None if at.bindings else at.frame.calls.get(call)
    if known is not None:
        return known
    positional: list[Lazy] = []
    keywords: dict[str, Lazy] = {}
    spans: dict[Hashable, Span] = {}
    rest: list[Value] = []
    for node in call.args:
        if not isinstance(node, ast.Starred):
            spans[len(positional)] = at.span(node)
            positional.append(at.lazy(node))
        elif is_plain(items := items_of(value := at.value(node.value))):
            positional.extend(map(Lazy, items))
        else:
            rest.append(value)
            break
    for keyword in call.keywords:
        if keyword.arg:
            spans[keyword.arg] = at.span(keyword)
            keywords[keyword.arg] = at.lazy(keyword.value)
        else:
            record = as_record(at.value(keyword.value), at.span(keyword))
            keywords = {**{key: lazy for key, lazy in record.fields.items() if isinstance(key, str)}, **keywords}
            spans = {**record.key_spans, **spans}
            rest += [record.base] if record.base else []
    is_unpacked = not all(keyword.arg for keyword in call.keywords)
    span, text = at.span(call), at.snippet(call)
    arguments = Arguments(
        tuple(positional), keywords, span, text, tuple(rest), spans, at.frame, at.time, is_unpacked, call
    )
    if not at.bindings:
        at.frame.calls[call] = arguments
    return arguments

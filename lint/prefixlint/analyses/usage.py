"""What the code does with a reply's token counts."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from prefixlint.evaluation.iteration import inside
from prefixlint.flow.occurrences import Occurrence, occurrences_on
from prefixlint.layouts.layout import Layout
from prefixlint.layouts.leaves import Leaf, Walk
from prefixlint.layouts.survey import Survey
from prefixlint.limits import LIMITS
from prefixlint.requests.cues import CACHE_READS
from prefixlint.source.module import Module, last_name
from prefixlint.span import Span
from prefixlint.values.kinds import Unknown
from prefixlint.values.meter import Exhausted

# Anthropic's name for each count, then Bedrock's.
_COUNTS = {
    "input": ("input_tokens", "inputTokens"),
    "output": ("output_tokens", "outputTokens"),
    "read": ("cache_read_input_tokens", "cacheReadInputTokens"),
    "write": ("cache_creation_input_tokens", "cacheWriteInputTokens"),
}
_COUNT_NAMED = {name: count for count, names in _COUNTS.items() for name in names}
_READS = re.compile("|".join(CACHE_READS))
_WRITES = re.compile(r"(?i)cache_?(?:creation|write)")
_ARITHMETIC = re.compile(r"(?i)tokens?\b[^\n]*[+<>/]|[+<>][^\n]*tokens?\b|(?:total|context)\w*[^\n]*[+=]")
_MEANS_THE_WHOLE = re.compile(r"(?i)total|context|size|used|length|window")
_IS_ABOUT_RATES = re.compile(r"(?i)rate|tpm|per_min|throttl|uncached|bill|cost|price")


class Tally(NamedTuple):
    """A use of Anthropic's or Bedrock's `input_tokens`, in code that has caching on."""

    use: Literal["sum", "limit", "record"]
    span: Span
    text: str
    counts: frozenset[str]
    """Which of input, output, read and write it takes in."""
    source: Leaf | None = None
    request: Span | None = None


def tallies(survey: Survey, module: Module, layouts: Sequence[Layout]) -> Iterator[Tally]:
    for name in (*CACHE_READS, *_COUNTS["input"]):
        survey.project.needs_uses(name)
    if not any(name in module.text for name in _COUNTS["input"]):
        return
    reads_cache, has_messages = bool(_READS.search(module.text)), "messages" in module.text
    if reads_cache:
        survey.project.needs_whole(module.path)
    requests = {layout.span: layout for layout in layouts if not layout.is_partial}
    if reads_cache and not _WRITES.search(module.text):
        yield from _records(module)
    if reads_cache or any(layout.markers for layout in requests.values()) or not has_messages:
        survey.project.needs_whole(module.path)
        for occurrence in occurrences_matching(module, _ARITHMETIC):
            for node, name in _sums_in(occurrence.node) if not occurrence.ancestors else ():
                survey.meter.left = LIMITS.detail_steps
                with suppress(Exhausted):
                    yield from _tally(survey, occurrence, node, name, requests)


def occurrences_matching(module: Module, pattern: re.Pattern[str]) -> Iterator[Occurrence]:
    return occurrences_on(module, [number for number, line in enumerate(module.lines, 1) if pattern.search(line)])


def _sums_in(node: ast.AST, name: str = "") -> Iterator[tuple[ast.expr, str]]:
    """Yield each whole sum or comparison in a statement, with the name that it is given."""
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.Gt, ast.GtE, ast.Lt, ast.LtE)):
        yield node, name
    elif isinstance(node, ast.BinOp):
        is_share = isinstance(node.op, ast.Div) and _MEANS_THE_WHOLE.search(last_name(node.right))
        yield from [(node, name)] if isinstance(node.op, ast.Add) or is_share else ()
    elif _asks_for_the_total_first(node):
        return
    elif isinstance(node, ast.Dict):
        for key, value in zip(node.keys, node.values, strict=True):
            yield from _sums_in(value, str(getattr(key, "value", "")))
    else:
        target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
        if isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Constant):
            name = str(target.slice.value)
        elif target or isinstance(node, ast.keyword):
            name = last_name(target) if target else getattr(node, "arg", None) or ""
        for child in ast.iter_child_nodes(node):
            yield from () if isinstance(child, (ast.stmt, ast.excepthandler)) else _sums_in(child, name)


def _asks_for_the_total_first(node: ast.AST) -> bool:
    """A sum that only stands in for the provider's own total is hardly ever used."""
    match node:
        case ast.Call(func=ast.Attribute(attr="get"), args=[first, _]) | ast.BoolOp(op=ast.Or(), values=[first, *_]):
            return not isinstance(first, ast.BinOp) and "totalTokens" in ast.unparse(first)
    return False


def _tally(
    survey: Survey, occurrence: Occurrence, node: ast.expr, name: str, requests: dict[Span, Layout]
) -> Iterator[Tally]:
    scope, module = occurrence.scope, occurrence.scope.module
    name = name or (scope.name if isinstance(occurrence.statement.node, ast.Return) else "")
    is_share = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div)
    is_limit = is_share or isinstance(node, ast.Compare)
    if _IS_ABOUT_RATES.search(f"{name} {scope.name} {module.snippet(node)}"):
        return
    if is_limit:
        sides = [getattr(node, "left", node), *getattr(node, "comparators", ())]
        if any(isinstance(side, ast.Constant) and side.value in (0, 1) for side in sides):
            return
    elif not _MEANS_THE_WHOLE.search(name) or re.search(rf"\b{re.escape(name)}\W* \+= [^\n]*cache", scope.text):
        return
    at = inside(occurrence.ancestors, survey.machine.open_frame(scope).at(occurrence.statement.time))
    leaves = Walk(survey.contents, follows_tests=False).over(at.value(node)).leaves
    counted = [(_count_of(leaf, module), leaf) for leaf in leaves]
    source = next((leaf for count, leaf in counted if count == "input"), None)
    if source is None or not isinstance(source.value, Unknown) or source.operations & {"*", "/" * (not is_share)}:
        return
    request = requests.get(source.value.at)
    if request:
        is_split = request.syntax in ("anthropic", "converse") and bool(request.markers)
    else:
        home = module.scope_at(source.value.at.line) if source.value.at.path == module.path else scope
        is_split = bool(_READS.search(home.text)) and "input_tokens_details" not in home.text
    if is_split and not re.search(r"(?i)cache", ast.unparse(node)):
        counts = frozenset(count for count, _ in counted if count)
        use: Literal["sum", "limit"] = "limit" if is_limit else "sum"
        yield Tally(use, module.span(node), module.snippet(node), counts, source, request.span if request else None)


def _count_of(leaf: Leaf, module: Module) -> str | None:
    value = leaf.value
    if isinstance(value, Unknown) and value.kind == "argument" and not value.path:
        # A stream's counts are added up in one long loop, and handed on under the same name.
        fed = re.search(rf"\b{re.escape(value.text)} \+?= \(?\s*[\w.]*usage\.(\w+)", module.text)
        return _COUNT_NAMED.get(fed[1]) if fed else None
    if not isinstance(value, Unknown) or not value.path or "usage_metadata" in value.path:
        return None
    return _COUNT_NAMED.get(str(value.path[-1]))


def _records(module: Module) -> Iterator[Tally]:
    """Yield where counts are kept, in a file that never mentions writes."""
    for occurrence in occurrences_matching(module, _READS):
        node, text = occurrence.node, occurrence.scope.text
        key = node.args[-1:] + node.args[1:2] + node.args[:1] if isinstance(node, ast.Call) else []
        key += [node.slice] if isinstance(node, ast.Subscript) else []
        names = [getattr(node, "attr", ""), *(str(getattr(inner, "value", "")) for inner in key)]
        is_kept = isinstance(occurrence.statement.node, (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return))
        is_printed = any(isinstance(outer, (ast.JoinedStr, ast.Compare)) for outer in occurrence.ancestors)
        has_the_rest = all(re.search(rf"(?<!\w)(?:{'|'.join(_COUNTS[count])})", text) for count in ("input", "output"))
        is_mixed = re.search(r"prompt_tokens_details|input_tokens_details|\.prompt_tokens\b", text)
        if set(names) & set(_COUNTS["read"]) and is_kept and has_the_rest and not is_printed and not is_mixed:
            assert isinstance(node, ast.expr)
            yield Tally("record", module.span(node), module.snippet(node), frozenset({"input", "output", "read"}))
            return

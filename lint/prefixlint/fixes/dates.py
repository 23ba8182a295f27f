"""The fix that cuts a printed clock to its date."""

import ast
import re

from prefixlint.findings import Fix
from prefixlint.fixes.code import Code, Edit, Plan
from prefixlint.fixes.variables import uses_of
from prefixlint.source.module import last_name

_GIVES_A_DATETIME = frozenset({"now", "utcnow", "today", "astimezone"})
_TIME_DIRECTIVE = re.compile(r"%[-_0^#]?[HIklMSfpPrRTXcs+]")
# From the first directive for a date to the last, with a unit such as 日 or a bracket that closes behind it.
_DATE_PART = re.compile(r"(?:.*%[-_0^#]?[aAbBCdDeFGhjmuUVwWxyY])(?:[^\x00-\x7f]|\))?")
_FIELD_OF_A_TIME = re.compile(rf"\{{\w*(?:\.|:[^{{}}]*{_TIME_DIRECTIVE.pattern})")
_PLAIN_LITERAL = re.compile(r"""(?P<quote>["'])(?P<format>[^"'\\]*)(?P=quote)""")
_SPEC = re.compile(r"[\s)]*:(?P<format>[^{}\\]*)\}")


def date_only(fix: Fix, code: Code) -> Plan | None:
    node = code.node_at(fix.spans[0])
    if not isinstance(node, ast.expr):
        return None
    parent = code.parents[node]
    if isinstance(parent, ast.Attribute) and isinstance(call := code.parents[parent], ast.Call):
        node, parent = call, code.parents[call]
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Call(func=ast.Attribute(attr="date" | "time" | "timetz")))):
            return None
        case ast.Call(func=ast.Attribute(attr="strftime") | ast.Name(id="strftime"), args=arguments):
            literals = (_PLAIN_LITERAL.fullmatch(code.text, code.start(each), code.end(each)) for each in arguments)
            return _cut_format(next(filter(None, literals), None))
        case ast.Call(func=ast.Attribute(attr="isoformat") as method) if "#" not in code.source(node):
            return lambda: [Edit(code.end(method) - len(method.attr), code.end(node), "date().isoformat()")]
    if isinstance(parent, ast.FormattedValue) and parent.format_spec:
        return _cut_format(_SPEC.match(code.text, code.end(node)))
    if isinstance(node, ast.Call) and last_name(node) in _GIVES_A_DATETIME and _is_only_printed(node, code):
        return lambda: [Edit(code.end(node), code.end(node), ".date()")]
    return None


def _is_only_printed(clock: ast.expr, code: Code) -> bool:
    """A datetime that is kept may be asked for its hour later."""
    if uses := uses_of(clock, code):
        return all(_prints(code.parents[use], code) for use in uses)
    parent = code.parents[clock]
    is_handed_on = isinstance(parent, ast.Call | ast.keyword | ast.Tuple | ast.Dict)
    return _prints(parent, code) or (is_handed_on and not _asks_for_the_time(parent, code))


def _asks_for_the_time(node: ast.AST, code: Code) -> bool:
    """A date would fill `{now:%H:%M}` with midnight, and has no `{now.hour}`."""
    match code.parents[node] if isinstance(node, ast.keyword) else node:
        case ast.Call(func=ast.Attribute(attr="format", value=template)):
            places = code.bindings(template.id) if isinstance(template, ast.Name) else [template]
            texts = (part.value for place in places for part in ast.walk(place) if isinstance(part, ast.Constant))
            return any(_FIELD_OF_A_TIME.search(str(text)) for text in texts)
    return False


def _prints(node: ast.AST, code: Code) -> bool:
    match node:
        case ast.FormattedValue(format_spec=None) | ast.BinOp(op=ast.Mod()):
            return True
        case ast.keyword():
            return _prints(code.parents[node], code)
    is_printer = isinstance(node, ast.Call) and last_name(node) in ("str", "format", "render", "substitute")
    return is_printer and not _asks_for_the_time(node, code)


def _cut_format(found: re.Match[str] | None) -> Plan | None:
    time = found and _TIME_DIRECTIVE.search(found["format"])
    if not found or not time:
        return None
    date = _DATE_PART.match(found["format"])
    is_whole = date and date.end() <= time.start() and date[0].count("(") == date[0].count(")")
    return lambda: [Edit(*found.span("format"), date[0] if date and is_whole else "%Y-%m-%d")]

"""Fixes that settle an order: `sorted()` and `sort_keys=True`."""

import ast

from prefixlint.findings import Fix
from prefixlint.fixes.code import Code, Edit, Plan, named_values, unpacks_a_mapping
from prefixlint.fixes.items import add_item, is_editable
from prefixlint.fixes.variables import uses_of
from prefixlint.source.module import last_name

# Their items cannot be compared, or (walk) hold lists that would stay unsorted.
_NOT_SORTABLE = frozenset({"as_completed", "scandir", "walk", "fwalk", "sorted"})


def sort(fix: Fix, code: Code) -> Plan | None:
    node = code.node_at(fix.spans[0])
    if not isinstance(node, ast.expr) or isinstance(node, ast.Starred | ast.Yield | ast.YieldFrom | ast.Tuple):
        return None
    if isinstance(node, ast.Call) and last_name(node) in _NOT_SORTABLE:
        return None
    if isinstance(node, ast.Set) and _mixes_types(node):
        return None
    if not _is_a_list(node) and len(uses := uses_of(node, code) or []) == 1:
        node = uses[0]  # an iterator does its work, and may raise, where it is used
    if not _a_list_will_do(node, code) or code.bindings("sorted"):
        return None
    match code.parents[node]:
        case ast.Call(func=ast.Name(id="list") as name, args=[_], keywords=[]) if not code.bindings("list"):
            return lambda: [Edit(code.start(name), code.end(name), "sorted")]
    start, end = code.start(node), code.end(node)
    if isinstance(node, ast.GeneratorExp):  # its parentheses may be those of a call
        start, end = start + 1, end - 1
    space = " " if code.text[start - 1 : start].isalnum() else ""
    return lambda: [Edit(start, start, f"{space}sorted("), Edit(end, end, ")")]


def _mixes_types(literal: ast.Set) -> bool:
    """`sorted({"a", None})` is sure to raise."""
    types = {type(item.value) for item in literal.elts if isinstance(item, ast.Constant)}
    return len(types) > 1 and not types <= {bool, int, float}


def _a_list_will_do(node: ast.expr, code: Code) -> bool:
    match parent := code.parents[node]:
        case ast.For(iter=source) | ast.comprehension(iter=source, is_async=0):
            return source is node
        case ast.Call():
            return parent.func is not node and last_name(parent) not in ("next", "sorted")
        case ast.BinOp():
            return isinstance(parent.op, ast.Add | ast.Mod)
        case ast.Assign() | ast.AnnAssign() | ast.Return():
            # A set or an iterator that is kept may be used as one elsewhere.
            return _is_a_list(node)
    return isinstance(parent, ast.FormattedValue | ast.Starred | ast.keyword | ast.Dict | ast.Subscript | ast.YieldFrom)


def _is_a_list(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and (
        last_name(node) in ("listdir", "list") or ast.unparse(node.func) in ("glob", "glob.glob")
    )


def sort_keys(fix: Fix, code: Code) -> Plan | None:
    call = code.node_at(fix.spans[0])
    if not isinstance(call, ast.Call) or unpacks_a_mapping(call) or not is_editable(call):
        return None
    if not (call.args or call.keywords) or any(isinstance(value, ast.GeneratorExp) for value in call.args):
        return None
    if _is_from_orjson(call.func, code):
        return _orjson_option(call, code)
    given = named_values(call).get("sort_keys")
    if given is None:
        return lambda: add_item(code, call, "sort_keys=True")
    if isinstance(given, ast.Constant) and not given.value:
        return lambda: [Edit(code.start(given), code.end(given), "True")]
    return None


def _is_from_orjson(function: ast.expr, code: Code) -> bool:
    name = last_name(function.value if isinstance(function, ast.Attribute) else function)
    return "orjson" in code.text and any(
        (isinstance(binding, ast.ImportFrom) and binding.module == "orjson")
        or any(alias.name == "orjson" and name == (alias.asname or "orjson") for alias in getattr(binding, "names", ()))
        for binding in code.bindings(name)
    )


def _orjson_option(call: ast.Call, code: Code) -> Plan | None:
    if not isinstance(call.func, ast.Attribute) or len(call.args) > 2 or "OPT_SORT_KEYS" in code.source(call):
        return None
    if len(code.bindings(last_name(call.func.value))) > 1:
        return None  # `import orjson as json`, with the standard library as a fallback
    flag = f"{code.source(call.func.value)}.OPT_SORT_KEYS"
    given = named_values(call).get("option")
    if given is None:
        return lambda: add_item(code, call, f"option={flag}")
    if isinstance(given, ast.Attribute | ast.BinOp):
        return lambda: [Edit(code.end(given), code.end(given), f" | {flag}")]
    return None

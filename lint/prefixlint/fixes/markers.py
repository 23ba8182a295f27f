"""Fixes to a cache marker: its spelling and its place."""

import ast

from prefixlint.findings import Fix
from prefixlint.fixes.code import Code, Edit, Plan, named_values, unpacks_a_mapping
from prefixlint.fixes.items import add_item, is_editable, remove_item
from prefixlint.fixes.variables import value_used_once

MARKER = "cache_control"


def rename_key(fix: Fix, code: Code) -> Plan | None:
    match node := code.node_at(fix.spans[0]):
        case ast.keyword(arg=str(wrong)) if fix.argument.isidentifier():
            start = code.start(node)
        case ast.Constant(value=str(wrong)) if wrong and wrong in code.source(node):
            start = code.start(node) + code.source(node).rindex(wrong)
        case _:
            return None
    holder = code.parents[node]
    if wrong == fix.argument or (isinstance(holder, ast.Dict | ast.Call) and fix.argument in named_values(holder)):
        return None
    return lambda: [Edit(start, start + len(wrong), fix.argument)]


def move_marker(fix: Fix, code: Code) -> Plan | None:
    holder, request = code.node_at(fix.spans[0]), code.node_at(fix.spans[1])
    if not isinstance(holder, ast.Dict | ast.Call) or not isinstance(request, ast.Call) or not is_editable(holder):
        return None
    marker, system = named_values(holder).get(MARKER), named_values(request).get("system")
    if marker is None or system is None or "#" in code.source(marker) or not _serves_only(request, holder, code):
        return None
    if isinstance(system, ast.Name) and isinstance(blocks := value_used_once(system, request, code), ast.List):
        system = blocks
    if code.holds(system, holder) or not _can_move(marker, system, request, code):
        return None
    addition = _mark(system, code.source(marker), code, is_text=fix.argument == "text")
    if addition is None:
        return None
    return lambda: remove_item(code, holder, marker) + addition()


def _serves_only(request: ast.Call, node: ast.expr, code: Code) -> bool:
    """Say whether a value is written in a request, or in a variable of its own. Other requests may share any other."""
    pending: list[ast.expr] = [request]
    for outer in pending:
        if code.holds(outer, node):
            return True
        names = (name for name in ast.walk(outer) if isinstance(name, ast.Name))
        pending += filter(None, (value_used_once(name, request, code) for name in names))
    return False


def _can_move(marker: ast.expr, system: ast.expr, request: ast.Call, code: Code) -> bool:
    """Say whether the names in a marker mean the same beside the system text."""
    if code.holds(request, marker) and code.holds(request, system):
        return True
    bindings = [code.bindings(node.id) for node in ast.walk(marker) if isinstance(node, ast.Name)]
    return all(len(bound) <= 1 and all(each in code.tree.body for each in bound) for bound in bindings)


def _mark(system: ast.expr, marker: str, code: Code, *, is_text: bool) -> Plan | None:
    q = "'" if "'" in marker else '"'
    entry = f"{q}{MARKER}{q}: {marker}"
    match system:
        case ast.List(elts=[*_, ast.Dict(keys=[_, *_]) as block]):
            if MARKER in named_values(block):
                return list
            return None if unpacks_a_mapping(block) or not is_editable(block) else lambda: add_item(code, block, entry)
    if not (is_text or _is_text(system, code)) or isinstance(system, ast.NamedExpr | ast.Yield | ast.YieldFrom):
        return None
    start, end = code.start(system), code.end(system)
    return lambda: [Edit(start, start, f"[{{{q}type{q}: {q}text{q}, {q}text{q}: "), Edit(end, end, f", {entry}}}]")]


def _is_text(node: ast.expr, code: Code, steps: int = 10) -> bool:
    match node:
        case ast.Constant(value=str(text)):
            return bool(text.strip())
        case ast.JoinedStr() | ast.Call(func=ast.Attribute(attr="read_text" | "format" | "strip" | "join" | "dedent")):
            return True
        case ast.BinOp(op=ast.Add() | ast.Mod(), left=left) if steps:
            return _is_text(left, code, steps - 1)
        case ast.BinOp(op=ast.Mult(), left=left, right=ast.Constant(value=int(count))) if steps and count:
            return _is_text(left, code, steps - 1)
        case ast.Name(id=name) if steps:
            match code.bindings(name):
                case [ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value)]:
                    return _is_text(value, code, steps - 1)
    return False

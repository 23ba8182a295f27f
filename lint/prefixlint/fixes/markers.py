"""Fixes to a cache marker: its spelling and its place."""

import ast

from prefixlint.findings import Fix
from prefixlint.fixes.code import Code, Edit, Plan, named_values, unpacks_a_mapping
from prefixlint.fixes.items import add_item, is_editable, remove_item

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
    if marker is None or system is None or code.holds(system, holder) or "#" in code.source(marker):
        return None
    # Other requests may share a block that is made elsewhere, and its marker may use names that are not known here.
    if not code.holds(request, holder):
        return None
    addition = _mark(system, code.source(marker), code, is_text=fix.argument == "text")
    if addition is None:
        return None
    return lambda: remove_item(code, holder, marker) + addition()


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

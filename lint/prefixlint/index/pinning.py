"""What a function does to make a varying call give the same result each time."""

import ast

from prefixlint.source.module import Scope, last_name
from prefixlint.source.nodes import walk


def is_seeded(callee: str, scope: Scope) -> bool:
    return "random." in callee and any(last_name(call) == "seed" and call.args for call in scope.calls)


def is_walked_in_order(callee: str, scope: Scope) -> bool:
    """`os.walk` is put in order by sorting, in place, the list of folders that it hands out."""
    return callee.endswith("walk") and any(map(_sorts_in_place, scope.nodes))


def _sorts_in_place(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(attr="sort")):
            return True
        case ast.Assign(targets=[ast.Subscript(slice=ast.Slice())], value=value):
            return any(isinstance(inner, ast.Call) and last_name(inner) == "sorted" for inner in walk(value))
    return False

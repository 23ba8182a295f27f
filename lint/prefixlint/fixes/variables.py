"""A function's own variables. Every use of one is in sight, so a fix can tell what else it would affect."""

import ast

from prefixlint.fixes.code import Code


def uses_of(value: ast.expr, code: Code) -> list[ast.Name] | None:
    """Return each place that reads the variable that `value` is assigned to; None unless those are all known."""
    function = _function_around(value, code)
    match code.parents[value]:
        case ast.Assign(targets=[ast.Name() as target]) | ast.AnnAssign(target=ast.Name() as target) if function:
            others = [name for name in _mentions(target.id, function, code) if name is not target]
            return others if others and all(isinstance(name.ctx, ast.Load) for name in others) else None
    return None


def value_used_once(name: ast.Name, place: ast.expr, code: Code) -> ast.expr | None:
    """Return what is assigned to a variable of the function around `place`, if `name` is its only use."""
    function = _function_around(place, code)
    match [other for other in _mentions(name.id, function, code) if other is not name] if function else []:
        case [ast.Name(ctx=ast.Store()) as target]:
            match code.parents[target]:
                case ast.Assign(targets=[_], value=value) | ast.AnnAssign(value=ast.expr() as value):
                    return value if code.end(value) <= code.start(name) else None
    return None


def _function_around(node: ast.AST, code: Code) -> ast.AST | None:
    scopes = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
    scope = next((outer for outer in code.ancestors(node) if isinstance(outer, scopes)), None)
    return None if isinstance(scope, ast.ClassDef) else scope


def _mentions(name: str, function: ast.AST, code: Code) -> list[ast.Name]:
    """Return none for a name that is also a parameter, or belongs to an outer scope."""
    found = []
    for node in ast.walk(function):
        code.parents.update(dict.fromkeys(ast.iter_child_nodes(node), node))
        if isinstance(node, ast.Name) and node.id == name:
            found.append(node)
        elif (isinstance(node, ast.arg) and node.arg == name) or (
            isinstance(node, ast.Global | ast.Nonlocal) and name in node.names
        ):
            return []
    return found

"""Reading an expression as a variable and a path into its object."""

from __future__ import annotations

import ast
from typing import NamedTuple

from prefixlint.flow.graph import Guard, Key

ADDERS = {"append", "appendleft", "extend", "insert", "add", "update", "setdefault", "write"}
HANDOVERS = ("put", "put_nowait", "set")  # to a queue or a context variable
MUTATORS = frozenset({*ADDERS, "pop", "popleft", "remove", "discard", "clear", "sort", "reverse", *HANDOVERS})
_VIEWS = frozenset({"reversed", "list", "tuple", "enumerate", "iter"})


class AccessPath(NamedTuple):
    name: str
    path: tuple[Key, ...]


def access_path_of(node: ast.expr, time: int) -> AccessPath | None:
    """Return where `a.b[c]`, or `a.b.get(c)`, lives."""
    path: list[Key] = []
    while not isinstance(node, ast.Name):
        match node:
            case ast.Attribute(value=inner, attr=name):
                path.append(Key(name, time))
            case ast.Subscript(value=inner, slice=index):
                path.append(Key(index, time))
            case ast.Call(func=ast.Attribute(value=inner, attr="get" | "setdefault"), args=[index, *_]):
                path.append(Key(index, time))
            case ast.BoolOp(op=ast.Or(), values=[inner, *_]) | ast.Call(func=ast.Name(id="cast"), args=[_, inner]):
                pass
            case _:
                return None
        node = inner
    return AccessPath(node.id, tuple(reversed(path)))


def walked_path(iterable: ast.expr, time: int) -> AccessPath | None:
    """Return the list whose own items a loop visits, seeing through slices and wrappers that do not copy them."""
    while True:
        match iterable:
            case ast.Call(func=ast.Name(id=wrapper), args=[inner, *_]) if wrapper in _VIEWS:
                iterable = inner
            case ast.Subscript(value=inner, slice=ast.Slice()):
                iterable = inner
            case _:
                return access_path_of(iterable, time)


def tests_unset(guard: Guard, target: ast.expr) -> bool:
    """Say whether a guard holds only while `target` has no value."""
    test, holds = guard.test, guard.holds
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, holds = test.operand, not holds
    match test:
        case ast.Compare(left=slot, ops=[ast.Is() | ast.IsNot() as operator], comparators=[ast.Constant(value=None)]):
            return holds == isinstance(operator, ast.Is) and _is_slot(slot, target)
        case ast.Compare(ops=[ast.In() | ast.NotIn() as operator], comparators=[table]):
            is_absent = holds == isinstance(operator, ast.NotIn)
            return is_absent and isinstance(target, ast.Subscript) and _is_slot(table, target.value)
        case ast.BoolOp(op=ast.And(), values=operands) if holds:
            return any(tests_unset(guard._replace(test=operand, holds=True), target) for operand in operands)
    return test is not None and not holds and _is_slot(test, target)


def tests_a_kept_key(guard: Guard, block: list[ast.stmt]) -> bool:
    """As in `if self.key != key:`, where the block then notes the key beside what it has worked out for it."""
    match guard.test:
        case ast.Compare(left, [ast.NotEq() | ast.Eq() as operator], [right]):
            pairs = ((s.targets[0], s.value) for s in block if isinstance(s, ast.Assign))
            noted = ({ast.unparse(slot), ast.unparse(key)} for slot, key in pairs if isinstance(slot, ast.Attribute))
            return guard.holds == isinstance(operator, ast.NotEq) and {ast.unparse(left), ast.unparse(right)} in noted
    return False


def _is_slot(node: ast.expr, target: ast.expr) -> bool:
    match node, target:
        case ast.Call(func=ast.Name(id="hasattr" | "getattr"), args=[_, ast.Constant(value=name), *_]), ast.Attribute():
            return name == getattr(target, "attr", None)
        case ast.Call(func=ast.Attribute(value=table, attr="get")), ast.Subscript(value=other):
            return _is_slot(table, other)
        case ast.Name() | ast.Attribute() | ast.Subscript(), _:
            return type(node) is type(target) and ast.unparse(node) == ast.unparse(target)
    return False

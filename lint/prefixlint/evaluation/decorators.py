"""The project's own decorators. Most only retry, time or log, so only one that adds to the result is applied."""

import ast
from collections.abc import Sequence

from prefixlint.evaluation.frame import ProgramPoint
from prefixlint.evaluation.functions import Bound
from prefixlint.source.module import FunctionNode, Scope
from prefixlint.source.nodes import walk
from prefixlint.values.kinds import Arguments, Function, Lazy, Value


def decorated(function: Value, decorators: Sequence[ast.expr], at: ProgramPoint) -> Value:
    for node in reversed(decorators):
        name = node.func if isinstance(node, ast.Call) else node
        decorator = at.value(name) if isinstance(name, ast.Name) else None
        target = decorator.target if isinstance(decorator, Function) else None
        if isinstance(target, Bound) and _adds_to_the_result(target.scope):
            wrapper = at.frame.machine.call(at.value(node), Arguments((Lazy(function),), caller=at.frame))
            function = wrapper if isinstance(wrapper, Function) else function
    return function


def _adds_to_the_result(decorator: Scope) -> bool:
    wrappers = (node for node in decorator.nodes[1:] if isinstance(node, FunctionNode))
    returned = (node.value for wrapper in wrappers for node in walk(wrapper) if isinstance(node, ast.Return))
    return any(
        isinstance(value, ast.JoinedStr) or isinstance(getattr(value, "op", None), ast.Add) for value in returned
    )

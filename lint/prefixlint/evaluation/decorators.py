"""The project's own decorators. Most only retry, time or log, so only one that adds to the result is applied."""

import ast
import re
from collections.abc import Sequence

from prefixlint.evaluation.frame import ProgramPoint
from prefixlint.evaluation.functions import Bound
from prefixlint.values.kinds import Arguments, Function, Lazy, Value

_RETURNS_MORE = re.compile(r"""\n {8,}return (?:f["']|[^\n#]* \+ )""")


def decorated(function: Value, decorators: Sequence[ast.expr], at: ProgramPoint) -> Value:
    for node in reversed(decorators):
        name = node.func if isinstance(node, ast.Call) else node
        decorator = at.value(name) if isinstance(name, ast.Name) else None
        target = decorator.target if isinstance(decorator, Function) else None
        if isinstance(target, Bound) and _RETURNS_MORE.search(target.scope.text):
            wrapper = at.frame.machine.call(at.value(node), Arguments((Lazy(function),), caller=at.frame))
            function = wrapper if isinstance(wrapper, Function) else function
    return function

"""What the order of a collection decides, besides the order of some text."""

import ast
from enum import IntEnum

from prefixlint.fixes.code import Code
from prefixlint.fixes.elsewhere import Elsewhere, Mention
from prefixlint.fixes.kinds import SET_OPERATIONS, SET_OPERATORS
from prefixlint.fixes.onward import next_places, reads_of
from prefixlint.fixes.variables import Comprehension, callee, method_name, variable_of
from prefixlint.source.module import last_name

_BLIND_FUNCTIONS = frozenset({"len", "bool", "sorted", "min", "max", "any", "all", "set", "frozenset", "isinstance"})
_BLIND_METHODS = SET_OPERATIONS | {
    "add",
    "update",
    "discard",
    "remove",
    "clear",
    "issubset",
    "issuperset",
    "isdisjoint",
}
_WRAPPERS = frozenset({"list", "tuple", "reversed", "filter", "map", "dict.fromkeys", "itertools.chain"})
_PICKERS = frozenset({"next", "iter", "islice", "batched", "pairwise", "reduce", "choice", "sample", "dict", "deque"})
_TAKERS = frozenset({"next", "pop", "popleft", "popitem"})
_COLLECTORS = frozenset({"append", "extend", "add", "write"})
_MOST_PLACES = 200


class Stake(IntEnum):
    ORDER = 0
    CHOICE = 1
    """It may decide which items are taken, or the order of something else."""
    PAIRING = 2
    """It is matched, place by place, with something else."""


def ignores_order(node: ast.AST, code: Code) -> bool:
    """Say whether a set or a listing is used here in a way to which its order means nothing."""
    match parent := code.parents[node]:
        case ast.Compare() | ast.UnaryOp(op=ast.Not()) | ast.If() | ast.While() | ast.Assert():
            return True
        case ast.IfExp(test=test):
            return test is node
        case ast.BoolOp():
            return ignores_order(parent, code)
        case ast.BinOp(op=operator) | ast.AugAssign(op=operator):
            return isinstance(operator, SET_OPERATORS)
        case ast.Attribute(attr=method):
            return method in _BLIND_METHODS
        case ast.comprehension(iter=source):
            whole = code.parents[parent]
            return source is not node or isinstance(whole, ast.SetComp) or _is_reduced(whole, code)
    return _is_reduced(node, code)


def is_iterated(node: ast.AST, code: Code) -> bool:
    """Say whether a collection is only run through here, so that a list of its items would do."""
    match parent := code.parents[node]:
        case ast.For(iter=source) | ast.comprehension(iter=source, is_async=0) | ast.Starred(value=source):
            return source is node
        case ast.YieldFrom() | ast.AugAssign(op=ast.Add()):
            return True
        case ast.Call(args=arguments) if node in arguments:
            if (name := callee(parent, code)) in ("filter", "map"):
                return node is not arguments[0]
            takes_items = name in _WRAPPERS or name in ("enumerate", "zip") or is_join(parent)
            return (takes_items or method_name(parent) == "extend") and (
                name != "dict.fromkeys" or node is arguments[0]
            )
    return False


def is_join(node: ast.AST) -> bool:
    """`os.path.join` and its like have no one argument that could be a collection."""
    return method_name(node) == "join" and isinstance(node, ast.Call) and len(node.args) == 1 and not node.keywords


def is_used_up(node: ast.AST, code: Code) -> bool:
    """Say whether an iterator does its work here, and not wherever a lazy wrapper of it is taken."""
    parent = code.parents[node]
    if isinstance(parent, ast.comprehension) and isinstance(whole := code.parents[parent], ast.GeneratorExp):
        return is_iterated(whole, code) and is_used_up(whole, code)
    if callee(parent, code) in ("filter", "map", "enumerate", "zip", "itertools.chain"):
        return is_iterated(parent, code) and is_used_up(parent, code)
    return True


def stake_in(node: ast.AST, code: Code, elsewhere: Elsewhere) -> Stake:
    """Follow a sequence, and those made from it, to the places that use them."""
    pending, seen, stake = [Mention(code, node)], {node}, Stake.ORDER
    ends = 0
    for place in pending:
        if len(pending) > _MOST_PLACES:
            return max(stake, Stake.CHOICE)
        here, onward = _step(*place, elsewhere)
        stake = max(stake, here, Stake.CHOICE if onward is None else Stake.ORDER)
        ends += not (onward or ignores_order(place.node, place.code) or _is_filling(place.node, place.code))
        for mention in onward or ():
            if mention.node not in seen:
                seen.add(mention.node)
                pending.append(mention)
    return max(stake, Stake.CHOICE if ends > 1 else Stake.ORDER)


def _is_reduced(node: ast.AST, code: Code) -> bool:
    parent = code.parents[node]
    if not isinstance(parent, ast.Call) or parent.func is node:
        return False
    # A key may tie, and then the first wins.
    is_keyed = any(keyword.arg == "key" for keyword in parent.keywords) and last_name(parent) != "sorted"
    return (callee(parent, code) in _BLIND_FUNCTIONS and not is_keyed) or method_name(parent) in SET_OPERATIONS


def _step(code: Code, node: ast.AST, elsewhere: Elsewhere) -> tuple[Stake, list[Mention] | None]:
    parent = code.parents[node]
    if (places := next_places(code, node, elsewhere)) is not None:
        return Stake.ORDER, places
    match parent:
        case ast.For():
            return _loop(parent, code, elsewhere)
        case ast.comprehension(iter=source) if source is node:
            whole = code.parents[parent]
            return max(_of_body([whole]), _of_keys(whole, parent.target)), [Mention(code, whole)]
        case ast.Call(func=function) if function is not node:
            return _call(parent, node, code, elsewhere)
        case ast.Starred():
            outer = code.parents[parent]
            return Stake.CHOICE if isinstance(outer, ast.Call) else Stake.ORDER, [Mention(code, outer)]
        case ast.BinOp():
            return Stake.ORDER, [Mention(code, parent)]
        case ast.Attribute(attr="items" | "keys" | "values" | "copy"):
            return Stake.ORDER, [Mention(code, code.parents[parent])]
        case ast.Subscript(slice=index, ctx=ast.Load()):
            is_a_place = not (isinstance(index, ast.Constant) and isinstance(index.value, str))
            return Stake.CHOICE if is_a_place else Stake.ORDER, [Mention(code, parent)] * isinstance(index, ast.Slice)
        case ast.Compare(ops=[ast.In() | ast.NotIn() | ast.Is() | ast.IsNot()]):
            return Stake.ORDER, []
        case ast.Attribute(attr="pop" | "index" | "popitem") | ast.Compare() | ast.Match() | ast.NamedExpr():
            return Stake.CHOICE, []
        case ast.Assign(targets=[ast.Subscript()]):
            return Stake.ORDER, []
        case ast.Assign() | ast.AnnAssign() | ast.Return():
            return Stake.ORDER, None
    return Stake.ORDER, []


def _call(call: ast.Call, node: ast.AST, code: Code, elsewhere: Elsewhere) -> tuple[Stake, list[Mention] | None]:
    name, result = last_name(call), [Mention(code, call)]
    if name in ("zip", "zip_longest", "compress") or (name == "map" and len(call.args) > 2):
        return Stake.PAIRING, []
    if name == "enumerate":
        return Stake.PAIRING if _is_used_as_an_index(call, code) else Stake.CHOICE, result
    if name in _PICKERS or (name in ("min", "max", "sorted") and call.keywords):
        return Stake.CHOICE, result
    if callee(call, code) in _WRAPPERS:
        return Stake.ORDER, result
    match call.func:
        case ast.Attribute(value=ast.Name() | ast.Attribute() as receiver, attr="extend"):
            return Stake.ORDER, reads_of(receiver, code, elsewhere)
        case ast.Name() as function:
            # Into a function of the same file.
            for definition in variable_of(function, code).bindings:
                if isinstance(definition, ast.FunctionDef | ast.AsyncFunctionDef):
                    parameters = [*definition.args.posonlyargs, *definition.args.args]
                    names = [each.arg for each, given in zip(parameters, call.args, strict=False) if given is node]
                    uses = (each for name in names for each in code.mentions(name) if isinstance(each, ast.Name))
                    inside = (use for use in uses if isinstance(use.ctx, ast.Load) and code.holds(definition, use))
                    return Stake.ORDER, [Mention(code, use) for use in inside]
    return Stake.ORDER, []


def _is_used_as_an_index(numbered: ast.Call, code: Code) -> bool:
    match code.parents[numbered]:
        case (
            ast.For(target=ast.Tuple(elts=[ast.Name() as index, _]))
            | ast.comprehension(target=ast.Tuple(elts=[ast.Name() as index, _]))
        ):
            reads = variable_of(index, code).reads
            return any(isinstance(outer, ast.Subscript) for read in reads for outer in code.ancestors(read))
    return False


def _loop(loop: ast.For, code: Code, elsewhere: Elsewhere) -> tuple[Stake, list[Mention] | None]:
    """A loop decides nothing else if it fills one collection or text, and leaves nothing more behind."""
    stake = _of_body(list(loop.body))
    filled: dict[str, ast.expr] = {}
    for node in (node for part in (loop.target, *loop.body) for node in ast.walk(part)):
        match node:
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=target, attr=method))) if method in _COLLECTORS:
                filled[ast.unparse(target)] = target
            case ast.AugAssign(target=target, op=ast.Add()):
                if not _is_temporary(target, loop, code):
                    filled[ast.unparse(target)] = target
            case ast.Subscript(value=target, slice=key, ctx=ast.Store()) if ast.unparse(key) == ast.unparse(
                loop.target
            ):
                filled[ast.unparse(target)] = target
            case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                parent = code.parents[node]
                is_added_to = isinstance(parent, ast.AugAssign) and isinstance(parent.op, ast.Add)
                if not (is_added_to or _is_temporary(node, loop, code)):
                    stake = max(stake, Stake.CHOICE)
            case ast.Expr() | ast.Break() | ast.Return() | ast.Raise() | ast.Delete():
                stake = max(stake, Stake.CHOICE)
    onward: list[Mention] = []
    for target in filled.values():
        reads = reads_of(target, code, elsewhere) if isinstance(target, ast.Name | ast.Attribute) else None
        # What it holds so far may decide what is added next, as under a budget.
        inside = [read for other, read in reads or () if loop in other.ancestors(read)]
        if reads is None or len(filled) > 1 or not all(_is_filling(read, code) for read in inside):
            stake = max(stake, Stake.CHOICE)
        onward += reads or ()
    return stake, onward


def _is_filling(read: ast.AST, code: Code) -> bool:
    match code.parents[read]:
        case ast.Attribute(attr=method):
            return method in _COLLECTORS
        case ast.Subscript(ctx=ast.Store()):
            return True
    return False


def _is_temporary(target: ast.expr, loop: ast.For, code: Code) -> bool:
    """Say whether a variable carries nothing from one round to the next, or out of the loop."""
    if not isinstance(target, ast.Name):
        return False
    variable = variable_of(target, code)

    def is_own(node: ast.AST) -> bool:
        return loop in code.ancestors(node)

    def is_another_loops(node: ast.AST) -> bool:
        loops = (outer for outer in code.ancestors(node) if isinstance(outer, ast.For) and not is_own(outer))
        return any(binding in ast.walk(outer.target) for outer in loops for binding in variable.bindings)

    is_reset = any(is_own(each) and not isinstance(code.parents[each], ast.AugAssign) for each in variable.bindings)
    return is_reset and all(is_own(node) or is_another_loops(node) for node in (*variable.bindings, *variable.reads))


def _of_body(body: list[ast.AST]) -> Stake:
    nodes = [node for part in body for node in ast.walk(part)]
    if any(isinstance(node, ast.Call) and last_name(node) in _TAKERS for node in nodes):
        return Stake.PAIRING
    conditions = (test for node in nodes if isinstance(node, ast.comprehension) for test in node.ifs)
    remembers = any(method_name(node) in _COLLECTORS for test in conditions for node in ast.walk(test))
    return Stake.CHOICE if remembers or any(isinstance(node, ast.NamedExpr) for node in nodes) else Stake.ORDER


def _of_keys(whole: ast.AST, target: ast.expr) -> Stake:
    """Of two items that give one key, the last wins."""
    assert isinstance(whole, Comprehension)
    may_collide = isinstance(whole, ast.DictComp) and ast.unparse(whole.key) != ast.unparse(target)
    return Stake.CHOICE if may_collide else Stake.ORDER

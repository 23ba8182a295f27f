"""Python's builtins, and the standard library's helpers for collections and functions."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from prefixlint.evaluation.frame import Machine
from prefixlint.evaluation.library.formats import formatted
from prefixlint.evaluation.library.sets import set_of
from prefixlint.evaluation.library.sources import fixed
from prefixlint.source.nodes import walk
from prefixlint.values.access import put
from prefixlint.values.combine import each, either, items_of, merge
from prefixlint.values.kinds import (
    EMPTY_LIST,
    EMPTY_TEXT,
    NONE,
    TOO_COSTLY,
    Arguments,
    Choice,
    Const,
    Cut,
    Derived,
    External,
    Function,
    Lazy,
    Position,
    Record,
    Repeat,
    Seq,
    Spread,
    Test,
    Text,
    Unknown,
    Value,
    Varying,
)
from prefixlint.values.lists import (
    Items,
    any_member,
    in_stable_order,
    is_plain,
    iterated,
    length,
    map_items,
    numbered,
    pair,
    put_in_order,
    sliced,
)
from prefixlint.values.mappings import from_mapping_call, from_pairs
from prefixlint.values.meter import on_a_share
from prefixlint.values.trail import Pace
from prefixlint.values.truth import alternatives, constant, integer, is_nothing, string, truth

Builtin = Callable[[Machine, Arguments], Value | None]
BUILTINS: dict[str, Builtin] = {}


def _models(*names: str) -> Callable[[Builtin], Builtin]:
    def register(model: Builtin) -> Builtin:
        BUILTINS.update(dict.fromkeys(names, model))
        return model

    return register


def _items(arguments: Arguments, position: int = 0) -> Items:
    given = arguments.get(position)
    return iterated(put_in_order(given, arguments.spans.get(position, arguments.at))) if given else ()


def _call(machine: Machine, function: Value, arguments: Arguments, *given: Value) -> Value:
    return machine.call(function, arguments._replace(positional=tuple(map(Lazy, given)), keywords={}, spans={}))


@_models("str", "repr", "ascii", "format")
def _text(machine: Machine, arguments: Arguments) -> Value:
    value = arguments.get(0) or EMPTY_TEXT
    shown = formatted(machine, value, arguments.get(1), arguments.at)
    return Text((shown,)) if isinstance(shown, (Seq, Record)) else shown


@_models("list", "tuple")
def _list(machine: Machine, arguments: Arguments) -> Value:
    return Seq(_items(arguments))


@_models("set", "frozenset")
def _set(machine: Machine, arguments: Arguments) -> Value:
    return set_of(_items(arguments), arguments.at, arguments.text)


@_models("sorted", "natsort.natsorted")
def _sorted(machine: Machine, arguments: Arguments) -> Value:
    ordered = each(arguments.get(0) or EMPTY_LIST, lambda arm: Seq(in_stable_order(iterated(arm))))
    key = arguments.get(None, "key")
    if not isinstance(key, Function) or not _reads_its_surroundings(key.target):
        return ordered
    rank = _call(machine, key, arguments, fixed(arguments))
    return Choice((ordered, Seq((Spread(fixed(arguments)),))), selector=rank, at=arguments.at)


def _reads_its_surroundings(function: Any) -> bool:
    """Say whether a lambda reads a variable of the function around it, so that each call may rank differently."""
    if function is None or not isinstance(function.scope.node, ast.Lambda) or function.closure.closure is None:
        return False
    names = {node.id for node in walk(function.scope.node.body) if isinstance(node, ast.Name)}
    return bool(names - {"self", *function.scope.parameters} & function.closure.flow.locals)


@_models("reversed")
def _reversed(machine: Machine, arguments: Arguments) -> Value:
    return Seq(_items(arguments)[::-1])


@_models("enumerate")
def _enumerate(machine: Machine, arguments: Arguments) -> Value:
    return Seq(numbered(_items(arguments), integer(arguments.get(1, "start") or Const(0))))


@_models("zip")
def _zip(machine: Machine, arguments: Arguments) -> Value:
    first, *others = [_items(arguments, index) for index in range(len(arguments.positional))] or [()]
    if all(map(is_plain, (first, *others))):
        return Seq(tuple([Seq(row, is_tuple=True) for row in zip(first, *others, strict=False)]))
    return Seq(map_items(first, lambda item: (Seq((item, *map(any_member, others)), is_tuple=True),)))


@_models("range", "itertools.count")
def _range(machine: Machine, arguments: Arguments) -> Value:
    bounds = arguments.values()[:3]
    numbers = [number for bound in bounds if (number := integer(bound)) is not None]
    is_counted = arguments.text.startswith("range") and bounds and len(numbers) == len(bounds) and 0 not in numbers[2:]
    count = len(range(*numbers)) if is_counted and max(map(abs, numbers)) < 2**31 else None
    # `range(len(items))` walks the items themselves.
    walked = next(filter(None, map(_measured, bounds)), None)
    if walked:
        return Seq(map_items(iterated(walked), lambda item: (Position(item),)))
    return Seq((Repeat(Seq((Position(),)), Derived("range", tuple(bounds)), count=count),))


def _measured(bound: Value) -> Value | None:
    match bound:
        case Derived(operation="len", inputs=(items,)):
            return items
        case Derived(operation="-", inputs=(Derived(operation="len", inputs=(items,)), Const(value=1))):
            return items
    return None


@_models("len")
def _len(machine: Machine, arguments: Arguments) -> Value:
    value = on_a_share(1 / 4, lambda: arguments.get(0), TOO_COSTLY) or NONE
    size = length(value.items) if isinstance(value, Seq) and not value.unordered else None
    if isinstance(value, Const) and isinstance(value.value, str):
        size = len(value.value)
    return Derived("len", (value,)) if size is None else Const(size)


def _reduces(name: str) -> Builtin:
    def reduce(machine: Machine, arguments: Arguments) -> Value:
        given = [lazy.get() for lazy in arguments.positional]
        numbers = [number for value in given if (number := integer(value)) is not None]
        if len(numbers) == len(given) > 1 and name in ("min", "max"):
            return Const(min(numbers) if name == "min" else max(numbers))
        if name == "bool" and given and truth(given[0]) is not None:
            return Const(truth(given[0]))
        if name in ("int", "float", "round", "abs") and given and (numbers[:1] or isinstance(given[0], Varying)):
            return given[0]
        return Derived(name, tuple(given))

    return reduce


BUILTINS.update(
    {
        name: _reduces(name)
        for name in ("min", "max", "sum", "any", "all", "bool", "int", "float", "round", "abs", "divmod", "hex")
    }
)

_TYPES: dict[str, Callable[[Value], bool]] = {
    "str": lambda value: isinstance(value, Text) or string(value) is not None,
    "list": lambda value: isinstance(value, Seq) and not value.unordered,
    "dict": lambda value: isinstance(value, Record) and value.type == "dict",
}


@_models("isinstance")
def _isinstance(machine: Machine, arguments: Arguments) -> Value:
    value, wanted = arguments.get(0) or NONE, arguments.get(1) or NONE
    kinds = wanted.items if isinstance(wanted, Seq) else wanted.inputs if isinstance(wanted, Derived) else (wanted,)
    tests = [_TYPES.get(kind.name) if isinstance(kind, External) else None for kind in kinds]

    def decide(arm: Value) -> bool | None:
        if any(test and test(arm) for test in tests):
            return True
        return False if is_nothing(arm) or (all(tests) and isinstance(arm, (Const, Text, Seq, Record))) else None

    found = set(map(decide, alternatives(value)))
    return Const(True in found) if len(found) == 1 and None not in found else Derived("isinstance", (value, wanted))


@_models("callable")
def _callable(machine: Machine, arguments: Arguments) -> Value:
    value = arguments.get(0) or NONE
    if isinstance(value, (Function, Const, Text, Seq)):
        return Const(isinstance(value, Function))
    return Derived("isinstance", (value,))


@_models("hasattr", "type", "issubclass")
def _inspects(machine: Machine, arguments: Arguments) -> Value:
    return Derived("isinstance", tuple(arguments.values()[:1]))


@_models("getattr")
def _getattr(machine: Machine, arguments: Arguments) -> Value | None:
    value, name = arguments.get(0), string(arguments.get(1))
    if value is None or name is None:
        return None
    return (
        (arguments.get(2) or NONE)
        if is_nothing(value)
        else machine.attribute(value, name, arguments.at, arguments.caller)
    )


@_models("dict", "collections.OrderedDict", "types.SimpleNamespace")
def _dict(machine: Machine, arguments: Arguments) -> Value:
    return from_mapping_call(arguments)


@_models("collections.defaultdict")
def _defaultdict(machine: Machine, arguments: Arguments) -> Value:
    return from_mapping_call(arguments._replace(positional=arguments.positional[1:]))


@_models("dict.fromkeys")
def _fromkeys(machine: Machine, arguments: Arguments) -> Value:
    return from_pairs(map_items(_items(arguments), lambda key: (pair(key, arguments.get(1) or NONE),)), arguments.at)


@_models("collections.deque")
def _deque(machine: Machine, arguments: Arguments) -> Value:
    size = arguments.get(1, "maxlen")
    bound = Cut("newest", arguments.at, arguments.text, integer(size), size) if size and not is_nothing(size) else None
    return Seq(_items(arguments), bound=bound)


@_models("map")
def _map(machine: Machine, arguments: Arguments) -> Value:
    function = arguments.get(0) or NONE
    return Seq(map_items(_items(arguments, 1), lambda item: (_call(machine, function, arguments, item),), arguments.at))


@_models("filter")
def _filter(machine: Machine, arguments: Arguments) -> Value:
    function = arguments.get(0) or NONE

    def kept(item: Value) -> Items:
        passes = Lazy(lambda: item if is_nothing(function) else _call(machine, function, arguments, item))
        return items_of(merge(Test(passes, arguments.at, arguments.text), Seq((item,)), EMPTY_LIST))

    return Seq(map_items(_items(arguments, 1), kept, arguments.at))


@_models("next")
def _next(machine: Machine, arguments: Arguments) -> Value:
    return either([any_member(_items(arguments)), *arguments.values()[1:]])


@_models("itertools.chain")
def _chain(machine: Machine, arguments: Arguments) -> Value:
    return Seq(tuple([item for index in range(len(arguments.positional)) for item in _items(arguments, index)]))


@_models("itertools.chain.from_iterable")
def _flatten(machine: Machine, arguments: Arguments) -> Value:
    return Seq(map_items(_items(arguments), iterated))


@_models("itertools.islice")
def _islice(machine: Machine, arguments: Arguments) -> Value:
    bounds = [None if is_nothing(bound) else bound for bound in arguments.values()[1:3]]
    start, stop = bounds if len(bounds) == 2 else (None, next(iter(bounds), None))
    return Seq(sliced(_items(arguments), start, stop, arguments.at, arguments.text))


@_models("asyncio.gather")
def _gather(machine: Machine, arguments: Arguments) -> Value:
    return Seq(
        (*(lazy.get() for lazy in arguments.positional), *(item for rest in arguments.rest for item in items_of(rest)))
    )


@_models("typing.cast", "typing_extensions.cast")
def _cast(machine: Machine, arguments: Arguments) -> Value | None:
    return arguments.get(1)


@_models("asyncio.to_thread", "anyio.to_thread.run_sync", "starlette.concurrency.run_in_threadpool")
def _forwards(machine: Machine, arguments: Arguments) -> Value:
    return machine.call(arguments.get(0) or NONE, arguments._replace(positional=arguments.positional[1:], spans={}))


@_models("functools.partial")
def _partial(machine: Machine, early: Arguments) -> Value:
    def call(late: Arguments) -> Value:
        positional, keywords = (*early.positional[1:], *late.positional), {**early.keywords, **late.keywords}
        return machine.call(early.get(0) or NONE, late._replace(positional=positional, keywords=keywords, spans={}))

    return Function(call, partial_of=early)


@_models("dataclasses.replace", "attrs.evolve")
def _replace(machine: Machine, arguments: Arguments) -> Value:
    value = arguments.get(0) or NONE
    for name, lazy in arguments.keywords.items():
        value = put(value, (Const(name),), lambda _, lazy=lazy: lazy.get(), arguments.at)  # type: ignore[misc]
    return value


@_models("id")
def _id(machine: Machine, arguments: Arguments) -> Value:
    return Varying("random", Pace.PROCESS, arguments.at, arguments.text)


@_models("hash")
def _hash(machine: Machine, arguments: Arguments) -> Value:
    value = arguments.get(0) or NONE
    if isinstance(constant(value), (int, float)) or (isinstance(value, Unknown) and value.hint in ("int", "float")):
        return Derived("hash", (value,))
    return Derived("hash", (value, Varying("random", Pace.PROCESS, arguments.at, arguments.text)))

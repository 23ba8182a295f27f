"""Sets, whose order differs from one process to the next."""

from prefixlint.span import Span
from prefixlint.values.kinds import Seq, Value, Varying
from prefixlint.values.lists import Items, in_stable_order, iterated
from prefixlint.values.trail import Pace
from prefixlint.values.truth import alternatives


def set_of(items: Items, span: Span, text: str) -> Seq:
    return Seq(in_stable_order(items), unordered=Varying("order", Pace.PROCESS, span, text, "set"))


def is_set(value: Value) -> bool:
    return any(isinstance(arm, Seq) and (arm.unordered or arm.is_keys) for arm in alternatives(value))


def set_operation(left: Value, right: Value, is_union: bool, span: Span, text: str) -> Seq:
    return set_of((*iterated(left), *(iterated(right) if is_union else ())), span, text)

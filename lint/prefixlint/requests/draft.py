"""A request that has been found, and is not yet laid out."""

from typing import NamedTuple

from prefixlint.knowledge.requests import Shape
from prefixlint.span import Span
from prefixlint.values.kinds import PAST_LIMIT, Lazy, Record
from prefixlint.values.trail import Trail


class Draft(NamedTuple):
    shape: Shape
    arguments: Record
    is_partial: bool = False
    is_batch: bool = False
    trail: Trail = ()
    """What holds for every value in it, such as doubt that it is a prompt at all."""


def unread(span: Span) -> Draft:
    """Stand in for a request whose arguments are more work than the limit allows."""
    return Draft(Shape(system=("system",)), Record({"system": Lazy(PAST_LIMIT)}, span, base=PAST_LIMIT))

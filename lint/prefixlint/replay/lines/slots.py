"""Each place where values go into text, with the fixed text around it."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from prefixlint.replay.lines.linking import Flat
from prefixlint.replay.lines.pieces import Break, Hole, normal

_CONTEXT = 240
_NEIGHBOURS = 2


class Slot(NamedTuple):
    left: str
    right: str
    """The fixed text on each side, with no space at its ends; empty where the source does not show any."""
    holes: tuple[Hole, ...]
    """More than one where nothing but space parts them."""
    spaces: tuple[str, ...]
    """The space ahead of each hole, and last that behind them all."""
    further_left: tuple[str, ...]
    further_right: tuple[str, ...]
    """The fixed text beyond the next holes, nearest first."""


def slots_in(flat: Flat) -> Iterator[Slot]:
    run: list[str | Hole] = []
    for piece in (*flat, Break()):
        if not isinstance(piece, Break):
            run.append(piece)
        else:
            yield from _slots(run)
            run = []


def _slots(run: list[str | Hole]) -> Iterator[Slot]:
    holes = [piece for piece in run if isinstance(piece, Hole)]
    if not holes:
        return
    between = [""]
    for piece in run:
        if isinstance(piece, Hole):
            between.append("")
        else:
            between[-1] += piece
    between = list(map(_edges, between))
    # The places in `between` that have words, and the two ends, which bound a slot even without any.
    bounds = sorted({0, len(holes), *(index for index, text in enumerate(between) if text.strip())})
    words = [between[index].strip() for index in bounds]
    for number, (start, end) in enumerate(itertools.pairwise(bounds)):
        left, right = between[start], between[end]
        if words[number] or words[number + 1]:
            yield Slot(
                words[number][-_CONTEXT:].lstrip(),
                words[number + 1][:_CONTEXT].rstrip(),
                tuple(holes[start:end]),
                (left[len(left.rstrip()) :], *between[start + 1 : end], right[: len(right) - len(right.lstrip())]),
                tuple(text[-_CONTEXT:] for text in words[max(0, number - _NEIGHBOURS) : number][::-1] if text),
                tuple(text[:_CONTEXT] for text in words[number + 2 : number + 2 + _NEIGHBOURS] if text),
            )


def _edges(text: str) -> str:
    """Only the ends of a long text are ever compared."""
    keep = 4 * _CONTEXT
    return normal(text if len(text) < 3 * keep else f"{text[:keep]}\0{text[-keep:]}")

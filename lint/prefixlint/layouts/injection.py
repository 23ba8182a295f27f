"""Breakpoints that a switch asks for: on the last message, or at the places that a list of points names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from prefixlint.layouts.parts import Block, Marker
from prefixlint.values.access import field
from prefixlint.values.kinds import Record, Seq, Value
from prefixlint.values.truth import integer, string


def inject(switch: Marker, blocks: Sequence[Block]) -> None:
    points = switch.value.items if isinstance(switch.value, Seq) else ()
    if not points or not all(isinstance(point, Record) and "location" in point.fields for point in points):
        blocks[-1].markers.append(switch)
        return
    for point in points:
        named = _named_by(point, blocks)
        (named or blocks)[-1].markers.append(replace(switch, is_sure=switch.is_sure and bool(named)))


def _named_by(point: Value, blocks: Sequence[Block]) -> list[Block]:
    if string(field(point, "location")) == "tool_config":
        return [block for block in blocks if block.tier == "tools"]
    said = [block for block in blocks if block.tier != "tools"]
    index, role = integer(field(point, "index")), string(field(point, "role"))
    if index is None:
        return [block for block in said if role == ("system" if block.tier == "system" else block.role)]
    messages = list(dict.fromkeys(block.message or block for block in said))
    wanted = messages[index] if -len(messages) <= index < len(messages) else None
    return [block for block in said if (block.message or block) is wanted]

"""The way out that a provider and a model offer, and what the fault costs."""

from prefixlint.layouts.layout import BYTES_PER_TOKEN, Layout
from prefixlint.layouts.parts import Block
from prefixlint.values.trail import Pace

_MARKERS = {"converse": "a `cachePoint`", "openai": "a `prompt_cache_breakpoint`"}


def marker_name(layout: Layout) -> str:
    return _MARKERS.get("openai" if layout.provider == "openai" else layout.syntax, "`cache_control`")


def has_feature(layout: Layout, feature: str) -> bool:
    model = layout.model
    is_direct = layout.syntax == "anthropic" and "anthropic." not in (layout.model_id or "")
    return bool(is_direct and model and feature in model.features - model.disputed)


def matches_tokens(layout: Layout) -> bool:
    return layout.model.matching == "tokens" if layout.model else layout.provider == "gemini"


def way_out(layout: Layout, block: Block, pace: Pace) -> str:
    """Say where a varying value can go instead."""
    if block.tier == "tools":
        return "Keep tool definitions fixed, and put the value in the newest user turn or in the tool's result."
    if block.tier == "messages":
        return "Move it behind the stable text, to the end of the newest user turn."
    is_marked = any(layout.blocks[marker.index].tier == "system" for marker in layout.explicit_markers)
    has_later_marker = any(layout.blocks[marker.index].tier == "messages" for marker in layout.markers)
    if is_marked and (pace < Pace.REQUEST or not has_later_marker):
        return "Move it into a second system block, after the breakpoint."
    if matches_tokens(layout) and (layout.is_one_shot or pace < Pace.REQUEST):
        return "Move it to the very end of the system text, or into the user turn."
    if pace < Pace.REQUEST and layout.model and layout.model.matching == "breakpoints":
        return f"End the shared text with {marker_name(layout)}, and put the value in a second block after it."
    if layout.is_one_shot:
        return "Move it into the user turn, behind the shared text."
    if has_feature(layout, "system-messages"):
        return "Append it to the history as a `system` message or in the newest user turn, and keep it there."
    return "Move it into the newest user turn, and keep it in the history."


def cost(layout: Layout, first_lost: Block | None, through: int | None = None, is_every_request: bool = True) -> str:
    """Say what a miss costs, from the last breakpoint ahead of a block; "" unless the model and the size are known."""
    model, markers = layout.model, layout.markers
    if model is None or model.price is None or model.read is None or first_lost is None:
        return ""
    if through is None and not markers and model.matching == "breakpoints":
        return ""
    ahead = [marker.index + 1 for marker in markers if marker.index < first_lost.index]
    start = first_lost.index + 1 if model.matching == "tokens" else max(ahead, default=0)
    end = max((marker.index for marker in markers), default=len(layout.blocks)) if through is None else through
    lost = [block for block in layout.blocks[start : end + 1] if block not in layout.newest or through is not None]
    extent = layout.extent(lost)
    tokens = extent.least // BYTES_PER_TOKEN
    if tokens < layout.minimum:
        return ""
    ttl = next((marker.ttl for marker in markers if marker.ttl in model.writes), None)
    paid = model.writes[ttl] if ttl else next(iter(model.writes.values()), 1) if markers else 1
    dollars = tokens * model.price * (paid - model.read) / 1000
    amount = "at least" if extent.may_be_long else "about"
    unit = "requests" if is_every_request else "misses"
    return (
        f" Each miss loses {amount} {round(tokens, -2):,} tokens: ${dollars:,.2f} per thousand {unit} on {model.name}."
    )

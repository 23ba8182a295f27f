"""Whether a change is worth mending: is there a later request that would have read the prefix, and how much is lost?"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal

from prefixlint.analyses.doubts import calls_in, is_made_as_data
from prefixlint.analyses.influence import REQUEST_DATA, Influence
from prefixlint.flow.build import flow_of
from prefixlint.flow.graph import Assigned
from prefixlint.flow.inputs import inputs_of, names_in
from prefixlint.index.facts import Use
from prefixlint.index.links import Index
from prefixlint.knowledge.markers import CACHING_SWITCHES, KEYS
from prefixlint.knowledge.vocabulary import says, vocabulary
from prefixlint.layouts.layout import A_PAGE, BYTES_PER_TOKEN, Layout
from prefixlint.layouts.parts import Block, Marker
from prefixlint.source.module import last_name
from prefixlint.values.kinds import Unknown
from prefixlint.values.trail import Pace, Trail

_A_SENTENCE = 200  # bytes; less fixed text than this behind a value is not worth a warning
_NEAR_CALLS = 2
_IN_MEMORY = ("set", "completion")

Slight = Literal[
    "", "at the end", "too short", "one job", "little shared", "own block", "one machine", "now and then", "unmarked"
]
"""Why little is lost; "" if much may be."""


class Stakes:
    def __init__(self, layout: Layout, influences: Sequence[tuple[Block, Influence]]) -> None:
        self.layout = layout
        self.varying = {found.leaf.value.original for _, found in influences}

    def of(self, block: Block, influence: Influence, marker: Marker | None) -> Slight:
        """`marker` is the first breakpoint that the change defeats."""
        layout = self.layout
        if (layout.is_one_shot or influence.pace is Pace.CONVERSATION) and self._closes_the_text(block, influence):
            return "at the end"
        if layout.is_one_shot and self._is_too_short(marker):
            return "too short"
        is_an_id = influence.kind == "random" and is_made_as_data(layout, influence)
        is_fresh = influence.kind in ("clock", "random") and not influence.leaf.fork and not is_an_id
        if is_fresh:
            return ""
        if is_never_cached(layout, influence.trail) and influence.kind != "random":
            return "unmarked"
        if influence.pace is Pace.CONVERSATION and self._follows_unseen_blocks(block):
            return "own block"
        is_lasting = is_an_id or (influence.pace <= Pace.CONVERSATION and influence.kind not in REQUEST_DATA)
        if is_lasting and (slight := self._of_a_lasting_value(block, influence, marker)):
            return slight
        if _is_kept_in_a_store(influence) and not (marker or block.tier == "tools" or self._is_seen_to_be_long):
            return "now and then"
        if marker or self._has_much_to_share:
            return ""
        is_data = influence.kind in REQUEST_DATA or influence.leaf.fork
        if (layout.is_one_shot and is_data) or influence.kind == "argument" or self._lists_its_own_folder(influence):
            return "little shared"
        is_one_job = self._serves_one_job and (layout.shape.agent or self._is_settled_before_the_turns(influence))
        return "one job" if is_one_job else ""

    def _of_a_lasting_value(self, block: Block, influence: Influence, marker: Marker | None) -> Slight:
        """It costs one miss for each conversation or process, and only of the text that those have in common."""
        layout = self.layout
        is_near = calls_in(influence.trail) <= _NEAR_CALLS
        is_in_full_view = not layout.is_partial and not layout.context.callers and influence.leaf.is_placed
        is_personal = _has_any(layout.context.index, Use.PACKAGE, vocabulary().front_ends)
        if _is_a_listing(influence):
            is_plain = (is_near or is_in_full_view) and (marker or layout.shape.registers)
            is_tended = block.tier == "system" and tends_its_cache(layout.context.index)
            return "" if is_plain or (is_tended and (is_near or not is_personal)) else "one machine"
        if marker:
            return ""
        if influence.kind == "order" and is_personal:
            return "one machine"
        if influence.leaf.fork or (block.tier == "tools" and (is_near or is_in_full_view) and influence.kind != "json"):
            return ""
        if influence.kind in ("order", "json"):
            if block.tier == "messages" and layout.is_a_piece:
                return "little shared"
            is_plain = is_near and (influence.kind == "order" or self._has_much_to_share)
            return "" if is_plain or self._stands_before_a_page(block, influence) else "little shared"
        if _has_no_marker_to_cache_by(layout):
            return "little shared"
        if self._stands_before_a_page(block, influence):
            return ""
        is_short = not layout.is_a_piece and not self._has_much_to_share and self._is_too_short(None)
        return "" if is_near and layout.history and not is_short else "little shared"

    def _stands_before_a_page(self, block: Block, influence: Influence) -> bool:
        """Count only the text that is seen, and files."""
        layout = self.layout
        later = [other for other in layout.tier(block.tier) if other.index > block.index]
        values = [other.content for other in later] + (layout.pieces_behind(block, influence.leaf) or [])[1:]
        has_a_file = self._has_a_file and influence.leaf.is_placed and self._behind(block, influence) >= A_PAGE // 2
        return has_a_file or sum(layout.contents.extent(value).most for value in values) >= A_PAGE

    def _behind(self, block: Block, influence: Influence) -> int:
        """Return roughly how many bytes of its section follow a value."""
        later = (other for other in self.layout.tier(block.tier) if other.index >= block.index)
        return sum(self.layout.walk(other).offset for other in later) - influence.leaf.offset

    def _lists_its_own_folder(self, influence: Influence) -> bool:
        """What is installed with the code has one order on each machine, so only the fixed text is lost."""
        if not _is_a_listing(influence) or not (found := self.layout.context.statement_at(influence.span)):
            return False
        scope, statement = found
        names = names_in(inputs_of(scope, getattr(statement.node, "iter", statement.node), statement.time))
        top = flow_of(scope.module.scope)
        constants = (inputs_of(top.scope, ast.Name(name), top.end) for name in names & top.bindings.keys())
        return "__file__" in names.union(*map(names_in, constants))

    def _closes_the_text(self, block: Block, influence: Influence) -> bool:
        """Where tokens are matched, all ahead of a value is still read."""
        layout = self.layout
        # A one-shot prompt with no marker is cached only where tokens are matched.
        is_unmarked = layout.is_one_shot and influence.kind not in ("clock", "random")
        is_a_start_time = influence.kind == "clock" and influence.pace is Pace.CONVERSATION
        is_unmarked |= layout.is_a_piece and is_a_start_time and not tends_its_cache(layout.context.index)
        is_openai_or_gemini = layout.syntax in ("openai", "gemini") or layout.provider == "gemini" or is_unmarked
        matches_tokens = layout.model.matching == "tokens" if layout.model else is_openai_or_gemini
        if not matches_tokens or block.tier != "system" or layout.markers or layout.provider == "anthropic":
            return False
        before = influence.leaf.offset + sum(layout.walk(other).offset for other in layout.blocks[: block.index])
        return self._behind(block, influence) < _A_SENTENCE <= before

    def _follows_unseen_blocks(self, block: Block) -> bool:
        """A short block that is added to those of an existing prompt leaves their breakpoints alone."""
        ahead = [other for other in self.layout.tier(block.tier) if other.index < block.index]
        is_short = self.layout.walk(block).offset < A_PAGE
        return (
            self.layout.is_partial and is_short and any(other.is_many for other in ahead) and block.holder is not None
        )

    def _shared(self, marker: Marker | None) -> list[Block]:
        last = marker.index if marker and not marker.is_automatic else -1
        return [block for block in self.layout.blocks if block.tier != "messages" or block.index <= last]

    def _is_too_short(self, marker: Marker | None) -> bool:
        layout, blocks = self.layout, self._shared(marker)
        if layout.arguments.base:
            return False
        for block in blocks:
            printed = (leaf.value for leaf in layout.walk(block).leaves if not leaf.fork)
            unknowns = [value for value in printed if isinstance(value, Unknown)]
            has_objects = layout.contents.extent(block.content).may_be_long and not unknowns
            others = (value for value in unknowns if value.original not in self.varying)
            if has_objects or block.is_many or any(value.hint not in ("int", "float", "bool") for value in others):
                return False
        return layout.extent(blocks).most < layout.minimum * BYTES_PER_TOKEN * 0.6

    @property
    def _is_seen_to_be_long(self) -> bool:
        layout = self.layout
        is_a_hook = bool(layout.shape.agent or layout.shape.each_turn)
        return is_a_hook or (not layout.is_partial and tends_its_cache(layout.context.index))

    @cached_property
    def _has_much_to_share(self) -> bool:
        is_long = self.layout.extent(self._shared(None)).most >= self.layout.minimum * BYTES_PER_TOKEN
        return is_long or (self._has_a_file and not self._serves_one_job)

    @cached_property
    def _has_a_file(self) -> bool:
        leaves = (leaf for block in self._shared(None) for leaf in self.layout.walk(block).leaves if not leaf.fork)
        return any(isinstance(v, Unknown) and v.kind == "fixed" and v.hint == "str" for v, *_ in leaves)

    @cached_property
    def _serves_one_job(self) -> bool:
        """Say whether the function that makes the prompt also holds all its turns, with nobody to answer."""
        layout = self.layout
        scope = layout.context.levels[-1].occurrence.scope
        if scope.parent is None or any(says(name, "turn-lists") for name in scope.parameters):
            return False
        if layout.shape.agent:
            return self._is_run_once()
        is_own = all(any(layout.context.is_turn_loop(r.loop) for r in block.around.repeats) for block in layout.history)
        waits = any(isinstance(call.func, ast.Name) and call.func.id == "input" for call in scope.calls)
        return bool(layout.history) and is_own and not waits

    def _is_run_once(self) -> bool:
        """Say whether an agent is only a local variable, on which one call is made with no history."""
        occurrence, frame = self.layout.context.levels[0]
        made = (b for history in frame.flow.bindings.values() for b in history if isinstance(b, Assigned))
        name = next((binding.name for binding in made if binding.value is occurrence.node), None)
        uses = [node for node in occurrence.scope.names.get(name or "", ()) if isinstance(node.ctx, ast.Load)]
        runs = [call for call in occurrence.scope.calls if getattr(call.func, "value", None) in uses]
        given = (keyword.arg or "" for call in runs for keyword in call.keywords)
        is_repeated = any(statement.loops for call in runs for statement in frame.flow.statements_on(call.lineno))
        has_history = any(says(word, "turn-lists") for word in (*given, *(last_name(a) for c in runs for a in c.args)))
        return len(uses) == len(runs) == 1 and not is_repeated and not has_history

    def _is_settled_before_the_turns(self, influence: Influence) -> bool:
        places = [influence.span, *(step.span for step in influence.trail)]
        return influence.pace < Pace.REQUEST or self.layout.context.is_made_before_loop(places)


def _is_kept_in_a_store(influence: Influence) -> bool:
    """What is read from a store changes only when that is written, which for most stores is seldom."""
    return influence.kind == "stored" or getattr(influence.leaf.value, "form", "") == "asker"


def _is_a_listing(influence: Influence) -> bool:
    return influence.kind == "order" and getattr(influence.leaf.value, "form", "") not in _IN_MEMORY


def _has_no_marker_to_cache_by(layout: Layout) -> bool:
    return layout.provider == "anthropic" and not (layout.markers or layout.is_partial or layout.arguments.base)


def is_never_cached(layout: Layout, trail: Trail) -> bool:
    """Say whether its provider caches only what is marked, and nothing in the project marks anything."""
    index = layout.context.index
    if not _has_no_marker_to_cache_by(layout) or tends_its_cache(index):
        return False
    # What is built far from this request may go to another provider as well.
    return calls_in(trail) < _NEAR_CALLS or not _has_any(index, Use.PACKAGE, vocabulary().caching_unasked)


def tends_its_cache(index: Index) -> bool:
    """Say whether a project sets breakpoints anywhere. Its prompts are then long, also those that are not in sight."""
    return _has_any(index, Use.MENTION, (*KEYS, *CACHING_SWITCHES))


def _has_any(index: Index, use: Use, names: Iterable[str]) -> bool:
    return any(index.symbols.files_with(use, name) for name in sorted(names))

"""Whether a change is worth mending: is there a later request that would have read the prefix, and how much is lost?"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from prefixlint.analyses.roles import REQUEST_DATA, Influence
from prefixlint.flow.build import flow_of
from prefixlint.flow.graph import Assigned
from prefixlint.flow.inputs import inputs_of, names_in
from prefixlint.knowledge.vocabulary import says
from prefixlint.layouts.layout import BYTES_PER_TOKEN, Layout
from prefixlint.layouts.parts import Block, Marker
from prefixlint.source.module import last_name
from prefixlint.values.kinds import Unknown
from prefixlint.values.trail import Pace

_A_SENTENCE = 200  # bytes; less fixed text than this behind a value is not worth a warning
_IN_MEMORY = ("set", "completion")

Slight = Literal["", "at the end", "too short", "one job", "little shared", "own block"]
"""Why little is lost; "" if much may be."""


class Stakes:
    def __init__(self, layout: Layout, influences: Sequence[tuple[Block, Influence]]) -> None:
        self.layout = layout
        self.varying = {found.leaf.value.original for _, found in influences}

    def of(self, block: Block, influence: Influence, marker: Marker | None) -> Slight:
        """`marker` is the first breakpoint that the change defeats."""
        layout = self.layout
        # What stays the same through a conversation costs only the text that conversations have in common.
        is_per_conversation = influence.pace <= Pace.CONVERSATION
        if (layout.is_one_shot or influence.pace is Pace.CONVERSATION) and self._closes_the_text(block, influence):
            return "at the end"
        if layout.is_one_shot and self._is_too_short(marker):
            return "too short"
        if influence.kind in ("clock", "random") and not influence.leaf.fork:
            return ""
        if influence.pace is Pace.CONVERSATION and self._follows_unseen_blocks(block):
            return "own block"
        is_never_marked = layout.provider == "anthropic" and not (
            layout.markers or layout.is_partial or layout.arguments.base
        )
        if (influence.kind == "identity" and is_never_marked) or (
            block.tier == "messages" and layout.is_a_piece and influence.kind in ("order", "json") and not marker
        ):
            return "little shared"
        if marker or self._has_much_to_share:
            return ""
        is_data = influence.kind in REQUEST_DATA or influence.leaf.fork
        if (layout.is_one_shot and is_data) or self._lists_its_own_folder(influence):
            return "little shared"
        if self._serves_one_job and (layout.shape.agent or self._is_settled_before_the_turns(influence)):
            return "one job"
        is_ids = is_per_conversation and influence.kind == "identity" and not layout.is_a_piece
        return "little shared" if is_ids and self._is_too_short(None) else ""

    def _lists_its_own_folder(self, influence: Influence) -> bool:
        """What is installed with the code has one order on each machine, so only the fixed text is lost."""
        is_a_listing = influence.kind == "order" and getattr(influence.leaf.value, "form", "") not in _IN_MEMORY
        if not is_a_listing or not (found := self.layout.context.statement_at(influence.span)):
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
        is_openai_or_gemini = layout.syntax in ("openai", "gemini") or layout.provider == "gemini" or is_unmarked
        matches_tokens = layout.model.matching == "tokens" if layout.model else is_openai_or_gemini
        if not matches_tokens or block.tier != "system" or layout.markers or layout.provider == "anthropic":
            return False
        later = sum(layout.walk(other).offset for other in layout.tier("system") if other.index >= block.index)
        before = influence.leaf.offset + sum(layout.walk(other).offset for other in layout.blocks[: block.index])
        return later - influence.leaf.offset < _A_SENTENCE <= before

    def _follows_unseen_blocks(self, block: Block) -> bool:
        """A short block that is added to those of an existing prompt leaves their breakpoints alone."""
        ahead = [other for other in self.layout.tier(block.tier) if other.index < block.index]
        is_short = self.layout.walk(block).offset < _A_SENTENCE * 10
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

    @cached_property
    def _has_much_to_share(self) -> bool:
        layout, blocks = self.layout, self._shared(None)
        leaves = (leaf.value for block in blocks for leaf in layout.walk(block).leaves if not leaf.fork)
        has_file = any(isinstance(value, Unknown) and value.kind == "fixed" and value.hint == "str" for value in leaves)
        return (has_file and not self._serves_one_job) or layout.extent(blocks).most >= layout.minimum * BYTES_PER_TOKEN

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

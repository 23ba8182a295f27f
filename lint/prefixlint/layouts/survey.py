"""Every request in a file, laid out once for each chain of callers that tells something new."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import IntEnum
from functools import partial

from prefixlint.evaluation.callers import CallSite, arguments_at, callers_of, resolve
from prefixlint.evaluation.evaluator import Evaluator
from prefixlint.evaluation.exits import all_hold
from prefixlint.evaluation.frame import Frame
from prefixlint.evaluation.functions import Bound, bind
from prefixlint.evaluation.objects import aged
from prefixlint.flow.build import flow_of
from prefixlint.flow.occurrences import Occurrence, occurrences_on
from prefixlint.knowledge.tables import Tables
from prefixlint.layouts.assemble import assemble
from prefixlint.layouts.contents import Contents
from prefixlint.layouts.context import Context, Level
from prefixlint.layouts.layout import Layout
from prefixlint.limits import LIMITS
from prefixlint.requests.draft import unread
from prefixlint.requests.senders import is_sending
from prefixlint.requests.shapes import MARKED, PIECES, makes_system_text, shape_sites
from prefixlint.requests.sites import Site, table_sites
from prefixlint.requests.triggers import Triggers
from prefixlint.source.module import Module, Scope, lines_at
from prefixlint.source.project import Project
from prefixlint.values.kinds import Instance, Unknown
from prefixlint.values.meter import Exhausted, Meter, within
from prefixlint.values.truth import outcome

_A_PAGE = 2_000  # bytes


class _Stake(IntEnum):
    """How much a request is seen to have to lose, which decides how much work its callers are worth."""

    PLAIN = 0
    LONG = 1
    MARKED = 2


class Survey:
    def __init__(self, project: Project, tables: Tables, triggers: Triggers, meter: Meter) -> None:
        self.meter = meter
        self.triggers = triggers
        self.project = project
        self.tables = tables
        self.machine = Evaluator(project, tables.sources)
        self.contents = Contents()
        self._chain_steps_left = list(LIMITS.file_chain_steps)
        self._made: list[Layout] = []
        self._layouts: dict[tuple[str, bool], list[Layout]] = {}

    def layouts(self, module: Module, follows_callers: bool = True) -> list[Layout]:
        key = module.path, follows_callers
        if key not in self._layouts:
            found = self._layouts[key] = []
            for sites in self._sites(module):
                # The first reading that fits wins: a table's entry before a mere shape.
                found += next(filter(None, (self._along_chains(site, follows_callers) for site in sites)), ())
        return self._layouts[key]

    def close(self) -> None:
        """Free the layouts and their values, which hold each other."""
        for layout in self._made:
            layout.__dict__.clear()
        self.machine.release()

    @contextmanager
    def working_on(self, layout: Layout) -> Iterator[None]:
        """Give a layout's values, most of which are worked out only when a rule reads them, their own allowance."""
        self.meter.left = LIMITS.context_steps if layout.context.callers else LIMITS.steps
        try:
            yield
        except Exhausted:
            layout.is_limited = True

    def _sites(self, module: Module) -> Iterator[list[Site]]:
        offsets, shapes, words, has_templates = self.triggers.sight(module.text, self.project.words(module.path))
        self.project.interests.surveyed.add(module.path)
        lines = list(dict.fromkeys(lines_at(module.text, offsets)))
        for line in lines:
            if "def " in module.lines[line - 1] and makes_system_text(scope := module.scope_at(line)):
                yield from ([site] for occurrence in _returns(scope) for site in shape_sites(occurrence, False))
        for occurrence in occurrences_on(module, lines):
            shaped = [] if isinstance(occurrence.node, ast.Return) else list(shape_sites(occurrence, has_templates))
            if sites := [*(table_sites(occurrence, shapes, words) if words else ()), *shaped[:1]]:
                yield sites
            yield from ([site] for site in shaped[1:])

    def _along_chains(self, site: Site, follows_callers: bool) -> list[Layout]:
        """Lay a request out by itself, then from its callers outwards for as long as the allowance lasts."""
        self.meter.left = LIMITS.steps
        root = self._laid_out(site, ())
        if root is None:
            return []
        cost = LIMITS.steps - self.meter.left
        depth = LIMITS.partial_caller_depth if root.is_partial else LIMITS.caller_depth
        found: list[tuple[tuple[CallSite, ...], Layout]] = [((), root)]
        self.meter.left = LIMITS.steps
        stake = within(LIMITS.turn_steps, lambda: _stake(root), _Stake.PLAIN)
        most = min(LIMITS.chain_steps[stake], self._chain_steps_left[stake])
        self.meter.left = given = max(most, LIMITS.least_chain_steps)
        for chain, layout in found if follows_callers else ():
            layout.context.is_final = False
            with suppress(Exhausted):
                callers = self._callers_worth_following(layout)
                layout.context.is_final = not callers
                has_room = len(chain) < (1 if root.shape is MARKED else depth) and cost < self.meter.left
                room = LIMITS.contexts - len(found) if has_room else 0
                is_adapter = cost > LIMITS.wrapper_steps and _stake(layout) is _Stake.PLAIN
                # A call that hands over whole messages is laid out by itself, and a long adapter adds little to that.
                wanted = [caller for caller in callers if not (is_adapter and is_sending(caller.call))]
                for caller in wanted[:room]:
                    if outer := self._laid_out(site, (*chain, caller)):
                        found.append(((*chain, caller), outer))
                layout.is_superseded = 0 < len(callers) == len(wanted) <= min(room, LIMITS.callers - 1)
        self._chain_steps_left[stake] -= given - self.meter.left
        return [layout for chain, layout in found if not chain or not layout.is_superseded]

    def _laid_out(self, site: Site, chain: tuple[CallSite, ...]) -> Layout | None:
        levels = self.levels(site.occurrence, chain)
        if levels is None:
            return None
        layout, context = None, Context(levels)
        try:
            if draft := site.read(levels[0].at):
                if site.occurrence.scope.parent is None:
                    self.project.interests.whole.add(site.span.path)
                context.is_sent = draft.shape not in PIECES
                layout = assemble(draft, site.span, context, self.machine, self.tables, self.contents)
                self._made.append(layout)
                layout.siblings = partial(self._siblings, layout)
                for block in layout.tier("tools", "system"):
                    layout.walk(block)
        except Exhausted:
            if chain:
                raise
            self.meter.left = LIMITS.turn_steps
            layout = layout or assemble(unread(site.span), site.span, context, self.machine, self.tables, self.contents)
            layout.is_limited, self.meter.left = True, 0
        return layout

    def _callers_worth_following(self, layout: Layout) -> list[CallSite]:
        scopes = [level.occurrence.scope for level in layout.context.levels]
        callers = callers_of(self.machine, scopes[-1]) if scopes[-1].parent and _needs_callers(layout) else []
        return [caller for caller in callers if caller.occurrence.scope not in scopes]

    def levels(self, occurrence: Occurrence, chain: Sequence[CallSite]) -> tuple[Level, ...] | None:
        """Activate each function of a chain from the outside in; None if some call on it is never made."""
        occurrences = [occurrence, *(caller.occurrence for caller in chain)]
        root = occurrences[-1].scope
        machine = self.machine
        frame = (
            Frame(machine, root, {}, machine.open_frame(root.parent), "root")
            if root.parent
            else machine.open_frame(root)
        )
        levels = [Level(occurrences[-1], frame)]
        for caller, inner in zip(reversed(chain), reversed(occurrences[:-1]), strict=True):
            bound = resolve(caller, inner.scope, frame)
            if not isinstance(bound, Bound):
                return None
            if isinstance(bound.receiver, Instance) and inner.scope.name != "__init__":
                bound = bound._replace(receiver=aged(machine, bound.receiver))
            frame = Frame(machine, inner.scope, bind(bound, arguments_at(caller, frame)), bound.closure, "bound", frame)
            levels.insert(0, Level(inner, frame))
        is_dead = chain and any(
            outcome(all_hold(level.frame, level.occurrence.statement.guards)) is False for level in levels
        )
        return None if is_dead else tuple(levels)

    def _siblings(self, layout: Layout) -> list[Layout]:
        modules = dict.fromkeys(level.frame.module for level in layout.context.levels)
        own = layout.context.levels[0].frame.module
        left = self.meter.left
        found = [other for module in modules for other in self.layouts(module, follows_callers=module is own)]
        self.meter.left = left
        return [other for other in found if other is not layout and other.shape is not MARKED]


def _returns(scope: Scope) -> Iterator[Occurrence]:
    return (
        Occurrence(scope, statement, (), statement.node)
        for statement in flow_of(scope).statements
        if isinstance(statement.node, ast.Return)
    )


def _stake(layout: Layout) -> _Stake:
    if layout.markers or layout.shape is MARKED:
        return _Stake.MARKED
    return _Stake.LONG if layout.extent(layout.tier("tools", "system")).least > _A_PAGE else _Stake.PLAIN


def _needs_callers(layout: Layout) -> bool:
    """Say whether the outermost function's callers could change what the rules make of a layout."""
    if layout.shape is MARKED:
        return any(marker.edit for marker in layout.markers) or not layout.markers
    if not layout.is_partial and _stake(layout) is not _Stake.PLAIN:
        return True  # loops and parallel calls further out matter
    owner = layout.context.levels[-1].occurrence.scope.span
    blocks = [block for block in layout.blocks if not layout.is_partial or block.tier != "messages" or block.is_history]
    values = [leaf.value for block in blocks if not block.is_history for leaf in layout.walk(block).leaves]
    values += [leaf.value for tier in ("tools", "system") for _, leaf in layout.deciders(tier)]
    values += layout.history_origins.values()
    values += [layout.arguments.base] if layout.arguments.base else []
    values += [leaf.value for leaf in layout.leaves_of(layout.setting("prompt_cache_key"))]
    values += [
        inner
        for value in values
        if isinstance(value, Unknown) and value.arguments
        for inner in value.arguments.cheap_values()
    ]
    return any(isinstance(value, Unknown) and value.kind == "parameter" and value.owner == owner for value in values)

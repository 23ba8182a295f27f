"""Every request in a file, laid out once for each chain of callers that tells something new."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from prefixlint.evaluation.callers import CallSite, arguments_at, callers_of, resolve
from prefixlint.evaluation.evaluator import Evaluator
from prefixlint.evaluation.exits import all_hold
from prefixlint.evaluation.frame import Frame
from prefixlint.evaluation.functions import Bound, bind
from prefixlint.evaluation.objects import aged
from prefixlint.flow.build import flow_of
from prefixlint.flow.spots import Spot, spots_matching
from prefixlint.knowledge.tables import Tables
from prefixlint.layouts.assemble import assemble
from prefixlint.layouts.contents import Contents
from prefixlint.layouts.context import Context, Level
from prefixlint.layouts.layout import Layout
from prefixlint.layouts.shapes import MAKES_SYSTEM_TEXT, MARKED, PATTERN, TEMPLATE_USES, shape_sites
from prefixlint.layouts.sites import Site, is_mentioned, table_sites, words_for
from prefixlint.limits import LIMITS
from prefixlint.source.module import Module
from prefixlint.source.project import Project
from prefixlint.values.kinds import Instance, Unknown
from prefixlint.values.truth import outcome


class Survey:
    def __init__(self, project: Project, tables: Tables) -> None:
        self.project = project
        self.tables = tables
        self.machine = Evaluator(project, tables.sources)
        self.contents = Contents()
        self._layouts: dict[tuple[str, bool], list[Layout]] = {}

    def layouts(self, module: Module, follows_callers: bool = True) -> list[Layout]:
        key = module.path, follows_callers
        if key not in self._layouts:
            found = self._layouts[key] = []
            for sites in self._sites(module):
                # The first reading that fits wins: a table's entry before a mere shape.
                found += next(filter(None, (list(self._along_chains(site, follows_callers)) for site in sites)), ())
        return self._layouts[key]

    @contextmanager
    def working_on(self, layout: Layout) -> Iterator[None]:
        """Give a layout's values, most of which are worked out only when a rule reads them, their own allowance."""
        self.machine.fuel, self.machine.nesting = LIMITS.context_steps if layout.context.callers else LIMITS.steps, 0
        yield
        layout.is_limited |= self.machine.fuel < 0

    def _sites(self, module: Module) -> Iterator[list[Site]]:
        text = module.text
        shapes = [shape for shape in self.tables.shapes if is_mentioned(shape, text.__contains__, text.__contains__)]
        words = words_for(shapes, module)
        has_templates = "langchain" in text or bool(re.search(r"chain\w*\.a?(?:invoke|stream)\(", text))
        calls = "|".join(sorted(map(re.escape, words | set(TEMPLATE_USES if has_templates else ()))))
        pattern = re.compile(rf"{PATTERN}|(?:{calls})\b" if calls else PATTERN)
        for spot in spots_matching(module, pattern):
            if isinstance(spot.node, ast.FunctionDef | ast.AsyncFunctionDef) and MAKES_SYSTEM_TEXT.search(
                spot.node.name
            ):
                yield from ([site] for inner in _returns(spot) for site in shape_sites(inner, False))
            shaped = list(shape_sites(spot, has_templates))
            if sites := [*(table_sites(spot, shapes, words) if words else ()), *shaped[:1]]:
                yield sites
            yield from ([site] for site in shaped[1:])

    def _along_chains(self, site: Site, follows_callers: bool) -> Iterator[Layout]:
        chains: list[tuple[CallSite, ...]] = [()]
        for chain in chains:
            self.machine.fuel = LIMITS.steps if not chain else LIMITS.context_steps
            levels = self.levels(site.spot, chain)
            draft = levels and site.read(levels[0].at)
            if not levels or not draft:
                continue
            layout = assemble(draft, site.span, Context(levels), self.machine, self.tables, self.contents)
            layout.siblings = lambda layout=layout: self._siblings(layout)  # type: ignore[misc]
            scope = levels[-1].spot.scope
            callers = (
                callers_of(self.machine, scope) if follows_callers and scope.parent and _needs_callers(layout) else []
            )
            callers = [
                caller for caller in callers if all(caller.spot.scope is not level.spot.scope for level in levels)
            ]
            depth = (
                1
                if draft.shape is MARKED
                else LIMITS.partial_caller_depth
                if layout.is_partial
                else LIMITS.caller_depth
            )
            room = LIMITS.contexts - len(chains) if len(chain) < depth else 0
            chains += [(*chain, caller) for caller in callers[:room]]
            layout.context.is_final = not callers
            layout.is_superseded = bool(callers) and len(callers) <= room
            if not chain or not layout.is_superseded:
                yield layout

    def levels(self, spot: Spot, chain: Sequence[CallSite]) -> tuple[Level, ...] | None:
        """Activate each function of a chain from the outside in; None if some call on it is never made."""
        spots = [spot, *(caller.spot for caller in chain)]
        root = spots[-1].scope
        machine = self.machine
        frame = (
            Frame(machine, root, {}, machine.open_frame(root.parent), "root")
            if root.parent
            else machine.open_frame(root)
        )
        levels = [Level(spots[-1], frame)]
        for caller, inner in zip(reversed(chain), reversed(spots[:-1]), strict=True):
            bound = resolve(caller, inner.scope, frame)
            if not isinstance(bound, Bound):
                return None
            if isinstance(bound.receiver, Instance) and inner.scope.name != "__init__":
                bound = bound._replace(receiver=aged(machine, bound.receiver))
            frame = Frame(machine, inner.scope, bind(bound, arguments_at(caller, frame)), bound.closure, "bound", frame)
            levels.insert(0, Level(inner, frame))
        is_dead = chain and any(
            outcome(all_hold(level.frame, level.spot.statement.guards)) is False for level in levels
        )
        return None if is_dead else tuple(levels)

    def _siblings(self, layout: Layout) -> list[Layout]:
        modules = dict.fromkeys(level.frame.module for level in layout.context.levels)
        own = layout.context.levels[0].frame.module
        found = (other for module in modules for other in self.layouts(module, follows_callers=module is own))
        return [other for other in found if other is not layout and other.shape is not MARKED]


def _returns(spot: Spot) -> Iterator[Spot]:
    assert isinstance(spot.node, ast.FunctionDef | ast.AsyncFunctionDef)
    scope = spot.scope.module.scope_at(spot.node.lineno)
    return (
        Spot(scope, statement, (), statement.node)
        for statement in flow_of(scope).statements
        if isinstance(statement.node, ast.Return)
    )


def _needs_callers(layout: Layout) -> bool:
    """Say whether the outermost function's callers could change what the rules make of a layout."""
    if layout.shape is MARKED:
        return any(marker.edit for marker in layout.markers) or not layout.markers
    if not layout.is_partial and (layout.markers or layout.extent(layout.tier("tools", "system")).least > 2000):
        return True  # loops and parallel calls further out matter
    owner = layout.context.levels[-1].spot.scope.span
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
        for inner in value.arguments.values()
    ]
    return any(isinstance(value, Unknown) and value.kind == "parameter" and value.owner == owner for value in values)

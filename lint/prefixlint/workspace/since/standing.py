"""Which findings the base had too, and which of those now cost more."""

from collections.abc import Callable, Hashable, Iterable, Mapping

from prefixlint.findings import SEVERITY_RANK, Finding, Loss
from prefixlint.span import Span
from prefixlint.workspace.since.edits import SourceEdits
from prefixlint.workspace.since.snapshot import Fault, Sites, Snapshot

_WORTH_SAYING = 500  # tokens
_Key = Callable[[Fault], Hashable]


class Standings:
    def __init__(self, before: Snapshot, after: Snapshot, earlier: Mapping[int, int], edits: SourceEdits) -> None:
        """`earlier` leads from the index of a request in `after` to its index in `before`."""
        self._before, self._after, self._earlier = before, after, earlier
        self._edits = edits
        self._survivors = set(earlier.values())
        self._sites = Sites(request.drawing for request in after.requests)
        self._spoilt = {(fault.code, index) for fault in before.faults if fault.rank for index in fault.losses}
        self._known: dict[Hashable, Fault] = {}
        self._left = {fault[:3]: fault for fault in before.faults}
        # From the surest sign to the weakest. A fault of the base accounts for one of today's.
        in_place: _Key = lambda f: (f.cause_wording, f.wording, f.cause.path, f.scope)  # noqa: E731
        self._match(in_place, self._share_a_request)
        self._match(lambda f: (f.cause_wording, f.wording), self._share_a_request)
        self._match(in_place, lambda old, new: True)
        self._match(lambda f: f.cause_wording.text, self._share_a_request)
        self._match(lambda f: f.cause_wording.outline, self._share_a_request)
        self._match(lambda f: f.cause_wording.text, self._may_have_moved)
        self._match(lambda f: f.cause_wording.outline, self._may_have_moved)
        self._match(lambda f: (), self._share_a_request)
        self._match(lambda f: (f.cause.path, f.scope), self._may_have_moved)
        self._match_repeats()

    def is_known(self, finding: Finding) -> bool:
        return (finding.code, finding.cause, finding.span) in self._known

    def was_out_of_reach(self, finding: Finding) -> bool:
        """Say whether a limit on work may have hidden it in the base."""
        earlier = (self._earlier.get(index) for index in self._sites.spoilt_by(finding))
        return any(index is not None and self._before.requests[index].drawing.is_cut_short for index in earlier)

    def why_worse(self, finding: Finding) -> str:
        """Say how a known finding has come to cost more; "" if it has not."""
        old = self._known[finding.code, finding.cause, finding.span]
        steps = [finding.span, *(step.span for step in finding.trace)]
        # A hint also becomes a warning when a prompt grows, or when a doubt is cleared up somewhere else.
        if SEVERITY_RANK[finding.severity] > old.rank and (old.rank or self._was_edited(finding, steps)):
            return f"Before this change it was only a {list(SEVERITY_RANK)[old.rank]}."
        for index in self._sites.spoilt_by(finding):
            if (earlier := self._earlier.get(index)) is None:
                continue
            was, now = self._before.requests[earlier].drawing, self._after.requests[index].drawing
            if earlier not in old.losses:
                was_clean = (finding.code, earlier) not in self._spoilt and was.cached_parts
                if was_clean and (was.is_followed or any(map(self._edits.adds_call, steps))):
                    return "Before this change it did not reach this request."
            elif (lost := old.losses[earlier]) and finding.loss and lost.tokens:
                if finding.loss.is_every_request and not lost.is_every_request:
                    return "Before this change only some requests missed."
                if _has_moved_ahead(lost, was.loss, finding.loss, now.loss):
                    return f"Before this change a miss lost only {lost.tokens:,} tokens."
        return ""

    def _was_edited(self, finding: Finding, steps: list[Span]) -> bool:
        places = [finding.span] if self.was_out_of_reach(finding) else [finding.span, finding.cause]
        return any(map(self._edits.adds_line, steps)) or any(map(self._edits.touches_function, places))

    def _match(self, key: _Key, fits: Callable[[Fault, Fault], bool]) -> None:
        stock: dict[Hashable, list[Fault]] = {}
        for old in self._left.values():
            stock.setdefault((old.code, key(old)), []).append(old)
        for new in self._unmatched():
            fitting = [old for old in stock.get((new.code, key(new)), ()) if old[:3] in self._left and fits(old, new)]
            if fitting:
                self._known[new[:3]] = self._left.pop(min(fitting, key=lambda old: abs(old.rank - new.rank))[:3])

    def _match_repeats(self) -> None:
        """A known cause may be seen at one more place on its way into the same request, and the other way round."""
        pairs = [(new, self._known[new[:3]]) for new in self._after.faults if new[:3] in self._known]
        by_place = {(new.code, place): old for new, old in pairs for place in (new.cause, new.span)}
        for new in self._unmatched():
            for old in filter(None, (by_place.get((new.code, place)) for place in (new.cause, new.span))):
                if self._share_a_request(old, new) or not new.losses:
                    self._known[new[:3]] = old

    def _unmatched(self) -> Iterable[Fault]:
        return sorted((fault for fault in self._after.faults if fault[:3] not in self._known), key=lambda f: -f.rank)

    def _share_a_request(self, old: Fault, new: Fault) -> bool:
        return any(self._earlier.get(index) in old.losses for index in new.losses)

    def _may_have_moved(self, old: Fault, new: Fault) -> bool:
        """It has not if one request was mended and another, which was there too, was spoilt."""
        return self._survivors.isdisjoint(old.losses) or not any(index in self._earlier for index in new.losses)


def _has_moved_ahead(lost: Loss, whole: Loss | None, now_lost: Loss, now_whole: Loss | None) -> bool:
    """More is lost and less is spared. A prompt that only grew behind a known fault spares as much as it did."""
    if whole is None or now_whole is None:
        return False
    less_spared = (whole.tokens - lost.tokens) - (now_whole.tokens - now_lost.tokens)
    return min(now_lost.tokens - lost.tokens, less_spared) >= _WORTH_SAYING

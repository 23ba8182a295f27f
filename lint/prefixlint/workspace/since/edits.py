"""What the change did to the source. The analysis has limits, so a difference in its results alone proves little."""

from collections.abc import Callable, Iterable

from prefixlint.span import Span
from prefixlint.workspace.identity import essence, scope
from prefixlint.workspace.texts import Texts


class SourceEdits:
    """Code is counted in its file, since a line that was there already may have been copied."""

    def __init__(self, today: Texts, read_old: Callable[[str], bytes | None]) -> None:
        self._today, self._read_old = today, read_old
        self._old: dict[str, Texts] = {}
        self._essences: dict[str, tuple[str, str]] = {}

    def adds_line(self, span: Span) -> bool:
        return self._growth(span.path, self._today[span.path].line(span.line)) > 0

    def adds_call(self, span: Span) -> bool:
        """Say whether a span is a call of something that its file called less often before."""
        callee, is_call, _ = self._today.covered(span).partition("(")
        return bool(is_call) and self._growth(span.path, callee) > 0

    def removes(self, old: Span, users: Iterable[str]) -> bool:
        """Say whether a line of the base is gone, or one of these files calls its function less often."""
        texts = self._before(old.path)
        function = scope(old, texts).rpartition(".")[2]
        if self._growth(old.path, texts.covered(old)) < 0:
            return True
        return bool(function) and any(self._growth(path, function) < 0 for path in {old.path, *users})

    def _growth(self, path: str, code: str) -> int:
        if path not in self._essences:
            old, new = (essence("\n".join(texts[path].lines)) for texts in (self._before(path), self._today))
            self._essences[path] = old, new
        (old, new), wanted = self._essences[path], essence(code)
        return new.count(wanted) - old.count(wanted) if wanted else 0

    def _before(self, path: str) -> Texts:
        if path not in self._old:
            self._old[path] = Texts("", {path: self._read_old(path) or b""})
        return self._old[path]

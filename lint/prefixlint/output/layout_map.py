"""`prefixlint map` for a terminal: a request's parts in the order that the provider reads them."""

from collections.abc import Iterator, Mapping, Sequence

from prefixlint.drawing import Drawing, DrawnPart
from prefixlint.findings import Finding
from prefixlint.output.places import Place
from prefixlint.output.terminal import Terminal, cells, printable
from prefixlint.workspace.texts import Texts

_PACE_STYLES = {
    "fixed": "green",
    "growing": "green",
    "slow": "cyan",
    "process": "yellow",
    "conversation": "yellow",
    "request": "red",
    "unknown": "dim",
}
_HEADINGS = "part", "tokens", "pace", "source"
_WIDTH_IN_A_PIPE = 120
_NARROWEST_TEXT = 24


def render(drawings: Mapping[Drawing, Sequence[Finding]], texts: Texts, terminal: Terminal) -> str:
    lines: list[str] = []
    for drawing, findings in drawings.items():
        lines += [*_lines(drawing, texts, terminal), *(_named(finding, texts, terminal) for finding in findings), ""]
    return "".join(line + "\n" for line in lines)


def _named(finding: Finding, texts: Texts, terminal: Terminal) -> str:
    grade = terminal.paint(f"{finding.severity}[{finding.code}]", finding.severity)
    return f"  {grade} {finding.rule}  {terminal.paint(Place.of(finding.span, texts).to_line, 'dim')}"


def _lines(drawing: Drawing, texts: Texts, terminal: Terminal) -> Iterator[str]:
    paint = terminal.paint
    facts = [drawing.api, drawing.model or "model unknown", "known only by its shape" if drawing.partial else ""]
    yield f"{paint(Place.of(drawing.span, texts).to_line, 'bold')}  {printable(', '.join(filter(None, facts)))}"
    if drawing.callers:
        yield paint("called from " + " < ".join(Place.of(span, texts).to_line for span in drawing.callers), "dim")

    rows = [_row(part, texts) for part in drawing.parts]
    widths = [max(map(cells, column)) for column in zip(_HEADINGS, *rows, strict=True)]
    indent = 4 + sum(widths) + 2 * len(widths)
    width = min(terminal.width or _WIDTH_IN_A_PIPE, _WIDTH_IN_A_PIPE)
    terminal = terminal._replace(width=width)
    # Where there is no room for a column of text, it goes under its row.
    beside = width - indent >= _NARROWEST_TEXT
    indent = indent if beside else 6
    # A reason stands under the pace that it explains.
    reason_indent = 8 + widths[0] + widths[1] if beside else indent
    if rows:
        yield paint(f"    {'  '.join(_padded(_HEADINGS, widths))}  {'text' if beside else ''}".rstrip(), "dim")

    label = said = None
    for index, (part, row) in enumerate(zip(drawing.parts, rows, strict=True)):
        if index == drawing.cached_parts:
            yield _boundary(index, width, terminal)
        rail = "  " + (paint("┃", "good") if index < drawing.cached_parts else paint("┆", "dim"))
        name, tokens, pace, source = _padded(("" if part.label == label else row[0], *row[1:]), widths)
        label = None if part.breakpoints else part.label
        style = _PACE_STYLES.get(part.pace, "")
        columns = f"{rail} {paint(name, 'bold')}  {tokens}  {paint(pace, style)}  {paint(source, 'dim')}"
        excerpt = _cut(printable(" ".join(part.excerpt.split())), width - indent)
        yield (f"{columns}  {excerpt}" if beside else columns).rstrip()
        if excerpt and not beside:
            yield rail + " " * (indent - 3) + excerpt
        reason = "; ".join(filter(None, ("not always sent" if part.optional else "", printable(part.reason))))
        if reason and reason != said:
            lines = terminal.wrap(reason, reason_indent)
            yield from (rail + " " * (reason_indent - 3) + paint(line, style) for line in lines)
        said = None if part.optional else reason
        for lifetime in part.breakpoints:
            yield "  " + paint(f"◆ breakpoint ({printable(lifetime)})", "frame")
    if drawing.cached_parts >= len(rows):
        yield _boundary(len(rows), width, terminal)
    yield from ("  " + line for line in terminal.wrap(printable(drawing.verdict), 2))


def _row(part: DrawnPart, texts: Texts) -> tuple[str, ...]:
    tokens = "?" if part.tokens is None else f"~{part.tokens:,}{'' if part.whole else '+'}"
    return printable(part.label), tokens, part.pace, Place.of(part.span, texts).to_line


def _padded(row: Sequence[str], widths: Sequence[int]) -> list[str]:
    gaps = [" " * (width - cells(cell)) for cell, width in zip(row, widths, strict=True)]
    return [row[0] + gaps[0], gaps[1] + row[1], row[2] + gaps[2], row[3] + gaps[3]]


def _boundary(cached_parts: int, width: int, terminal: Terminal) -> str:
    if cached_parts:
        return "  " + terminal.paint("┗━ the cached prefix ends here ".ljust(min(width - 2, 60), "━"), "good")
    return "  " + terminal.paint("━━ nothing is read from the cache ".ljust(min(width - 2, 60), "━"), "warning")


def _cut(text: str, room: int) -> str:
    if cells(text) <= room:
        return text
    text = text[: room - 1]
    while cells(text) >= room:
        text = text[:-1]
    return text + "…"

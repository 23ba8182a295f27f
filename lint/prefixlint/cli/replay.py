"""`prefixlint replay`."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from typing import BinaryIO

import click

from prefixlint.errors import UsageError
from prefixlint.knowledge.models import Models
from prefixlint.output.terminal import Terminal
from prefixlint.replay import document, text
from prefixlint.replay.log import read_log
from prefixlint.replay.outcome import Outcome
from prefixlint.replay.run import replay
from prefixlint.replay.totals import Totals
from prefixlint.workspace import settings
from prefixlint.workspace.paths import absolute

_JSON_IN_MEMORY = 2**22


@click.command("replay")
@click.argument("log", type=click.File("rb"))
@click.option("--output-format", "form", type=click.Choice(["full", "json"]), default="full", show_default=True)
@click.option("--config", metavar="FILE", help="Take the `model` and `models` settings from this TOML file.")
def command(log: BinaryIO, form: str, config: str | None) -> None:
    """Explain the cache misses in a log of real requests.

    LOG is JSON Lines, or `-` for standard input. Each line is a request body, or an object with the body under
    `request` and any of `time`, `first_byte`, `usage`, `conversation`, `workspace` and `betas`.

    Exits with 0 if no request missed, 1 if some did, and 2 for a line that cannot be read.
    """
    cwd = os.getcwd()
    tables = settings.load(absolute(config, cwd) if config else settings.nearest_settings(cwd, cwd), {}, cwd).tables
    outcomes = replay(read_log(log), Models(tables.get("models", ())), tables.get("model", ""))
    totals = Totals()
    try:
        (_print_json if form == "json" else _print_text)(outcomes, totals)
    except UsageError as error:
        raise UsageError(f"{log.name}: {error}") from None
    sys.exit(1 if totals.misses else 0)


def _print_json(outcomes: Iterable[Outcome], totals: Totals) -> None:
    # Held back until the log has been read, so that a bad line leaves no half of a document.
    with tempfile.SpooledTemporaryFile(_JSON_IN_MEMORY, "w+", encoding="ascii") as held:
        for piece in document.pieces(outcomes, totals):
            held.write(piece)
        held.seek(0)
        shutil.copyfileobj(held, sys.stdout)


def _print_text(outcomes: Iterable[Outcome], totals: Totals) -> None:
    terminal = Terminal.of(sys.stdout)
    for outcome in outcomes:
        if not totals.requests:
            print(terminal.paint(text.heading("line"), "bold"))
        totals.add(outcome)
        figures, result = text.row(outcome)
        print(figures + terminal.paint(result, "error" if outcome.is_miss else "green" if result == "hit" else ""))
        for line in text.details(outcome, "line"):
            print(line)
    print("\n".join(["", *text.summary(totals)]) if totals.requests else "The log holds no requests.")

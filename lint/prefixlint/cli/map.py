"""`prefixlint map`."""

import sys
from typing import Any

import click

from prefixlint.cli.options import file_options, order_for, report_failures
from prefixlint.cli.progress import progress_bar
from prefixlint.output import as_json, layout_map, summary
from prefixlint.output.places import Place
from prefixlint.output.terminal import Terminal, printable
from prefixlint.workspace.pipeline import lint


@click.command("map")
@click.option("--output-format", "form", type=click.Choice(["full", "json"]), default="full", show_default=True)
@file_options
def command(paths: tuple[str, ...], config: str | None, stdin_filename: str | None, form: str, **flags: Any) -> None:
    """Draw each request, and where its cached prefix ends.

    Shows the requests that are made in, or built from, each PATH (by default, the working folder).
    """
    # The picture is there to explain, so it leaves out no hint and nothing that a baseline knows.
    flags |= {"baseline": "", "min_severity": "hint"}
    order = order_for(paths, config, stdin_filename, flags)
    with progress_bar() as progress:
        outcome = lint(order._replace(draw=True, progress=progress))
    if form == "json":
        sys.stdout.write(as_json.render_map(outcome))
    else:
        sys.stdout.write(layout_map.render(outcome.drawings, outcome.texts, Terminal.of(sys.stdout)))
        print(summary.coverage(outcome.counts))
    report_failures(outcome)
    for finding in (finding for finding in outcome.findings if finding.rule == "unreadable-file"):
        print(f"{Place.of(finding.span, outcome.texts).to_line}: {printable(finding.message)}", file=sys.stderr)
    sys.exit(2 if outcome.failures else 0)

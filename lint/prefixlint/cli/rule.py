"""`prefixlint rule`."""

import json
import sys

import click

from prefixlint.errors import UsageError
from prefixlint.output.manual import page, summary
from prefixlint.output.terminal import Terminal
from prefixlint.workspace.names import find_rule, unknown_rule
from prefixlint_rules import Rule, catalogue


@click.command("rule")
@click.argument("name", required=False, metavar="[NAME|CODE]")
@click.option("--output-format", "form", type=click.Choice(["full", "json"]), default="full", show_default=True)
def command(name: str | None, form: str) -> None:
    """List the rules, or explain one."""
    rule = None if name is None else find_rule(name)
    if name is not None and rule is None:
        raise UsageError(unknown_rule(name))
    terminal = Terminal.of(sys.stdout)
    if form == "json":
        print(json.dumps(_described(rule) if rule else list(map(_described, catalogue())), indent=2))
    elif rule is None:
        _list(terminal)
    elif terminal.colour:
        from rich.console import Console
        from rich.markdown import Markdown

        Console(width=min(terminal.width or 100, 120)).print(Markdown(page(rule), code_theme="ansi_dark"))
    else:
        sys.stdout.write(page(rule))


def _described(rule: Rule) -> dict[str, str]:
    return {"code": rule.code, "name": rule.name, "summary": summary(rule), "explanation": rule.manual}


def _list(terminal: Terminal) -> None:
    width = max(len(rule.name) for rule in catalogue())
    for rule in catalogue():
        indent = len(rule.code) + width + 4
        text = ("\n" + " " * indent).join(terminal.wrap(summary(rule), indent))
        print(f"{terminal.paint(rule.code, 'frame')}  {terminal.paint(rule.name.ljust(width), 'bold')}  {text}")

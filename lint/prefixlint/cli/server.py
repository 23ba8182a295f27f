"""`prefixlint server`."""

from importlib.util import find_spec

import click

from prefixlint.errors import UsageError


@click.command("server")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False, help="Some editors always pass this.")
def command() -> None:
    """Run the language server on standard input and output."""
    if find_spec("pygls") is None:
        raise UsageError("the language server needs the extra `lsp`; add it with: pip install 'pygls>=2.1,<4'")
    from prefixlint.server.protocol import serve

    raise SystemExit(serve())

"""The `exactlogit` command."""

import sys

import typer

from exactlogit.cli.fit import fit
from exactlogit.errors import ExactLogitError

BAD_INPUT = 2

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(fit)


@app.callback()
def _describe() -> None:
    """Find the provably best subset of features for a logistic regression."""


def main() -> None:
    try:
        app()
    except ExactLogitError as error:
        print(f"exactlogit: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)

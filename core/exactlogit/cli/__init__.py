"""The `exactlogit` command."""

import gc
import io
import sys

import typer

from exactlogit.cli.compare import compare
from exactlogit.cli.evaluate import evaluate
from exactlogit.cli.export import export
from exactlogit.cli.fit import fit
from exactlogit.cli.help import GroupedCommand
from exactlogit.cli.path import path
from exactlogit.cli.plugins import plugins
from exactlogit.cli.predict import predict, sql
from exactlogit.cli.riskscore import riskscore
from exactlogit.cli.scorecard import scorecard
from exactlogit.cli.simulate import simulate
from exactlogit.cli.stability import stability
from exactlogit.cli.validate import validate
from exactlogit.errors import ExactLogitError
from exactlogit.runtime.interrupts import treat_sigterm_as_ctrl_c
from exactlogit.runtime.memory import memory_errors_explained
from exactlogit.runtime.outputs import printable

BAD_INPUT = 2

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
COMMANDS = (fit, scorecard, riskscore, validate, evaluate, predict, sql, path, stability)
for command in (*COMMANDS, compare, simulate, export, plugins):
    app.command(cls=GroupedCommand)(command)


@app.callback()
def _describe() -> None:
    """Find the provably best subset of features for a logistic regression."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # an ASCII locale must not choke on an accent
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(100_000)  # imports would otherwise spend a fifth of a short run in collections
    treat_sigterm_as_ctrl_c()
    try:
        with memory_errors_explained():
            app()
    except ExactLogitError as error:
        print(*map(printable, f"exactlogit: {error}".split("\n")), sep="\n", file=sys.stderr)
        sys.exit(BAD_INPUT)
    finally:
        gc.freeze()  # and so would the interpreter's exit

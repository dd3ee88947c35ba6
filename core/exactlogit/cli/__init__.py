"""The `exactlogit` command."""

import gc
import io
import sys
from collections.abc import Iterable
from importlib import import_module

import typer

from exactlogit.cli.help import GroupedCommand
from exactlogit.errors import ExactLogitError
from exactlogit.runtime.interrupts import treat_sigterm_as_ctrl_c
from exactlogit.runtime.memory import memory_errors_explained
from exactlogit.runtime.outputs import printable

BAD_INPUT = 2
# Each is a function in the module of its name, unless `ELSEWHERE` names another.
COMMANDS = (
    *("fit", "scorecard", "riskscore", "validate", "evaluate", "predict", "sql", "path"),
    *("stability", "compare", "simulate", "export", "plugins"),
)
ELSEWHERE = {"sql": "predict"}


def app_with(commands: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_describe)
    for name in commands:
        module = import_module(f"{__name__}.{ELSEWHERE.get(name, name)}")
        app.command(cls=GroupedCommand)(getattr(module, name))
    return app


def __getattr__(name: str) -> typer.Typer:
    """`app` has every command. A run builds only its own, which saves it a tenth of its time."""
    if name != "app":
        raise AttributeError(name)
    return app_with(COMMANDS)


def _describe() -> None:
    """Find the provably best subset of features for a logistic regression."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # an ASCII locale must not choke on an accent
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(100_000)  # imports would otherwise spend a fifth of a short run in collections
    treat_sigterm_as_ctrl_c()
    try:
        with memory_errors_explained():
            app_with(set(sys.argv[1:2]) & set(COMMANDS) or COMMANDS)()
    except ExactLogitError as error:
        print(*map(printable, f"exactlogit: {error}".split("\n")), sep="\n", file=sys.stderr)
        sys.exit(BAD_INPUT)
    finally:
        gc.freeze()  # and so would the interpreter's exit

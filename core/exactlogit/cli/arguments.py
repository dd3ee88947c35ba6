"""The arguments that name a table, which several commands share."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from exactlogit.api.options import Options
from exactlogit.data.dataset import Dataset
from exactlogit.data.examples import load_example
from exactlogit.errors import InputError
from exactlogit.runtime.outputs import printable

Parsed = TypeVar("Parsed", bound=Options)

File = Annotated[Path | None, typer.Argument(metavar="FILE", help="The table.", show_default=False)]
Target = Annotated[str | None, typer.Option(metavar="COL", help="The column of labels.")]
Example = Annotated[
    str | None, typer.Option(metavar="NAME", help="Use a bundled table: breast-cancer.")
]
Report = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write a report as one HTML page.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Write one JSON object to stdout.")]


def named_table(
    file: Path | None,
    target: str | None,
    example: str | None,
    given: dict[str, Any],
    kind: type[Parsed],
) -> tuple[Any, str | None, Parsed]:
    """The table, its target and the validated options. A config file may name the target too."""
    options = kind.parse({name: value for name, value in given.items() if name != "target"})
    return *table_and_target(file, target or given.get("target"), example, options), options


def table_and_target(
    file: Path | None, target: str | None, example: str | None, options: Options
) -> tuple[Any, str | None]:
    if (file is None) == (example is None):
        raise InputError("Name one table: a FILE, or --example breast-cancer.")
    if example is not None:
        return load_example(example), target or "y"
    if target is None and options.formula is None:
        raise InputError("Name the column of labels with --target.")
    return file, target


def load_dataset(
    file: Path | None,
    target: str | None,
    example: str | None,
    given: dict[str, Any],
    kind: type[Parsed],
) -> tuple[Dataset, Parsed]:
    from exactlogit.data.prepare import prepare

    table, target, options = named_table(file, target, example, given, kind)
    return prepare(table, target, options), options


def show(answer: Any, as_json: bool) -> None:
    if as_json:
        print_json(answer.to_dict())
    else:
        print(answer)


def print_json(answer: dict[str, Any]) -> None:
    """A program reads stdout, so the person who runs it gets the warnings on stderr."""
    print(json.dumps(answer, allow_nan=False))
    for warning in answer["warnings"]:
        print(f"Warning: {printable(warning)}", file=sys.stderr)

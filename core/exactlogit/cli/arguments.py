"""The arguments that name a table, which several commands share."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from exactlogit.api.options import Options
from exactlogit.data.dataset import Dataset
from exactlogit.errors import InputError

Parsed = TypeVar("Parsed", bound=Options)

File = Annotated[Path | None, typer.Argument(metavar="FILE", help="The table.", show_default=False)]
Target = Annotated[str | None, typer.Option(metavar="COL", help="The column of labels.")]
Example = Annotated[
    str | None, typer.Option(metavar="NAME", help="Use a bundled table: breast-cancer.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Write one JSON object to stdout.")]


def load_dataset(
    file: Path | None,
    target: str | None,
    example: str | None,
    given: dict[str, Any],
    kind: type[Parsed],
) -> tuple[Dataset, Parsed]:
    """Validate the options, then read the table. A config file may name the target too."""
    from exactlogit.data.examples import load_example
    from exactlogit.data.prepare import prepare

    options = kind.parse({name: value for name, value in given.items() if name != "target"})
    target = target or given.get("target")
    if (file is None) == (example is None):
        raise InputError("Name one table: a FILE, or --example breast-cancer.")
    if example is not None:
        return prepare(load_example(example), target or "y", options), options
    if target is None and options.formula is None:
        raise InputError("Name the column of labels with --target.")
    return prepare(file, target, options), options

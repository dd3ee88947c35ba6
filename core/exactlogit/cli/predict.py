"""`exactlogit predict` and `exactlogit sql`: the commands that use a saved model."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from exactlogit.cli.arguments import AsJson
from exactlogit.data.options import DataOptions, split_names
from exactlogit.deploy.outputs import require_writable, write_text
from exactlogit.errors import InputError
from exactlogit.summary import printable

PROBABILITY = "probability"

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `fit --save`.")]
Rows = Annotated[Path, typer.Argument(metavar="FILE", help="The table to score.")]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write here instead of to stdout."),
]
Keep = Annotated[
    list[str] | None, typer.Option(metavar="A,B", help="Copy these columns, such as an ID.")
]


def _reading(name: str, metavar: str) -> Any:
    return typer.Option(metavar=metavar, help=DataOptions.model_fields[name].description)


def predict(
    model: Model,
    file: Rows,
    output: Output = None,
    keep: Keep = None,
    as_json: AsJson = False,
    separator: Annotated[str | None, _reading("separator", "CHAR")] = None,
    decimal: Annotated[str | None, _reading("decimal", "CHAR")] = None,
    header: Annotated[int | None, _reading("header", "ROW")] = None,
    sheet: Annotated[str | None, _reading("sheet", "NAME")] = None,
    encoding: Annotated[str, _reading("encoding", "NAME")] = "utf-8",
) -> None:
    """Write the event's probability for each row of a table, as CSV."""
    from exactlogit.deploy.model import event_phrase
    from exactlogit.deploy.saved import load_model
    from exactlogit.deploy.sheet import to_csv

    require_writable([output], [model, file])
    scorer = load_model(model)
    reading = {
        "separator": separator,
        "decimal": decimal,
        "header": header,
        "sheet": sheet,
        "encoding": encoding,
    }
    kept = _kept_columns(file, keep, reading) if keep else {}
    probability = scorer.predict_proba(file, offset=None, **reading).tolist()
    if as_json:
        scored = {"event": scorer.event, PROBABILITY: probability, "kept": kept}
        _write(json.dumps(scored, allow_nan=False) + "\n", output)
    else:
        rows = zip(*kept.values(), probability, strict=True)
        _write(to_csv([[*kept, PROBABILITY], *rows]), output)
    event = event_phrase(scorer.encoder, scorer.event)
    print(printable(f"Rows scored: {len(probability):,}. The event is {event}."), file=sys.stderr)


def sql(
    model: Model,
    table: Annotated[str, typer.Option(metavar="NAME", help="The table to score.")] = "data",
    column: Annotated[str, typer.Option(metavar="NAME", help="The new column.")] = PROBABILITY,
    output: Output = None,
) -> None:
    """Write a saved model as an SQL query."""
    from exactlogit.deploy.saved import load_model

    require_writable([output], [model])
    _write(load_model(model).to_sql(table, column), output)


def _kept_columns(file: Path, keep: list[str], reading: dict[str, Any]) -> dict[str, list[Any]]:
    """Read as categories, so that an ID such as 007 stays as it is written."""
    from exactlogit.data.cells import as_levels
    from exactlogit.data.files import read_file

    table = read_file(file, DataOptions.parse({**reading, "categorical": keep}))
    names = [table.find(name) for name in split_names(keep, table.columns)]
    if PROBABILITY in names:
        raise InputError(f"Cannot keep {PROBABILITY!r}, for that is the new column's name.")
    columns = {name: as_levels(table.columns[name]) for name in names}
    return {name: cells.spread(cells.values, None).tolist() for name, cells in columns.items()}


def _write(text: str, output: Path | None) -> None:
    """A file or a pipe gets exact UTF-8 whatever the locale, and a terminal only what prints."""
    if output is not None:
        write_text(output, text)
    elif sys.stdout.isatty():
        print("\n".join(map(printable, text.splitlines())))
    else:
        typer.echo(text.encode(errors="backslashreplace"), nl=False)

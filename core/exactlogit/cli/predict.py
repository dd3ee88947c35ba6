"""`exactlogit predict` and `exactlogit sql`: the commands that use a saved model."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from exactlogit.arrays import Floats
from exactlogit.cli.arguments import AsJson
from exactlogit.cli.flags import with_flags
from exactlogit.data.options import split_names
from exactlogit.data.reading.cells import as_levels
from exactlogit.data.reading.table import Table, counted
from exactlogit.deploy.model import event_phrase, load_model
from exactlogit.deploy.scoring import ScoringOptions
from exactlogit.deploy.sheet import needs_apostrophe, to_csv
from exactlogit.deploy.sql.syntax import is_blank
from exactlogit.errors import InputError
from exactlogit.runtime.outputs import printable, require_writable, write_text

PROBABILITY = "probability"
COUNTS = ("filled", "outside", "unseen", "undefined")

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `fit --save`.")]
Rows = Annotated[Path, typer.Argument(metavar="FILE", help="The table to score.")]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write here instead of to stdout."),
]
Keep = Annotated[
    list[str] | None, typer.Option(metavar="A,B", help="Copy these columns, such as an ID.")
]


@with_flags(ScoringOptions)
def predict(
    given: dict[str, Any],
    model: Model,
    file: Rows,
    output: Output = None,
    keep: Keep = None,
    as_json: AsJson = False,
    config: Path | None = None,
) -> None:
    """Write the event's probability for each row of a table, as CSV."""
    require_writable([output], [model, file, config])
    scorer, options = load_model(model), ScoringOptions.parse(given)
    # Kept columns are read as categories, so that an ID such as 007 stays as it is written.
    table = scorer.encoder.read(file, options.reading(categorical=keep))
    kept = _kept_columns(table, keep or [])
    scores = scorer.score(table, unseen=options.unseen, undefined=options.undefined)
    column = scores.probability if kept else _beside_the_file(table, scores.probability)
    probability = np.where(np.isnan(column), np.array(None), column).tolist()
    notes = [*table.notes, *scores.notes]
    if as_json:
        counts = {name: getattr(scores, name) for name in COUNTS}
        scored = {"event": scorer.event, PROBABILITY: probability, "kept": kept, **counts}
        _write(json.dumps(scored | {"notes": notes}, allow_nan=False) + "\n", output)
    else:
        rows = zip(*kept.values(), probability, strict=True)
        _write(to_csv([[*kept, PROBABILITY], *rows], spare_ids=True), output)
        notes += _apostrophe_notes(kept)
    count, event = np.count_nonzero(~np.isnan(column)), event_phrase(scorer.encoder, scorer.event)
    for line in [f"Rows scored: {count:,} of {len(table):,}. The event is {event}.", *notes]:
        print(printable(line), file=sys.stderr)


def sql(
    model: Model,
    table: Annotated[str, typer.Option(metavar="NAME", help="The table to score.")] = "data",
    column: Annotated[str, typer.Option(metavar="NAME", help="The new column.")] = PROBABILITY,
    unseen: Annotated[
        str,
        typer.Option(metavar="blank|reference", help="What a level not seen in training gives."),
    ] = "blank",
    output: Output = None,
) -> None:
    """Write a saved model as an SQL query."""
    require_writable([output], [model])
    _write(load_model(model).to_sql(table, column, unseen), output)


def _beside_the_file(table: Table, scores: Floats) -> Floats:
    """With no ID to join on, each empty row of the file needs its gap in the output."""
    places = table.rows - table.first_row
    column = np.full(places.max(initial=-1) + 1, np.nan)
    column[places] = scores
    return column


def _kept_columns(table: Table, keep: list[str]) -> dict[str, list[Any]]:
    names = [table.find(name) for name in split_names(keep, table.columns)]
    if PROBABILITY in names:
        raise InputError(f"Cannot keep {PROBABILITY!r}, for that is the new column's name.")
    columns = {name: as_levels(table.columns[name]) for name in names}
    return {name: cells.spread(cells.values, None).tolist() for name, cells in columns.items()}


def _apostrophe_notes(kept: dict[str, list[Any]]) -> list[str]:
    counts = {name: sum(needs_apostrophe(c, spare_ids=True) for c in kept[name]) for name in kept}
    return [
        f"{counted(count, 'text')} in {name!r} got a leading apostrophe, so that no spreadsheet "
        "runs it as a formula. Use --json to get every text unchanged."
        for name, count in counts.items()
        if count
    ]


def _write(text: str, output: Path | None) -> None:
    """A file or a pipe gets exact UTF-8 whatever the locale, and a terminal only what prints."""
    if output is not None:
        write_text(output, text)
    elif sys.stdout.isatty():
        print("".join(c if is_blank(c) else printable(c) for c in text), end="")
    else:
        typer.echo(text.encode(errors="backslashreplace"), nl=False)

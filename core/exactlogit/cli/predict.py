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
from exactlogit.deploy.scoring import Scores, ScoringOptions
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
Reasons = Annotated[
    int, typer.Option(metavar="N", min=0, help="How many reasons a scorecard gives for a row.")
]


@with_flags(ScoringOptions)
def predict(
    given: dict[str, Any],
    model: Model,
    file: Rows,
    output: Output = None,
    keep: Keep = None,
    reasons: Reasons = 3,
    as_json: AsJson = False,
    config: Path | None = None,
) -> None:
    """Write the event's probability for each row of a table, and any points, as CSV."""
    require_writable([output], [model, file, config])
    scorer, options = load_model(model), ScoringOptions.parse(given)
    # Kept columns are read as categories, so that an ID such as 007 stays as it is written.
    table = scorer.encoder.read(file, options.reading(categorical=keep))
    kept = _kept_columns(table, keep or [])
    scores = scorer.score(table, unseen=options.unseen, undefined=options.undefined)
    new = _new_columns(scores, reasons)
    if taken := [name for name in kept if name in new]:
        raise InputError(f"Cannot keep {taken[0]!r}, for that is the new column's name.")
    new = new if kept else {name: _beside_the_file(table, cells) for name, cells in new.items()}
    notes = [*table.notes, *scores.notes]
    if as_json:
        counts = {name: getattr(scores, name) for name in COUNTS}
        scored = {"event": scorer.event, **new, "kept": kept, **counts}
        _write(json.dumps(scored | {"notes": notes}, allow_nan=False) + "\n", output)
    else:
        rows = zip(*kept.values(), *new.values(), strict=True)
        _write(to_csv([[*kept, *new], *rows], spare_ids=True), output)
        notes += _apostrophe_notes(kept)
    count = np.count_nonzero(~np.isnan(scores.log_odds))
    event = event_phrase(scorer.encoder, scorer.event)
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


def _new_columns(scores: Scores, most_reasons: int) -> dict[str, list[Any]]:
    columns = {PROBABILITY: _or_blank(scores.probability)}
    if scores.points is not None:
        columns["points"] = [p if p is None or p % 1 else int(p) for p in _or_blank(scores.points)]
    if most := min(most_reasons, len(scores.points_lost)):
        reasons = scores.reasons(most)
        for place in range(most):
            columns[f"reason_{place + 1}"] = [r[place] if r[place:] else None for r in reasons]
    return columns


def _or_blank(numbers: Floats) -> list[Any]:
    return np.where(np.isnan(numbers), np.array(None), numbers).tolist()


def _beside_the_file(table: Table, cells: list[Any]) -> list[Any]:
    """With no ID to join on, each empty row of the file needs its gap in the output."""
    places = table.rows - table.first_row
    column = np.full(places.max(initial=-1) + 1, None)
    column[places] = cells
    return column.tolist()


def _kept_columns(table: Table, keep: list[str]) -> dict[str, list[Any]]:
    names = [table.find(name) for name in split_names(keep, table.columns)]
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

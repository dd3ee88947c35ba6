"""`exactlogit export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from exactlogit.cli.arguments import Example, File, Target, load_dataset
from exactlogit.cli.flags import with_flags
from exactlogit.options import Options

Output = Annotated[
    Path, typer.Option("--output", "-o", metavar="FILE", help="The .lp or .mps file to write.")
]


@with_flags(Options)
def export(
    given: dict[str, Any],
    output: Output,
    file: File = None,
    target: Target = None,
    example: Example = None,
) -> None:
    """Write the MILP of a linear formulation as an LP or MPS file, without solving it."""
    from exactlogit.api import state_problem
    from exactlogit.export import build_for, check_format

    check_format(output)
    dataset, options = load_dataset(file, target, example, given, Options)
    model = build_for(state_problem(dataset, options), options).write(output)
    sets = sum(family.sets.n_rows for family in model.sos)
    print(
        f"Wrote {output}: {model.n_columns:,} columns ({model.integer.sum():,} integer), "
        f"{model.n_rows:,} rows, {model.n_nonzeros:,} nonzeros, {sets:,} SOS."
    )

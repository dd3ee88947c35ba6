"""`exactlogit export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from exactlogit.api.options import Options
from exactlogit.cli.arguments import Example, File, Target, load_dataset
from exactlogit.cli.flags import with_flags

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
    config: Path | None = None,
) -> None:
    """Write a MILP as an LP or MPS file, without solving it.

    Here the defaults are --formulation sato and --lookahead 0.
    """
    from exactlogit.api.export import DEFAULTS, build_for, format_of
    from exactlogit.api.select import state_problem
    from exactlogit.runtime.outputs import require_writable

    format_of(output)  # a bad name is refused before the table is read
    require_writable([output], [file, config])
    dataset, options = load_dataset(file, target, example, DEFAULTS | given, Options)
    model = build_for(state_problem(dataset, options), options).write(output)
    sets = sum(family.sets.n_rows for family in model.sos)
    print(
        f"Wrote the {options.formulation!r} model to {output}: "
        f"{model.n_columns:,} columns ({model.integer.sum():,} integer), "
        f"{model.n_rows:,} rows, {model.n_nonzeros:,} nonzeros, {sets:,} SOS."
    )
    if options.presolve and not model.integer.any():
        print("Presolve left no variable to choose. For the whole MILP, add --no-presolve.")

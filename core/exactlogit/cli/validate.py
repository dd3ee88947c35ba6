"""`exactlogit validate`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from exactlogit.api.methods import METHODS
from exactlogit.cli.arguments import AsJson, Example, File, Report, Target, show, table_and_target
from exactlogit.cli.flags import with_flags
from exactlogit.runtime.interrupts import signals_held
from exactlogit.runtime.outputs import require_writable

Save = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save the whole table's model as JSON.")
]
Shrink = Annotated[
    bool,
    typer.Option("--shrink", help="Multiply the model's coefficients by the shrinkage factor."),
]


@with_flags(*(method.kind for method in METHODS.values()), without=("top", "margin", "checkpoint"))
def validate(
    given: dict[str, Any],
    file: File = None,
    target: Target = None,
    example: Example = None,
    save: Save = None,
    report: Report = None,
    shrink: Shrink = False,
    as_json: AsJson = False,
    config: Path | None = None,
) -> None:
    """Correct a model's figures for optimism, by selecting again on bootstrap resamples."""
    from exactlogit.api.validate import parse_options, run_validation
    from exactlogit.report.figures import require_matplotlib

    options, how = parse_options({name: value for name, value in given.items() if name != "target"})
    table, labels = table_and_target(file, target or given.get("target"), example, options)
    require_writable([save, report], [file, config, how.test])
    if report is not None:
        require_matplotlib()
    # The outputs are written last to first, and a failure in one does not lose the others.
    with signals_held(), ExitStack() as outputs:
        found = run_validation(table, labels, options, how)
        outputs.callback(lambda: show(found, as_json))
        found = found.shrunk() if shrink else found
        if report is not None:
            source = {"table": file.name if file else example, "target": target}
            outputs.callback(found.report, report, options=source | given)
        if save is not None:
            found.save(save)

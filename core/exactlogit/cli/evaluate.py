"""`exactlogit evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from exactlogit.api.options import EvaluateOptions
from exactlogit.cli.arguments import AsJson, Report, show
from exactlogit.cli.flags import with_flags
from exactlogit.cli.predict import Model
from exactlogit.deploy.model import load_model
from exactlogit.runtime.outputs import require_writable

Rows = Annotated[Path, typer.Argument(metavar="FILE", help="A table that holds the target.")]
Target = Annotated[
    str | None, typer.Option(metavar="COL", help="The column of labels, if it has a new name.")
]


@with_flags(EvaluateOptions)
def evaluate(
    given: dict[str, Any],
    model: Model,
    file: Rows,
    target: Target = None,
    report: Report = None,
    as_json: AsJson = False,
    config: Path | None = None,
) -> None:
    """Measure how well a saved model predicts a table."""
    from exactlogit.api.evaluate import evaluation_of
    from exactlogit.report.figures import require_matplotlib

    options = EvaluateOptions.parse(given)
    require_writable([report], [model, file, config, options.baseline])
    if report is not None:
        require_matplotlib()
    found = evaluation_of(load_model(model), file, target, options)
    try:
        if report is not None:
            found.report(report)
    finally:
        show(found, as_json)

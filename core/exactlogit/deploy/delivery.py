"""What `exactlogit fit` writes: checked before the search, and delivered after it."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from exactlogit.runtime.optionset import Flag, OptionSet
from exactlogit.runtime.outputs import require_writable

if TYPE_CHECKING:
    from exactlogit.analysis.firth import FirthFit
    from exactlogit.api.result import Result


class OutputOptions(OptionSet):
    save: Annotated[str | Path | None, Flag("FILE")] = Field(
        None, description="Save the model as JSON, for the commands predict and sql."
    )
    report: Annotated[str | Path | None, Flag("FILE")] = Field(
        None, description="Write a report as one HTML page."
    )
    firth: bool = Field(
        False,
        description="Also refit the selected variables with Firth's penalty, which is finite "
        "under separation. --save then writes that refit.",
    )


def check_outputs(options: OutputOptions, inputs: Iterable[object]) -> None:
    require_writable([options.save, options.report], inputs)
    if options.report is not None:
        from exactlogit.report.figures import require_matplotlib

        require_matplotlib()


def deliver(result: Result, options: OutputOptions, stated: dict[str, Any], as_json: bool) -> None:
    """Write the model, then the report, then print. A failure in one does not lose the others."""
    refit = None
    try:
        refit = result.firth if options.firth else None
        if options.save is not None:
            (refit or result).model.save(options.save)
    finally:
        try:
            if options.report is not None:
                result.report(options.report, firth=bool(refit), options=stated)
        finally:
            print(_as_json(result, refit) if as_json else result.summary(firth=bool(refit)))


def _as_json(result: Result, refit: FirthFit | None) -> str:
    extra = {"firth": refit.to_dict()} if refit else {}
    return json.dumps(result.to_dict() | extra, allow_nan=False)

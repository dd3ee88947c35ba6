"""`evaluate`: how well a fitted or saved model predicts other rows."""

import os
from dataclasses import dataclass
from typing import Any, Unpack

from exactlogit.analysis.drift import with_baseline
from exactlogit.analysis.evaluation import Measures
from exactlogit.analysis.parts import Part, labelled_rows, other_table
from exactlogit.api.keywords import EvaluateKeywords, spelled_out
from exactlogit.api.options import EvaluateOptions
from exactlogit.api.result import Result, warn_of
from exactlogit.data.dataset import Dataset
from exactlogit.data.options import DataOptions
from exactlogit.deploy.model import ScoringModel, load_model
from exactlogit.errors import InputError
from exactlogit.report.evaluation import evaluation_text
from exactlogit.runtime.memory import memory_errors_explained
from exactlogit.runtime.outputs import PathLike


@dataclass(frozen=True, repr=False)
class Evaluation(Measures):
    """The measures of a model on some rows, which can print and report themselves."""

    def report(self, path: PathLike) -> None:
        """Write one self-contained HTML page."""
        from exactlogit.report.validation_page import write_evaluation

        write_evaluation(self, path)

    def __repr__(self) -> str:
        return evaluation_text(self)


@spelled_out(EvaluateOptions)
def evaluate(
    model: ScoringModel | Result | PathLike,
    X: Any,
    y: Any = None,
    **options: Unpack[EvaluateKeywords],
) -> Evaluation:
    """Measure how well a model predicts a table's labels. Nothing is refitted.

    `model` is a result, a loaded model or a saved model's path. `X` is as for `select`. It holds
    the target, unless `y` gives the labels or names another column.
    """
    with memory_errors_explained():
        found = evaluation_of(scoring_model(model), X, y, EvaluateOptions.parse(options))
    warn_of(found.warnings)
    return found


def scoring_model(given: Any) -> ScoringModel:
    if isinstance(given, str | os.PathLike):
        return load_model(given)
    model = given if isinstance(given, ScoringModel) else getattr(given, "result_", given)
    if not isinstance(model := getattr(model, "model", model), ScoringModel):
        raise InputError(
            "Give a result, a fitted estimator, a loaded model or a model file's path."
        )
    return model


def evaluation_of(model: ScoringModel, X: Any, y: Any, options: EvaluateOptions) -> Evaluation:
    reading = DataOptions(
        **{name: value for name, value in options if name not in ("group", "baseline")}
    )
    if options.baseline is not None:
        model = with_baseline(model, _baseline_rows(model, options.baseline, reading))
    return Evaluation.of(model, labelled_rows(model, Part(X, y, reading, options.group)))


def _baseline_rows(model: ScoringModel, table: Any, reading: DataOptions) -> Dataset:
    try:
        return labelled_rows(model, other_table(table, reading)).data
    except InputError as error:
        raise InputError(f"The baseline table cannot be used. {error}") from None

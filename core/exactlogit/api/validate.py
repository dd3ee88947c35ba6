"""`validate`: a model's figures corrected for optimism, by repeating all that made it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

from exactlogit.analysis.deadline import Deadline
from exactlogit.analysis.drift import with_baseline
from exactlogit.analysis.optimism import Correction, trial_of
from exactlogit.analysis.parallel import FINISHED, uninterrupted
from exactlogit.analysis.parts import Located, Part
from exactlogit.analysis.shrinkage import shrunk_estimates
from exactlogit.analysis.stability import Choice
from exactlogit.analysis.validation import Validated
from exactlogit.api.keywords import ValidateKeywords, spelled_out
from exactlogit.api.methods import method_named
from exactlogit.api.options import ResampleOptions, ValidateOptions
from exactlogit.api.resamples import WHOLE_SHARE, choices_on_resamples
from exactlogit.api.result import Result, warn_of
from exactlogit.api.samples import sample_problem
from exactlogit.api.select import state_problem
from exactlogit.api.splits import split_table
from exactlogit.data.dataset import Dataset
from exactlogit.data.prepare import prepare
from exactlogit.data.reading.table import OFFSET
from exactlogit.deploy.model import ScoringModel
from exactlogit.errors import ExactLogitError, InputError, PluginError
from exactlogit.problem.problem import Problem
from exactlogit.report.validation import validation_text
from exactlogit.runtime.interrupts import signals_held
from exactlogit.runtime.memory import memory_errors_explained
from exactlogit.runtime.outputs import PathLike

Search = Callable[[Problem, Any, Deadline], Any]  # it gives a `Result` or a `RiskScore`


@dataclass(frozen=True, repr=False)
class Validation(Validated):
    """The whole table's model in `result`, its corrected figures, and what the resamples chose."""

    def shrunk(self) -> "Validation":
        """The same, with the model's coefficients times `shrinkage` and its intercept refitted."""
        if self.shrinkage is None and (self.model.coef or not self.choices):
            raise InputError("No resample gave a shrinkage factor, so the model cannot be shrunk.")
        if self.is_shrunk or self.shrinkage is None:
            return self
        if isinstance(self.result, Result):
            result = self.result.shrunk(self.shrinkage)
            return replace(self, result=result, model=result.model, is_shrunk=True)
        intercept, coef = shrunk_estimates(self.model.coef, self.training.data, self.shrinkage)
        origin = self.model.origin | {"coefficients": "shrinkage", "shrinkage": self.shrinkage}
        origin["scale"] = self.model.origin["scale"] * self.shrinkage  # a risk score's points stay
        model = replace(self.model, intercept=intercept, coef=coef, origin=origin)
        return replace(self, model=with_baseline(model, self.training.data), is_shrunk=True)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `exactlogit.load_model` and `exactlogit predict`."""
        self.model.save(path)

    def report(self, path: PathLike, *, options: dict[str, Any] | None = None) -> None:
        """Write the model's report with the validation in it. It lists `options` too."""
        from exactlogit.report.validation_page import write_validation

        if isinstance(self.result, Result):
            replace(self.result, validation=self).report(path, options=options)
        else:
            write_validation(self, path)

    def __repr__(self) -> str:
        return validation_text(self)


@spelled_out(ValidateOptions)
def validate(X: Any, y: Any = None, **options: Unpack[ValidateKeywords]) -> Validation:
    """Estimate how the selected model will do on new rows, from bootstrap resamples.

    `X` and `y` are as for `select`. Each resample learns everything again: the levels, fill values,
    knots and bins, the subset and its coefficients. `seed` alone decides the resamples.
    """
    with memory_errors_explained():
        found = run_validation(X, y, *parse_options(options))
    warn_of(found.warnings)
    return found


def parse_options(given: Mapping[str, Any]) -> tuple[Any, ResampleOptions]:
    """The options of the method that is repeated, and those of the validation."""
    own = {name: value for name, value in given.items() if name in ResampleOptions.model_fields}
    how = ResampleOptions.parse(own)
    kind = method_named(how.method).kind
    return kind.parse(
        {n: v for n, v in given.items() if n in kind.model_fields or n not in own}
    ), how


def run_validation(X: Any, y: Any, options: Any, how: ResampleOptions) -> Validation:
    deadline, search = Deadline.after(options.time_limit), method_named(how.method).search
    split = split_table(X, y, options, how, read=True)
    training = split.training
    with signals_held():
        result = _learned(search, state_problem, training, deadline.share(WHOLE_SHARE))
        like = result.problem.dataset
        whole, test = training.locate(like), split.test_sample(like)
        notes = [*split.notes, *training.own(result.notes)]
        result = replace(result, notes=notes, test=test, groups=whole.sample.groups)
        choose = partial(_tried, search, _slim(whole))
        choices, more = choices_on_resamples(choose, training, result, how.resamples, deadline)
    model, trials = result.model, [choice.trial for choice in choices if choice.trial]
    return Validation(
        result=result,
        choices=choices,
        notes=[*notes, *more],
        model=model,
        correction=Correction.of(whole.sample, whole.sample.log_odds(model), trials),
        asked=how.resamples,
        training=whole.sample,
        test=test,
    )


def _learned(
    search: Search, state: Callable[[Dataset, Any], Problem], rows: Part[Any], deadline: Deadline
) -> Any:
    """The model that the method's command would save, with everything learned from these rows."""
    options = rows.options
    result = search(state(prepare(rows.X, rows.y, options), options), options, deadline)
    return result.firth.fitted if isinstance(result, Result) and options.asks_for_refit else result


def _slim(whole: Located) -> Located:
    """What a resample needs of it, which every task carries to its worker."""
    data = replace(whole.sample.data, x=whole.sample.data.x[:, :0], encoder=None, gaps={})
    sample = replace(whole.sample, data=data, unseen={})
    return Located(sample, whole.table.take(whole.used), whole.used)


def _tried(search: Search, whole: Located, resample: Part[Any]) -> Choice:
    deadline = Deadline.after(resample.options.time_limit)
    try:
        result = _learned(search, sample_problem, resample, deadline)
    except PluginError:
        raise
    except ExactLogitError as error:  # such as a refit that does not converge
        raise InputError(str(error)) from None
    if uninterrupted(result).status not in FINISHED or result.refit_warnings:
        return Choice(result.selected, "time_limit")
    model: ScoringModel = result.model
    by_array = model.encoder.offset_expression == ("column", OFFSET)
    offset = whole.table.columns[OFFSET] if by_array else None
    log_odds = model.score(
        whole.table, offset=offset, unseen="reference", undefined="error"
    ).log_odds
    trial = trial_of(whole.sample, log_odds, resample.options.weights[whole.used])
    return Choice(result.selected, result.status, trial)

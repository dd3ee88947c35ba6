"""The population stability index (PSI): how far new rows lie from those of training.

A saved model keeps a baseline: the bins of its score and of each variable, with their shares.
"""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    ValidationError,
    model_validator,
)

from exactlogit.analysis.metrics import GROUPS, equal_groups
from exactlogit.analysis.sample import Sample
from exactlogit.arrays import Floats, is_binary
from exactlogit.data.dataset import Dataset
from exactlogit.data.encoding.variables import Recipe
from exactlogit.deploy.model import ScoringModel
from exactlogit.errors import InputError

Model = TypeVar("Model", bound=ScoringModel)

MOST_SORTED = 50_000  # rows; any cuts near the deciles serve
EMPTY_BIN = 0.5  # rows, for the logarithm of no rows is infinite


class Drift(NamedTuple):
    score: float
    variables: dict[str, float]


class Histogram(BaseModel):
    """One share for each interval between the cuts, and a last one for gaps and new levels."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    by_level: bool  # the values are the numbers of levels
    cuts: list[float]
    shares: list[NonNegativeFloat]

    @model_validator(mode="after")
    def _matched(self) -> "Histogram":
        if len(self.shares) != len(self.cuts) + 2:
            raise ValueError("its cuts and shares do not match")
        return self


class Distributions(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    rows: float = Field(gt=0)
    score: Histogram
    variables: dict[str, Histogram]
    deviations: dict[str, float]  # by column, for plots; that of a 0/1 column is given as 1


def with_baseline(model: Model, training: Dataset) -> Model:
    sample = Sample(training)
    weights = sample.weights
    variables = {}
    for recipe in model.encoder.recipes:
        by_level = is_binary(training.x[:, sample.positions(recipe.columns)])
        values = _values(model, recipe, sample, by_level)
        variables[recipe.name] = _bins(values, weights, by_level)
    score = _bins(sample.log_odds(model), weights, by_level=False)
    baseline = {"rows": float(sample.data.counts.sum()), "score": score, "variables": variables}
    columns = zip(model.coef, sample.positions(model.coef), strict=True)
    baseline["deviations"] = {n: _deviation(training.x[:, j], training.weights) for n, j in columns}
    return replace(model, origin=model.origin | {"baseline": baseline})


def saved_deviations(model: ScoringModel) -> dict[str, float]:
    baseline = _baseline(model)
    return baseline.deviations if baseline else {}


def drift_of(model: ScoringModel, sample: Sample) -> Drift | None:
    """None if the model has no baseline."""
    if (baseline := _baseline(model)) is None:
        return None
    bins = {recipe: baseline.variables[recipe.name] for recipe in model.encoder.recipes}

    def index(before: Histogram, values: Floats) -> float:
        now = _shares(values, sample.weights, np.array(before.cuts))
        return psi(np.array(before.shares), now, baseline.rows, sample.data.counts.sum())

    return Drift(
        index(baseline.score, sample.log_odds(model)),
        {r.name: index(b, _values(model, r, sample, b.by_level)) for r, b in bins.items()},
    )


def psi(before: Floats, now: Floats, rows_before: float, rows_now: float) -> float:
    """The sum of (now - before) ln(now / before) over the shares of the bins."""
    used = (before > 0) | (now > 0)
    before, now = before[used], now[used]
    before, now = (
        np.where(shares > 0, shares, np.minimum(EMPTY_BIN / rows, other))
        for shares, rows, other in ((before, rows_before, now), (now, rows_now, before))
    )
    return float((now - before) @ np.log(now / before))


def _baseline(model: ScoringModel) -> Distributions | None:
    if "baseline" not in model.origin:
        return None
    with suppress(ValidationError):
        baseline = Distributions.model_validate(model.origin["baseline"])
        if baseline.variables.keys() >= set(model.selected):
            return baseline
    raise InputError("The model's entry 'origin.baseline' is damaged.")


def _deviation(values: Floats, weights: Floats) -> float:
    if is_binary(values):
        return 1.0
    unit = np.abs(values).max()  # so that no square overflows
    return float(unit * np.sqrt(np.cov(values / unit, aweights=weights, ddof=0)))


def _values(model: ScoringModel, recipe: Recipe, sample: Sample, by_level: bool) -> Floats:
    """One number for each row, or NaN for a gap or a new level. A curve's first column is its x."""
    x = sample.data.x[:, sample.positions(recipe.columns if by_level else recipe.columns[:1])]
    values = x @ np.arange(1.0, x.shape[1] + 1)
    for source in model.encoder.sources([recipe.name]):
        values[sample.data.gaps.get(source, False) | sample.unseen.get(source, False)] = np.nan
    return values


def _bins(values: Floats, weights: Floats, by_level: bool) -> dict[str, object]:
    known = np.flatnonzero(~np.isnan(values))
    if len(known) > MOST_SORTED and not by_level:
        known = np.random.default_rng(0).choice(known, MOST_SORTED, replace=False)
    cuts = _cuts(values[known], weights[known], by_level)
    shares = _shares(values, weights, cuts)
    return {"by_level": by_level, "cuts": cuts.tolist(), "shares": shares.tolist()}


def _cuts(values: Floats, weights: Floats, by_level: bool) -> Floats:
    """Halfway between two rows' values, so that ties stay together and no row's value is kept."""
    distinct, place = np.unique(values, return_inverse=True)
    halfway = distinct[:-1] / 2 + distinct[1:] / 2
    if by_level or len(distinct) <= GROUPS:
        return halfway
    group = equal_groups(distinct, np.bincount(place, weights).astype(float))
    return halfway[np.diff(group) > 0]


def _shares(values: Floats, weights: Floats, cuts: Floats) -> Floats:
    place = np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values))
    return np.bincount(place, weights, len(cuts) + 2) / weights.sum()

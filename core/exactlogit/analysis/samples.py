"""Fitting on some of a table's rows, and scoring on others."""

from dataclasses import replace

import numpy as np

from exactlogit.analysis.metrics import linear_predictor
from exactlogit.api.options import Options
from exactlogit.api.result import Result
from exactlogit.api.select import state_problem
from exactlogit.arrays import Floats
from exactlogit.data.dataset import Dataset
from exactlogit.problem.problem import Problem


def sample_problem(sample: Dataset, options: Options) -> Problem:
    """The question on a fold or a resample, once its rules have been checked on the whole table."""
    problem = state_problem(sample, options)
    rules = (part for rule in problem.rules for part in rule.on_sample(sample))
    return replace(problem, rules=tuple(rules))


def log_odds(result: Result, rows: Dataset) -> Floats:
    """The model's linear predictor on rows that are encoded as its training table was."""
    x = rows.x[:, result.flags[result.problem.owner]]
    return linear_predictor(x, result.intercept, result.coef.values()) + rows.offset


def canonical(dataset: Dataset) -> Dataset:
    """Equal rows as one of their summed weight, in an order that only their values decide.

    Under separation many coefficients fit equally well, and rounding would pick among them.
    scikit-learn requires a weight of 2 and a repeated row to give the same predictions.
    """
    table = np.empty((len(dataset.y), dataset.x.shape[1] + 2))
    table[:, :-2], table[:, -2], table[:, -1] = dataset.x, dataset.y, dataset.offset
    distinct, group = np.unique(table.view(f"V{table.strides[0]}").ravel(), return_inverse=True)
    rows = distinct.view(float).reshape(len(distinct), -1)
    weights = np.bincount(group, dataset.weights).astype(float)
    return replace(dataset, x=rows[:, :-2], y=rows[:, -2] > 0, weights=weights, offset=rows[:, -1])

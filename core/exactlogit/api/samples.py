"""The question on some of a table's rows: a fold, or a resample."""

from dataclasses import replace

import numpy as np

from exactlogit.api.options import Options
from exactlogit.api.select import state_problem
from exactlogit.data.dataset import Dataset
from exactlogit.problem.problem import Problem


def sample_problem(sample: Dataset, options: Options) -> Problem:
    """The question on a fold or a resample, once its rules have been checked on the whole table."""
    problem = state_problem(sample, options)
    rules = (part for rule in problem.rules for part in rule.on_sample(sample))
    return replace(problem, rules=tuple(rules))


def canonical(dataset: Dataset) -> Dataset:
    """Equal rows as one of their summed weight, in an order that only their values decide.

    Under separation many coefficients fit equally well, and rounding would pick among them.
    scikit-learn requires a weight of 2 and a repeated row to give the same predictions.
    """
    sampled = [] if dataset.sampling is None else [dataset.sampling]
    width = dataset.x.shape[1]
    table = np.ascontiguousarray(np.column_stack([dataset.x, dataset.y, dataset.offset, *sampled]))
    distinct, group = np.unique(table.view(f"V{table.strides[0]}").ravel(), return_inverse=True)
    rows = distinct.view(float).reshape(len(distinct), -1)
    weights = np.bincount(group, dataset.weights).astype(float)
    x, y, offset = rows[:, :width], rows[:, width] > 0, rows[:, width + 1]
    sampling = rows[:, -1] if sampled else None
    return replace(dataset, x=x, y=y, weights=weights, offset=offset, sampling=sampling, gaps={})

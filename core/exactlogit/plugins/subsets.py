"""Reads a Model as a choice among subsets, for a back end or a lowering that fits the loss."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from exactlogit.arrays import Bools, SparseRows, one_sided
from exactlogit.errors import PluginError
from exactlogit.ir.constructs import Links, LogisticLoss
from exactlogit.ir.model import Model
from exactlogit.plugins.formulation import COEF_RULES

if TYPE_CHECKING:
    from exactlogit.numerics import SubsetProblem


def is_subset_selection(model: Model) -> bool:
    """Whether it holds only a logistic loss, links, the rules, and rows over binaries."""
    z, loss = model.integer, model.loss
    return loss is not None and bool(
        len(loss.beta) + z.sum() == model.n_columns
        and model.constructs <= {Links, LogisticLoss}
        and not model.cost[loss.beta].any()
        and z[model.matrix.take(_over_z(model)).indices].all()
        and ((model.lower >= 0) & (model.upper <= 1) & (model.cost >= 0))[z].all()
    )


def _over_z(model: Model) -> Bools:
    """Every row but the rules across coefficients, which the loss carries for its fits."""
    rows = np.ones(model.n_rows, bool)
    if COEF_RULES in model.rows and model.loss is not None and model.loss.across:
        rows[model.rows[COEF_RULES].span] = False
    return rows


def subset_problem(model: Model) -> SubsetProblem:
    """The model on arrays alone. Its variables are the model's integer columns, in order."""
    from exactlogit.numerics import SubsetProblem

    z, loss = np.flatnonzero(model.integer), model.loss
    if loss is None or not is_subset_selection(model):
        raise PluginError(
            "This search takes only a logistic loss, links, and linear rows over binaries. "
            "Use the 'exact' formulation, or a MILP back end such as 'highs'."
        )
    variable = np.cumsum(model.integer) - 1
    owner, lower, upper = np.full(model.n_columns, -1), model.lower.copy(), model.upper.copy()
    if (links := model.links) is not None:
        owner[links.beta] = variable[links.z]
        lower[links.beta] = np.maximum(lower[links.beta], links.lower)
        upper[links.beta] = np.minimum(upper[links.beta], links.upper)
    own = _over_z(model)
    rows, limit = one_sided(
        SparseRows.stack([model.matrix.take(own), SparseRows.rectangular(z[:, None], 1.0)]),
        np.concatenate([model.row_lower[own], np.where(model.lower[z] > 0, 1.0, -np.inf)]),
        np.concatenate([model.row_upper[own], np.where(model.upper[z] < 1, 0.0, np.inf)]),
    )
    return SubsetProblem(
        design=loss.design,
        owner=owner[loss.beta],
        lower=lower[loss.beta],
        upper=upper[loss.beta],
        cost=model.cost[z],
        constant=float(model.constant),
        multiplier=float(loss.multiplier),
        rows=rows._replace(indices=variable[rows.indices]),
        limit=limit,
        refinement=loss.refinement,
        across=loss.across,
    )

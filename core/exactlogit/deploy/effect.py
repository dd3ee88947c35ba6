"""How one numeric column moves a model's log-odds, over a grid of its values."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.data.encoding.encoder import Encoder
from exactlogit.errors import InputError, listed

GRID_POINTS = 101


class Effect(NamedTuple):
    """Only differences in `log_odds` have a meaning: each is the log of an odds ratio."""

    values: Floats
    log_odds: Floats
    columns: list[str]  # the names of the coefficients that take part
    basis: Floats  # a row for each value: `log_odds` is this times those coefficients


def effect_of(encoder: Encoder, coef: Mapping[str, float], name: str, values: Any) -> Effect:
    recipes = [recipe for recipe in encoder.recipes if encoder.sources([recipe.name]) == [name]]
    ranges = {source.name: source.range for source in encoder.numbers}
    if not recipes or name not in ranges:
        raise InputError(
            f"No variable of the model is computed from a numeric column {name!r} alone. Its "
            f"variables are {listed(recipe.name for recipe in encoder.recipes) or 'none'}."
        )
    if values is None:
        if (ends := ranges[name]) is None:
            raise InputError(f"The model does not hold the range of {name!r}. Pass `values`.")
        values = np.linspace(*ends, GRID_POINTS)
    grid = np.array(values, float, ndmin=1)
    basis = encoder.transform({name: grid}, [recipe.name for recipe in recipes])
    columns = [column for recipe in recipes for column in recipe.columns]
    return Effect(grid, basis @ [coef[column] for column in columns], columns, basis)

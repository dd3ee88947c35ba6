"""The selected variables in the training rows: what they look like, and a sensible step of each."""

import math
from collections.abc import Iterator

import numpy as np

from exactlogit.analysis.fitted import FittedModel
from exactlogit.arrays import Bools, Floats, is_binary
from exactlogit.data.dataset import Dataset
from exactlogit.data.encoding.encoder import is_plain
from exactlogit.data.encoding.variables import Variable
from exactlogit.report.evaluation import count, share
from exactlogit.report.layout import Grid, Section

ABOUT_VARIABLES = (
    "A number is shown by its median and quartiles, where it is not missing. A level, a flag or a "
    "gap is shown by its count and its share of the column, and by the event rate of its rows."
)


def variables_section(result: FittedModel) -> Section | None:
    data = result.problem.dataset
    described = ((_in_bins if v.binning else _described)(data, v) for v in _selected(result))
    rows = [row for part in described for row in part]
    totals = [count(data.counts[rows].sum()) for rows in _classes(data)]
    header = [
        f"{name} ({n})" for name, n in zip(("all", "events", "non-events"), totals, strict=True)
    ]
    grid = Grid(["", *header, "event rate" if any(row[-1] for row in rows) else ""], rows)
    return Section("The variables", grid, [ABOUT_VARIABLES]) if rows else None


def unit_steps(result: FittedModel) -> dict[str, float | None]:
    """By column, 1. It is None for a part of a curve, which cannot move without the others."""
    data, curves = result.problem.dataset, [(name,) for name in curved_columns(result)]
    return {
        name: None if variable.sources in curves and not is_binary(values) else 1.0
        for variable in _selected(result)
        for name, values in _columns(data, variable).items()
    }


def sensible_steps(result: FittedModel) -> dict[str, float | None]:
    """As `unit_steps`, but each is a change that is usual for its column."""
    data, steps = result.problem.dataset, unit_steps(result)
    for variable in _selected(result):
        for name, values in () if variable.binning else _columns(data, variable).items():
            steps[name] = steps[name] and _step(data, values)
    return steps


def curved_columns(result: FittedModel) -> list[str]:
    """The table's columns of which the model has a spline or a polynomial."""
    curves = (v for v in _selected(result) if is_curve(result.problem.dataset, v))
    return list(dict.fromkeys(variable.sources[0] for variable in curves))


def is_curve(data: Dataset, variable: Variable) -> bool:
    """Whether it is a spline or a polynomial of one column."""
    if len(variable.sources) != 1 or variable.numeric or variable.reference is not None:
        return bool(len(variable.sources) == 1 and variable.builds_on)
    numbers = sum(not is_binary(values) for values in _columns(data, variable).values())
    return numbers > 1 or bool(numbers and variable.builds_on)


def quantiles(values: Floats, weights: Floats, shares: list[float]) -> list[float]:
    return np.quantile(values, shares, weights=weights, method="inverted_cdf").tolist()


def _step(data: Dataset, values: Floats) -> float:
    """The largest of 1, 2 or 5 times a power of ten that fits between the quartiles."""
    low, high = quantiles(values, data.weights, [0.25, 0.75])
    if not (spread := high - low or float(values.std())):
        return 1.0
    power = 10.0 ** math.floor(math.log10(spread))
    step = next((n * power for n in (5, 2) if n * power <= spread), power)
    return step if (values % 1).any() else max(step, 1.0)


def _described(data: Dataset, variable: Variable) -> Iterator[list[str]]:
    columns, gaps = _columns(data, variable), np.zeros(len(data.y), bool)
    for source in variable.sources:
        gaps = gaps | data.gaps.get(source, False)
    flags = {name: values > 0 for name, values in columns.items() if is_binary(values)}
    if variable.reference is not None:
        reference = ~np.any(list(flags.values()), axis=0)
        flags = {f"{variable.name}[{variable.reference}]": reference} | flags
    numbers = [name for name in columns if name not in flags]
    if is_curve(data, variable):  # its other columns only bend the first
        numbers = [] if variable.builds_on else numbers[:1]
    for name in numbers:
        spreads = (_spread(data, columns[name], rows & ~gaps) for rows in _classes(data))
        yield [dict(plain_columns(data)).get(name, name), *spreads, ""]
    shown = {name: rows & ~gaps for name, rows in flags.items()} | {
        f"{' or '.join(variable.sources)}, missing": gaps
    }
    for name, flagged in shown.items():
        if flagged.any():
            rate = np.average(data.y[flagged], weights=data.weights[flagged])
            yield [name, *(_count(data, flagged, rows) for rows in _classes(data)), share(rate)]


def _in_bins(data: Dataset, variable: Variable) -> Iterator[list[str]]:
    assert data.encoder is not None
    [bins] = (bins for bins in data.encoder.bins if bins.name in variable.sources)
    tallies = np.array([bins.rows, bins.events, bins.non_events])
    for name, counts in zip(bins.labels, tallies.T, strict=True):
        if counts[0]:
            parts = zip(counts, counts / tallies.sum(axis=1), strict=True)
            cells = (f"{count(rows)} ({share(part)})" for rows, part in parts)
            yield [f"{variable.name}[{name}]", *cells, share(counts[1] / counts[0])]


def plain_columns(data: Dataset) -> list[tuple[str, str]]:
    """The dataset's columns that are a column of the table as it is, each with that one's name."""
    recipes = data.encoder.recipes if data.encoder else ()
    pairs = (pair for r in recipes for pair in zip(r.columns, r.expressions, strict=True))
    return [(name, tree[1]) for name, tree in pairs if is_plain(tree)]


def _spread(data: Dataset, values: Floats, rows: Bools) -> str:
    if not rows.any():
        return ""
    figures = quantiles(values[rows], data.weights[rows], [0.5, 0.25, 0.75])
    return "{} ({} to {})".format(*map(rounded, figures))


def _count(data: Dataset, flagged: Bools, rows: Bools) -> str:
    part = data.weights[flagged & rows].sum() / data.weights[rows].sum()
    return f"{count(data.counts[flagged & rows].sum())} ({share(part)})"


def rounded(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def _selected(result: FittedModel) -> list[Variable]:
    return [v for v in result.problem.dataset.variables if v.name in result.selected]


def _columns(data: Dataset, variable: Variable) -> dict[str, Floats]:
    first = data.starts[data.position(variable.name)]
    return {name: data.x[:, first + j] for j, name in enumerate(variable.columns)}


def _classes(data: Dataset) -> list[Bools]:
    return [np.ones(len(data.y), bool), data.y, ~data.y]

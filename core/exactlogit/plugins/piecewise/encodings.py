"""Three linear encodings of one convex piecewise-linear loss, and tangent cuts for the ridge."""

from dataclasses import replace
from typing import Literal

import numpy as np

from exactlogit.arrays import Floats, Ints, SparseRows, starts_of
from exactlogit.ir.builder import ModelBuilder
from exactlogit.ir.constructs import SOS2, Links, LogisticLoss
from exactlogit.ir.model import Model
from exactlogit.plugins.piecewise.function import Piecewise, margins

Encoding = Literal["lambda", "sos2", "incremental", "cuts"]

# Neighbours in the ratio 1.2 leave the square short by under 1% of itself.
_RIDGE_STEPS = 0.01 * 1.2 ** np.arange(43)
RIDGE_POINTS = np.concatenate([-_RIDGE_STEPS, _RIDGE_STEPS])


def with_piecewise_loss(
    builder: ModelBuilder,
    loss: LogisticLoss,
    function: Piecewise,
    encoding: Encoding,
    start: Floats | None = None,
    ridge_at: Floats | None = None,
) -> Model:
    """Finish a model with `function` in the place of `loss`.

    `start` holds values for the columns so far, and is completed for the new ones. The ridge is
    exact at the start, and at each row of coefficients in `ridge_at`.
    """
    writer = _Writer(builder, loss, function, start)
    if encoding == "cuts":
        writer.cuts()
    elif encoding == "incremental":
        writer.increments()
    else:
        writer.weights(ordered=encoding == "sos2")
    if loss.design.ridge.any():
        writer.ridge(np.empty((0, len(loss.beta))) if ridge_at is None else ridge_at)
    model = builder.build(None if start is None else np.concatenate(writer.start))
    # Once every z is decided this is an LP, which solvers finish sooner if they are told so.
    integer = model.integer & (model.lower < model.upper)
    cost = model.cost + np.bincount(loss.beta, writer.beta_cost, model.n_columns)
    return replace(model, integer=integer, cost=cost)


Entries = tuple[Ints, Ints, Floats]  # the rows, columns and values of some nonzeros


class _Writer:
    """Adds blocks to a builder, and beside each its values at the starting point."""

    def __init__(
        self, builder: ModelBuilder, loss: LogisticLoss, function: Piecewise, start: Floats | None
    ) -> None:
        design, n = loss.design, loss.design.n_rows
        self.builder, self.loss, self.function = builder, loss, function
        self.start = [np.zeros(builder.n_columns) if start is None else start]
        self.margin = margins(design, self.start[0][loss.beta])
        self.price, self.offset = loss.multiplier * design.weight[:n], design.offset[:n]
        self.beta_cost = np.zeros(len(loss.beta))

    def weights(self, ordered: bool) -> None:
        """Venter's equations 5.16 to 5.19: a margin is a convex combination of its row's knots."""
        f = self.function
        passed = np.ones(len(f.knots))  # the share of the segment before each knot that is passed
        passed[f.left + 1] = f.covered(self.margin) / f.widths
        share = passed.copy()
        share[f.left] -= passed[f.left + 1]
        weights = self._columns("lambda", share, self.price[f.row] * f.values, upper=1.0)
        short, long = f.overshoot(self.margin)
        below, above = np.flatnonzero(f.open_below), np.flatnonzero(f.open_above)
        margin_rows = self._less_predictors(
            (f.row, weights, f.knots),
            (below, self._columns("below", short[below], self.price[below]), -np.ones(len(below))),
            (above, self._columns("above", long[above], 0.0), np.ones(len(above))),
        )
        self.builder.add_rows("margins", margin_rows, lower=self.offset, upper=self.offset)
        convexity = SparseRows(f.starts, weights, np.ones(len(weights)))
        self.builder.add_rows("convexity", convexity, lower=1, upper=1)
        if ordered:
            order = 1.0 + np.arange(len(weights)) - f.first[f.row]
            self.builder.add(SOS2("lambda", convexity._replace(data=order)))

    def increments(self) -> None:
        """A margin lies in its home piece, but for a part of each piece that it moves on into.

        Home is where the start lies, and its line goes into the objective. The start is then the
        simplex method's own first basis, which spares a solver one pivot for every row.
        """
        f, n = self.function, len(self.margin)
        row, low, high, slope = f.pieces
        passed = np.bincount(f.row[f.knots < self.margin[f.row]], minlength=n)
        home = f.first + np.arange(n) + passed
        side = np.sign(np.arange(len(row)) - home[row]).astype(float)
        extra = self.price[row] * side * (slope - slope[home][row])
        away = (side != 0) & (low < high)
        parts = self._columns("delta", np.zeros(away.sum()), extra[away], (high - low)[away])
        rows = self._less_predictors((row[away], parts, side[away]))
        self.builder.add_rows(
            "margins", rows, lower=self.offset - high[home], upper=self.offset - low[home]
        )
        knot = f.first + np.maximum(passed - 1, 0)  # it lies on the home line
        height = f.values[knot] + slope[home] * (self.offset - f.knots[knot])
        self.builder.constant += float(self.price @ height)
        self.beta_cost = self.loss.design.columns[:, :n] @ (self.price * slope[home])

    def cuts(self) -> None:
        """Sato's equation 5.13: t is above each line. The flat asymptote is t's lower bound."""
        f = self.function
        t = self._columns("t", f.at(self.margin).clip(0), self.price)
        through = np.append(f.left, f.first[f.open_below])
        slope = np.append(f.slopes, np.full(np.count_nonzero(f.open_below), -1.0))
        row = f.row[through]
        lines = _sparse_rows(
            len(row),
            self._predictors(row, -slope),
            (np.arange(len(row)), t[row], np.ones(len(row))),
        )
        height = f.values[through] + slope * (self.offset[row] - f.knots[through])
        self.builder.add_rows("tangents", lines, lower=height)

    def ridge(self, exact_at: Floats) -> None:
        """Tangents of each square. With a link, 2 g beta - g^2 z is valid too, and tighter."""
        design, builder, start = self.loss.design, self.builder, self.start[0]
        shrunk = np.flatnonzero((design.ridge > 0) & design.columns.any(axis=1))
        beta, switch = self.loss.beta[shrunk], np.full(builder.n_columns, -1)
        for links in (part for part in builder.parts if isinstance(part, Links)):
            switch[links.beta] = links.z
        cost = self.loss.multiplier * design.ridge[shrunk]
        square = self._columns("square", start[beta] ** 2, cost)
        points = np.tile(RIDGE_POINTS[:, None], len(beta))
        points = np.vstack([points, start[beta], exact_at[:, shrunk]]).T
        which, point = np.nonzero(np.abs(points) > 1e-4)
        g, z = points[which, point], switch[beta[which]]
        columns = np.column_stack([square[which], beta[which], z])
        values = np.column_stack([np.ones(len(g)), -2 * g, g**2 * (z >= 0)])
        builder.add_rows("ridge", SparseRows.rectangular(columns, values), lower=-(g**2) * (z < 0))

    def _less_predictors(self, *entries: Entries) -> SparseRows:
        """For each data row, these entries less its margin without the offset."""
        n = len(self.margin)
        return _sparse_rows(n, self._predictors(np.arange(n), np.full(n, -1.0)), *entries)

    def _predictors(self, rows: Ints, factor: Floats) -> Entries:
        """One line for each of these data rows: its signed features times a factor."""
        used = np.flatnonzero(self.loss.design.columns.any(axis=1))
        values = self.loss.design.columns[used].T[rows] * factor[:, None]
        line, column = np.nonzero(values)
        return line, self.loss.beta[used][column], values[line, column]

    def _columns(
        self, name: str, start: Floats, cost: Floats | float, upper: Floats | float = np.inf
    ) -> Ints:
        self.start.append(start)
        return self.builder.add_columns(name, len(start), lower=0, upper=upper, cost=cost)


def _sparse_rows(n_rows: int, *parts: Entries) -> SparseRows:
    rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
    order = np.flatnonzero(values)
    order = order[np.argsort(rows[order], kind="stable")]
    starts = starts_of(np.bincount(rows[order], minlength=n_rows))
    return SparseRows(starts, columns[order], values[order])

"""The best model of every size, scored on the training table and on a test table."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from exactlogit.analysis.metrics import Metrics, linear_predictor, logistic, score
from exactlogit.api import state_problem
from exactlogit.arrays import Floats
from exactlogit.data.dataset import Dataset
from exactlogit.data.held_out import held_out
from exactlogit.data.prepare import prepare
from exactlogit.errors import InputError, RuleConflict
from exactlogit.numerics import TIE
from exactlogit.options import LONGEST_PATH, PathOptions
from exactlogit.parallel import gather
from exactlogit.result import Result
from exactlogit.rules.conflict import check_rules
from exactlogit.solve import solve
from exactlogit.summary import aligned, printable
from exactlogit.verify import PROOF_TOLERANCE

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

NO_WORK: dict[str, Any] = {"nodes": 0, "fits": 0, "seconds": 0.0, "solve_seconds": 0.0}


@dataclass(frozen=True)
class Step:
    """The best model of at most k variables."""

    k: int
    result: Result
    train: Metrics
    test: Metrics | None = None

    @property
    def aic(self) -> float:
        return self._criterion(2.0)

    @property
    def bic(self) -> float:
        return self._criterion(math.log(self.result.problem.dataset.weights.sum()))

    def _criterion(self, penalty: float) -> float:
        return penalty * (1 + len(self.result.coef)) - 2 * self.result.loglik

    def to_dict(self) -> dict[str, Any]:
        own = ("status", "selected", "intercept", "coef", "loglik", "objective", "bound", "gap")
        tested = asdict(self.test) if self.test else {}
        return {
            "k": self.k,
            **{name: getattr(self.result, name) for name in own},
            **{"aic": self.aic, "bic": self.bic, "auc": self.train.auc, "gini": self.train.gini},
            **{f"test_{name}": tested[name] for name in ("loglik", "auc", "gini") if tested},
            "separating": self.result.separating,
            "seconds": self.result.seconds,
        }


@dataclass(frozen=True, repr=False)
class SizePath:
    """A step for each size that the rules allow. `path[k]` is the Result for that size."""

    steps: list[Step]
    levels_off: int | None  # the size after which AUC gains little, or None if it is still rising
    notes: list[str]

    def __getitem__(self, k: int) -> Result:
        return {step.k: step.result for step in self.steps}[k]

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    def best_size(self, criterion: str) -> int:
        """The size of the step with the lowest "aic" or "bic"."""
        if criterion not in ("aic", "bic"):
            raise InputError(f"The criterion must be 'aic' or 'bic', not {criterion!r}.")
        return min(self.steps, key=lambda step: round(getattr(step, criterion), 5)).k

    def to_dict(self) -> dict[str, Any]:
        return {
            "path": [step.to_dict() for step in self.steps],
            "levels_off": self.levels_off,
            "lowest_aic": self.best_size("aic"),
            "lowest_bic": self.best_size("bic"),
            "seconds": sum(step.result.seconds for step in self.steps),
            "notes": self.notes,
        }

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame([step.to_dict() for step in self.steps]).set_index("k")

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """AUC against size, with a line where it levels off."""
        from exactlogit.report.figures import styled_axes

        ax, table = styled_axes(ax), self.to_frame()
        for column, name in (("auc", "training rows"), ("test_auc", "test rows")):
            if column in table:
                ax.plot(table.index, table[column], marker="o", label=name)
        if self.levels_off is not None:
            ax.axvline(self.levels_off, color="grey", linestyle=":", label="levels off")
        ax.set(xlabel="most variables, k", ylabel="AUC")
        ax.locator_params(axis="x", integer=True)
        ax.legend()
        return ax

    def __repr__(self) -> str:
        marks = {
            "AUC levels off": self.levels_off,
            "lowest AIC": self.best_size("aic"),
            "lowest BIC": self.best_size("bic"),
        }
        rows = [
            {**_cells(step), "variables": ", ".join(step.result.selected) or "(none)"}
            for step in self.steps
        ]
        table = aligned(
            [list(rows[0]), *(list(row.values()) for row in rows)], (1, len(rows[0]) - 1)
        )
        said = [f"{mark} at k = {k}" for mark, k in marks.items() if k is not None]
        said += ["AUC is still rising"] if self.levels_off is None else []
        verdict = "; ".join(said)
        parts = [
            "Best model of at most k variables",
            table,
            "",
            f"{verdict[0].upper()}{verdict[1:]}.",
        ]
        return "\n".join([*parts, *(f"Note: {printable(note)}" for note in self.notes)])


def _cells(step: Step) -> dict[str, str]:
    result, scores = step.result, {"": step.train} | ({"test ": step.test} if step.test else {})
    proof = result.status + ("" if result.status == "optimal" else f" (gap {result.gap:.2%})")
    cells = {"k": str(step.k), "status": proof, "logL": f"{result.loglik:.3f}"}
    cells |= {"AIC": f"{step.aic:.2f}", "BIC": f"{step.bic:.2f}"}
    for rows, metrics in scores.items():
        cells |= {f"{rows}AUC": f"{metrics.auc:.4f}", f"{rows}Gini": f"{metrics.gini:.4f}"}
    return cells


def path(X: Any, y: Any = None, *, test: Any = None, **options: Any) -> SizePath:
    """The best subset of every size from 0 to `k`, each with its proof.

    `test` is a table that holds the target too, or a pair (X, y). Its rows play no part in the
    fits. The other keywords are those of `select`, and `plateau`.
    """
    parsed = PathOptions.parse(options)
    return trace(prepare(X, y, parsed), parsed, test)


def trace(dataset: Dataset, options: PathOptions, test: Any = None) -> SizePath:
    # A test table that cannot be used should say so before the search.
    test_rows = None if test is None else _test_rows(dataset, test, options)
    sizes = gather(solve_sizes(dataset, options), 1 + _largest(dataset, options), options.progress)
    if not sizes:
        raise KeyboardInterrupt
    results = _with_shared_bounds(dict(sizes))
    steps = [
        Step(k, result, _scored(result, dataset), _scored(result, test_rows) if test_rows else None)
        for k, result in results.items()
    ]
    notes = [note for step in steps for note in step.result.notes]
    notes += [f"In the test table: {note}" for note in (test_rows.notes if test_rows else ())]
    if steps[-1].k < _largest(dataset, options):
        notes.append(f"The run was stopped at size {steps[-1].k}.")
    whole = steps[-1].k == len(dataset.variables)
    return SizePath(steps, _levels_off(steps, options.plateau, whole), list(dict.fromkeys(notes)))


def solve_sizes(dataset: Dataset, options: PathOptions) -> Iterator[tuple[int, Result]]:
    """Each size starts from the best of the one before, and has a share of the time left."""
    largest, began = _largest(dataset, options), time.perf_counter()
    whole = state_problem(dataset, options.model_copy(update={"k": largest}))
    check_rules(whole, options.time_limit)
    last = None
    for k in range(largest + 1):
        problem = replace(whole, k=k)
        share = options.share(time.perf_counter() - began, turns=largest + 1 - k)
        with suppress(RuleConflict):  # the rules need a larger model
            if last and _cannot_be_beaten(last, k):
                last = replace(last, problem=problem, run=replace(last.run, **NO_WORK))
            else:
                last = solve(problem, share, last.flags if last else None)
            yield k, last
            if last.status == "interrupted":
                return


def _cannot_be_beaten(smaller: Result, k: int) -> bool:
    """Whether even a perfect fit with k variables would at best tie, and lose on its size."""
    perfect = smaller.problem.penalty * (1 + k)
    settled = smaller.status == "optimal" and len(smaller.coef) < k
    return settled and smaller.bound <= perfect and smaller.objective <= perfect + TIE


def _largest(dataset: Dataset, options: PathOptions) -> int:
    return min(LONGEST_PATH if options.k is None else options.k, len(dataset.variables))


def _with_shared_bounds(results: dict[int, Result]) -> dict[int, Result]:
    """A larger size allows every smaller subset, so its bound holds for the smaller sizes too."""
    shared, bound = {}, -np.inf
    for k, result in reversed(results.items()):
        bound = min(max(bound, result.bound), result.objective)
        status = "optimal" if result.objective - bound <= PROOF_TOLERANCE else result.status
        shared[k] = replace(result, bound=bound, status=status)
    return dict(reversed(shared.items()))


def _levels_off(steps: Sequence[Step], plateau: float, whole: bool) -> int | None:
    """The last step proves no plateau, unless no larger model exists."""
    aucs = [(step.test or step.train).auc for step in steps]
    first = next(i for i, auc in enumerate(aucs) if auc >= max(aucs) - plateau)
    return steps[first].k if whole or first < len(steps) - 1 else None


def _scored(result: Result, rows: Dataset) -> Metrics:
    return score(rows.y, logistic(log_odds(result, rows)), rows.weights)


def log_odds(result: Result, rows: Dataset) -> Floats:
    """The model's linear predictor on rows that are encoded as its training table was."""
    columns = np.flatnonzero(result.flags[result.problem.owner])
    return (
        linear_predictor(rows.x[:, columns], result.intercept, result.coef.values()) + rows.offset
    )


def _test_rows(dataset: Dataset, test: Any, options: PathOptions) -> Dataset:
    X, y = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
    weights = options.weights if isinstance(options.weights, str) else None
    try:
        rows = held_out(dataset, X, y, options.model_copy(update={"weights": weights}))
    except InputError as error:
        raise InputError(f"The test table cannot be used. {error}") from None
    if rows.y.all() or not rows.y.any():
        raise InputError("The test table has only one class, and AUC needs both.")
    return rows

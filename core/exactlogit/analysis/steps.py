"""What `path` returns: the best model of each size, with its scores."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from exactlogit.analysis.display import path_plot, path_text
from exactlogit.analysis.metrics import Metrics
from exactlogit.api.result import Result
from exactlogit.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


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
        tested = ("loglik", "auc", "gini") if self.test else ()
        return {
            "k": self.k,
            **{name: getattr(self.result, name) for name in own},
            **{"aic": self.aic, "bic": self.bic, "auc": self.train.auc, "gini": self.train.gini},
            **{f"test_{name}": getattr(self.test, name) for name in tested},
            "separating": self.result.separating,
            "seconds": self.result.seconds,
        }


@dataclass(frozen=True, repr=False)
class SizePath:
    """A step for each size that the rules allow. `path[k]` is the Result for that size."""

    steps: list[Step]
    plateau: float
    notes: list[str]

    def __getitem__(self, k: int) -> Result:
        for step in self.steps:
            if step.k == k:
                return step.result
        raise KeyError(f"The path has sizes {self.steps[0].k} to {self.steps[-1].k}, not {k!r}.")

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def open_end(self) -> int | None:
        """The last size, if there are larger models than the path has seen."""
        last = self.steps[-1]
        return last.k if last.k < len(last.result.problem.dataset.variables) else None

    @property
    def levels_off(self) -> int | None:
        """The size after which the training AUC gains little, or None if it is still rising."""
        enough = max(step.train.auc for step in self.steps) - self.plateau
        first = next(step.k for step in self.steps if step.train.auc >= enough)
        return None if first == self.open_end else first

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
        return path_plot(self, ax)

    def __repr__(self) -> str:
        return path_text(self)

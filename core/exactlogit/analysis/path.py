"""The best model of each size with its scores, and what they say about the size to choose."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic

from exactlogit.analysis.fitted import Fitted
from exactlogit.analysis.metrics import Metrics
from exactlogit.analysis.parallel import FINISHED
from exactlogit.errors import InputError


@dataclass(frozen=True)
class Step(Generic[Fitted]):
    """The best model of at most k variables."""

    k: int
    result: Fitted
    train: Metrics
    test: Metrics | None = None

    @property
    def aic(self) -> float:
        return self._penalty("aic") * (1 + self.result.degrees) - 2 * self.result.loglik

    @property
    def bic(self) -> float:
        return self._penalty("bic") * (1 + self.result.degrees) - 2 * self.result.loglik

    def least(self, criterion: str) -> float:
        """A lower bound on the criterion of any model of k variables."""
        problem = self.result.problem
        loss = 0.0 if problem.criterion or problem.ridge else self.result.bound
        return self._penalty(criterion) * (1 + self.k) + 2 * loss

    def _penalty(self, criterion: str) -> float:
        return 2.0 if criterion == "aic" else math.log(self.result.problem.dataset.observations)

    def to_dict(self) -> dict[str, Any]:
        own = ("status", "selected", "intercept", "coef", "loglik", "objective", "bound", "gap")
        tested = ("loglik", "auc", "gini") if self.test else ()
        return {
            "k": self.k,
            **{name: getattr(self.result, name) for name in own},
            **{"aic": self.aic, "bic": self.bic, "auc": self.train.auc, "gini": self.train.gini},
            **{f"test_{name}": getattr(self.test, name) for name in tested},
            "separating": self.result.separating,
            "estimated_by": self.result.estimated_by,
            "seconds": self.result.seconds,
        }


@dataclass(frozen=True, repr=False)
class Steps(Generic[Fitted]):
    """A step for each size that the rules allow. `path[k]` is the result for that size."""

    steps: list[Step[Fitted]]
    plateau: float
    notes: list[str]
    warnings: list[str]

    def __getitem__(self, k: int) -> Fitted:
        for step in self.steps:
            if step.k == k:
                return step.result
        raise KeyError(f"The path has sizes {self.steps[0].k} to {self.steps[-1].k}, not {k!r}.")

    def __iter__(self) -> Iterator[Step[Fitted]]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def open_end(self) -> int | None:
        """The last size, if there are larger models than the path has seen."""
        last = self.steps[-1]
        return last.k if last.k < len(last.result.problem.dataset.variables) else None

    @property
    def unfinished(self) -> list[int]:
        """The sizes whose search was stopped. Their models may be far from the best."""
        return [step.k for step in self.steps if step.result.status not in FINISHED]

    @property
    def levels_off(self) -> int | None:
        """The size after which the training AUC gains little. None if it rises, or is not known."""
        enough = max(step.train.auc for step in self.steps) - self.plateau
        first = next(step.k for step in self.steps if step.train.auc >= enough)
        return None if first == self.open_end or self.unfinished else first

    def best_size(self, criterion: str) -> int | None:
        """The size with the lowest "aic" or "bic", or None if an unfinished size may be lower."""
        if criterion not in ("aic", "bic"):
            raise InputError(f"The criterion must be 'aic' or 'bic', not {criterion!r}.")
        best = min(self.steps, key=lambda step: round(getattr(step, criterion), 5))
        doubts = [step.least(criterion) for step in self.steps if step.k in self.unfinished]
        decided = min(doubts, default=math.inf) > getattr(best, criterion)
        return best.k if decided and best.k not in self.unfinished else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "path": [step.to_dict() for step in self.steps],
            "levels_off": self.levels_off,
            "lowest_aic": self.best_size("aic"),
            "lowest_bic": self.best_size("bic"),
            "seconds": sum(step.result.seconds for step in self.steps),
            "notes": self.notes,
            "warnings": self.warnings,
        }

"""What every model has once it is ready to ship, whether its coefficients are free or points."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exactlogit.analysis.evaluation import Measures
from exactlogit.analysis.leaks import column_warnings, few_events_warnings
from exactlogit.analysis.sample import Sample
from exactlogit.arrays import Floats, Ints
from exactlogit.deploy.model import ScoringModel
from exactlogit.runtime.outputs import PathLike
from exactlogit.solve.outcome import Outcome


@dataclass(frozen=True, eq=False, repr=False)
class Shippable(Outcome, ABC):
    """An outcome that can score new rows, and knows the reasons not to trust it."""

    refit_warnings: tuple[str, ...] = ()
    groups: Ints | None = None  # of the training rows, for standard errors that allow for them
    test: Sample | None = None  # the rows that were held out

    @property
    @abstractmethod
    def model(self) -> ScoringModel:
        """The model without its training table, ready to score rows, be saved or become SQL."""

    def predict_proba(self, table: Any, *, offset: Any = None, **reading: Any) -> Floats:
        """The event's probability for each row. Columns are matched by name."""
        return self.model.predict_proba(table, offset=offset, **reading)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `exactlogit.load_model` and `exactlogit predict`."""
        self.model.save(path)

    @cached_property
    def warnings(self) -> list[str]:
        """Reasons to think twice before shipping the model, whatever its status."""
        few_events = few_events_warnings(self.problem.dataset, self.degrees)
        of_test = self.held_out.warnings if self.held_out else []
        of_fit = [*self.refit_warnings, *self._broken_rules()]
        return [*column_warnings(self.problem), *of_fit, *few_events, *of_test]

    def _broken_rules(self) -> list[str]:
        """The rules that the proven fit meets and the shipped one does not."""
        return []

    @cached_property
    def on_training(self) -> Measures:
        """The measures of `held_out` on the training rows, which flatter the model."""
        return Measures.of(self.model, Sample(self.problem.dataset, self.groups))

    @cached_property
    def held_out(self) -> Measures | None:
        """How well the model predicts the rows that were held out, if any were."""
        return Measures.of(self.model, self.test) if self.test else None

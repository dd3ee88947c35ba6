"""What a run returns, in the user's names and units."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from exactlogit.problem.problem import Problem
from exactlogit.report.summary import summarise
from exactlogit.solve import pipeline
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.outcome import Outcome
from exactlogit.solve.separation import separating_columns, separation_note

if TYPE_CHECKING:
    from exactlogit.analysis.firth import FirthFit
    from exactlogit.analysis.inference import Inference
    from exactlogit.analysis.worth import Worth
    from exactlogit.arrays import Bools, Floats
    from exactlogit.deploy.model import ScoringModel
    from exactlogit.runtime.outputs import PathLike
    from exactlogit.solve.ranking import Ranked


@dataclass(frozen=True, eq=False, repr=False)
class Result(Outcome):
    """A model refitted on the true likelihood, and a lower bound on every model's objective.

    `status` is "optimal" only if `objective - bound` is at most 1e-4.
    """

    separating: list[str] = field(default_factory=list)  # columns with no finite best coefficient
    worth: Worth | None = None  # with `exactlogit fit --worth`

    @classmethod
    def of(cls, outcome: Outcome) -> Result:
        separation = separating_columns(outcome.problem, outcome.best)
        notes = [*outcome.notes, *separation_note(separation)]
        return cls(**vars(outcome) | {"notes": notes}, separating=separation.columns)

    @property
    def top(self) -> list[Ranked]:
        """The best subsets in order, this one first. Empty unless `top` or `margin` was set."""
        return self.ranking.models if self.ranking else []

    @property
    def event(self) -> object:
        """The label whose probability the model gives."""
        return self.problem.dataset.event

    @property
    def model(self) -> ScoringModel:
        """The model without its training table, ready to score rows, be saved or become SQL."""
        from exactlogit.deploy.model import ScoringModel

        return ScoringModel.of(self)

    def predict_proba(self, table: Any, *, offset: Any = None, **reading: Any) -> Floats:
        """The event's probability for each row. Columns are matched by name."""
        return self.model.predict_proba(table, offset=offset, **reading)

    @cached_property
    def inference(self) -> Inference:
        """Standard errors, tests and measures of fit, which take the subset as given."""
        from exactlogit.analysis.inference import infer

        return infer(self)

    @cached_property
    def firth(self) -> FirthFit:
        """The selected variables refitted with Firth's penalty: finite even under separation."""
        from exactlogit.analysis.firth import refit

        return refit(self)

    def summary(self, *, firth: bool = False) -> str:
        return summarise(self, firth)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `exactlogit.load_model` and `exactlogit predict`."""
        self.model.save(path)

    def report(
        self, path: PathLike, *, firth: bool = False, options: dict[str, Any] | None = None
    ) -> None:
        """Write one self-contained HTML page. It lists `options` beside those the result knows."""
        from exactlogit.report.result_page import write_report

        write_report(self, path, firth, options or {})

    def _repr_html_(self) -> str:
        from exactlogit.report.result_page import notebook_fragment

        return notebook_fragment(self)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain JSON values."""
        own = ("status", "selected", "intercept", "coef", "loglik", "objective", "bound", "gap")
        return {
            **{name: getattr(self, name) for name in own},
            "k": self.problem.k,
            "criterion": self.problem.criterion,
            "event": self.event if isinstance(self.event, int | float) else str(self.event),
            "separating": self.separating,
            **{name: value for name, value in vars(self.run).items() if name != "history"},
            "surrogate": self.surrogate and asdict(self.surrogate),
            "presolve": self.presolve and asdict(self.presolve),
            **(self.ranking.to_dict() if self.ranking else {}),
            **({"worth": self.worth.to_dict()} if self.worth else {}),
            "notes": self.notes,
        }

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return (
            f"Result(status={self.status!r}, selected={self.selected}, "
            f"objective={self.objective:.4f}, bound={self.bound:.4f})"
        )


def solve(
    problem: Problem, options: SolveOptions | None = None, start: Bools | None = None
) -> Result:
    return Result.of(pipeline.solve(problem, options, start))

"""What a run returns, in the user's names and units."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from exactlogit.presolve.report import PresolveReport
from exactlogit.problem.problem import Problem
from exactlogit.report.summary import summarise
from exactlogit.runtime.progress import Moment
from exactlogit.solve.separation import separating_columns, separation_note
from exactlogit.solve.surrogate import Surrogate
from exactlogit.solve.verify import Status, Verdict, relative_gap

if TYPE_CHECKING:
    from exactlogit.analysis.firth import FirthFit
    from exactlogit.analysis.inference import Inference
    from exactlogit.analysis.worth import Worth
    from exactlogit.arrays import Bools, Floats
    from exactlogit.deploy.model import ScoringModel
    from exactlogit.runtime.outputs import PathLike
    from exactlogit.solve.ranking import Ranked, Ranking


@dataclass(frozen=True)
class Run:
    """How a result was obtained."""

    formulation: str
    backend: str
    solver: str | None
    threads: int
    nodes: int | None
    fits: int | None
    seconds: float  # from Problem to Result
    startup_seconds: float  # imports, and compiling or loading kernels
    rows: int = 0  # these three measure the model before its links and sets are lowered
    columns: int = 0
    nonzeros: int = 0
    build_seconds: float = 0.0  # from the presolved Problem to the Model
    load_seconds: float = 0.0  # lowering it, and handing it to the library
    solve_seconds: float = 0.0
    lowerings: tuple[str, ...] = ()
    history: tuple[Moment, ...] = ()
    workers: int | None = None  # on a cluster


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A model refitted on the true likelihood, and a lower bound on every model's objective.

    `status` is "optimal" only if `objective - bound` is at most 1e-4.
    """

    status: Status
    selected: list[str]
    intercept: float
    coef: dict[str, float]
    loglik: float
    objective: float
    bound: float
    separating: list[str]  # columns whose coefficients have no finite best value
    notes: list[str]
    run: Run
    problem: Problem
    surrogate: Surrogate | None = None
    presolve: PresolveReport | None = None
    ranking: Ranking | None = None  # with the option `top` or `margin`
    worth: Worth | None = None  # with `exactlogit fit --worth`

    @classmethod
    def of(
        cls,
        problem: Problem,
        verdict: Verdict,
        run: Run,
        surrogate: Surrogate | None = None,
        presolve: PresolveReport | None = None,
        ranking: Ranking | None = None,
    ) -> Result:
        data, best = problem.dataset, verdict.best
        intercept, coefficients = problem.scaling.to_user_units(best.fit.beta)
        columns = np.flatnonzero(best.selected[problem.owner])
        separation = separating_columns(problem, best)
        return cls(
            status=verdict.status,
            selected=[data.names[v] for v in np.flatnonzero(best.selected)],
            intercept=intercept,
            coef={data.column_names[j]: float(coefficients[j]) for j in columns},
            loglik=float(problem.design.ridge @ best.fit.beta**2) - best.fit.loss,
            objective=best.objective,
            bound=verdict.bound,
            separating=separation.columns,
            notes=[
                *data.notes,
                *verdict.notes,
                *(surrogate.notes() if surrogate else ()),
                *separation_note(separation),
                *(ranking.notes if ranking else ()),
            ],
            run=run,
            problem=problem,
            surrogate=surrogate,
            presolve=presolve,
            ranking=ranking,
        )

    @property
    def flags(self) -> Bools:
        """The subset, as a flag for each variable."""
        chosen = set(self.selected)
        return np.array([name in chosen for name in self.problem.dataset.names])

    @property
    def top(self) -> list[Ranked]:
        """The best subsets in order, this one first. Empty unless `top` or `margin` was set."""
        return self.ranking.models if self.ranking else []

    @property
    def gap(self) -> float:
        """(objective - bound) / objective, or the plain difference if the objective is below 1."""
        return relative_gap(self.objective, self.bound)

    @property
    def event(self) -> object:
        """The label whose probability the model gives."""
        return self.problem.dataset.event

    @property
    def seconds(self) -> float:
        return self.run.seconds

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

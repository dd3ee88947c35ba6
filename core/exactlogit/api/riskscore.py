"""A table in, the best risk score with whole points out."""

from typing import Any, Unpack

from exactlogit.analysis.deadline import Deadline
from exactlogit.api.keywords import RiskScoreKeywords, spelled_out
from exactlogit.api.result import warn_of
from exactlogit.api.riskscore_options import RiskScoreOptions
from exactlogit.api.select import prepared_search
from exactlogit.deploy.scoring import Scores
from exactlogit.integer_scores.best import BestScore
from exactlogit.problem.problem import Problem
from exactlogit.report.riskscore import summarise_score, write_score_report
from exactlogit.runtime.interrupts import signals_held
from exactlogit.runtime.memory import memory_errors_explained
from exactlogit.runtime.outputs import PathLike


class RiskScore(BestScore):
    """Whole `points` for a few columns, and a lower bound on the -logL of every such score.

    The log-odds are `intercept + scale * total`, and `risks` lists the risk at each total.
    `status` is "optimal" only if `objective - bound` is at most 1e-4.
    """

    def score(self, table: Any, **reading: Any) -> Scores:
        """Each row's total, as `points`, and its `probability`."""
        return self.model.score(table, **reading)

    def summary(self) -> str:
        """The text that `exactlogit riskscore` prints."""
        return summarise_score(self)

    def report(self, path: PathLike, *, options: dict[str, Any] | None = None) -> None:
        """Write one self-contained HTML page. It lists `options` beside those the score knows."""
        write_score_report(self, path, options or {})

    def to_dict(self) -> dict[str, Any]:
        """The result as plain JSON values."""
        score = ("status", "selected", "points", "intercept", "scale", "coef", "estimated_by")
        proof = ("loglik", "objective", "bound", "gap", "max_points")
        run = ("threads", "nodes", "fits", "seconds", "startup_seconds")
        return {
            **{name: getattr(self, name) for name in (*score, *proof)},
            "k": self.problem.k,
            "event": self.event if isinstance(self.event, int | float) else str(self.event),
            "risks": [risk._asdict() for risk in self.risks],
            **{name: getattr(self.run, name) for name in run},
            **({"held_out": self.held_out.to_dict()} if self.held_out else {}),
            "notes": self.notes,
            "warnings": self.warnings,
        }

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return (
            f"RiskScore(status={self.status!r}, points={self.points}, "
            f"objective={self.objective:.4f}, bound={self.bound:.4f})"
        )


@spelled_out(RiskScoreOptions)
def riskscore(X: Any, y: Any = None, **options: Unpack[RiskScoreKeywords]) -> RiskScore:
    """Find the likeliest score that gives whole points to at most k variables, and prove it.

    `X` and `y` are as for `select`, and so are the options for data, held-out rows, rules and
    limits.
    """
    with memory_errors_explained():
        parsed = RiskScoreOptions.parse(options)
        result = prepared_search(X, y, parsed, Deadline.after(parsed.time_limit), best_score)()
    warn_of(result.warnings)
    return result


def best_score(problem: Problem, options: RiskScoreOptions, deadline: Deadline) -> RiskScore:
    with signals_held():
        best = RiskScore.of(problem, options.max_points, options.scale, deadline.limit(options))
        return best.checked_for_separation(options.firth, deadline)

"""What `select` returns: the fitted model, which can print, save and report itself."""

import warnings
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from exactlogit.analysis.fitted import FittedModel
from exactlogit.report.summary import summarise
from exactlogit.runtime.outputs import PathLike, printable


class ModelWarning(UserWarning):
    """A reason not to ship a model, however well it is proven: a probable leak, or few events."""


def warn_of(reasons: Iterable[str], stacklevel: int = 3) -> None:
    for reason in reasons:
        warnings.warn(printable(reason), ModelWarning, stacklevel=stacklevel)


class Result(FittedModel):
    """A model refitted on the true likelihood, and a lower bound on every model's objective.

    `status` is "optimal" only if `objective - bound` is at most 1e-4. `intercept` and `coef` are
    in the data's units. Under separation they are Firth's, unless the option `firth` was False.
    """

    def summary(self, *, firth: bool = False) -> str:
        """The text that `exactlogit fit` prints. `firth` adds the table of `result.firth`."""
        return summarise(self, firth)

    def report(
        self, path: PathLike, *, firth: bool = False, options: dict[str, Any] | None = None
    ) -> None:
        """Write one self-contained HTML page. With `firth` it describes `result.firth`.

        It lists `options` beside those that the result knows.
        """
        from exactlogit.report.result_page import write_report

        write_report(self.firth.fitted if firth else self, path, options or {})

    def _repr_html_(self) -> str:
        from exactlogit.report.result_page import notebook_fragment

        return notebook_fragment(self)

    def to_dict(self, *, firth: bool = False) -> dict[str, Any]:
        """The result as plain JSON values. With `firth`, the held-out rows judge that refit."""
        tested, refit = (self.firth.fitted if firth else self).held_out, self.held_out_refit
        own = ("status", "selected", "intercept", "coef", "loglik", "objective", "bound", "gap")
        return {
            **{name: getattr(self, name) for name in own},
            "partial_proof": self.partial_proof and asdict(self.partial_proof),
            "k": self.problem.k,
            "criterion": self.problem.criterion,
            "event": self.event if isinstance(self.event, int | float) else str(self.event),
            "separating": self.separating,
            "estimated_by": self.estimated_by,
            **{name: value for name, value in vars(self.run).items() if "history" not in name},
            "surrogate": self.surrogate and asdict(self.surrogate),
            "presolve": self.presolve and asdict(self.presolve),
            **(self.ranking.to_dict() if self.ranking else {}),
            **({"worth": self.worth.to_dict()} if self.worth else {}),
            **({"firth": self.firth.to_dict()} if firth else {}),
            **({"held_out": tested.to_dict()} if tested else {}),
            **({"held_out_refit": _estimates(refit)} if refit else {}),
            "notes": self.notes,
            "warnings": self.warnings,
        }

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return (
            f"Result(status={self.status!r}, selected={self.selected}, "
            f"objective={self.objective:.4f}, bound={self.bound:.4f})"
        )


def _estimates(fit: FittedModel) -> dict[str, Any]:
    own = {name: getattr(fit, name) for name in ("intercept", "coef", "estimated_by")}
    return own | fit.inference.to_dict()

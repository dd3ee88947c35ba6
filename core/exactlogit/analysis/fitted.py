"""From the pipeline's outcome to the model that is shipped, with its statistics."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from exactlogit.analysis.deadline import Deadline
from exactlogit.analysis.drift import with_baseline
from exactlogit.analysis.firth import firth_estimates
from exactlogit.analysis.inference import Coefficient, Inference, infer, without_errors
from exactlogit.analysis.profile import with_profiles
from exactlogit.analysis.refit import refitted_on
from exactlogit.analysis.separation import certain_rows, find_separation
from exactlogit.analysis.shippable import Shippable
from exactlogit.analysis.shrinkage import shrunk_estimates
from exactlogit.analysis.submodel import Submodel, log_odds
from exactlogit.analysis.validation import Validated
from exactlogit.analysis.worth import Worth
from exactlogit.deploy.model import ScoringModel
from exactlogit.errors import ExactLogitError, InputError, listed
from exactlogit.numerics.recalibration import calibrating_shift, log_likelihood
from exactlogit.solve.outcome import Outcome
from exactlogit.solve.partial.proof import PartialProof

if TYPE_CHECKING:
    from exactlogit.solve.ranking import Ranked

FIRTH_USED = (
    "The coefficients are therefore Firth's, with the intercept set so that the mean risk is the "
    "observed one. The objective, bound and logL remain those of the likelihood."
)
FIRTH_UNFINISHED = (
    "The classes are separated, and the Firth refit was stopped before it converged. The "
    "coefficients are its last ones. Allow more time, or set a small `ridge`."
)
FIRTH_ABOVE_MAX_P = (
    "The likelihood's fit meets the rule that {}, but Firth's refit has a larger one for {}. Merge "
    "any level that has only one class, or lower `max_p`."
)
NOT_REFITTED = (
    "Some rows get a probability of practically 0 or 1, as under separation, and no Firth refit "
    "could be finished. Allow more time, or set a small `ridge`."
)


@dataclass(frozen=True, eq=False)
class FirthFit:
    """The same variables with other coefficients. The proof of optimality is not about these."""

    intercept: float
    coef: dict[str, float]
    loglik: float  # without the penalty
    fitted: Any = field(repr=False)  # the result, with these coefficients

    @property
    def coefficients(self) -> dict[str, Coefficient]:
        """With profile intervals and tests."""
        return self.fitted.inference.coefficients

    @property
    def model(self) -> ScoringModel:
        return self.fitted.model

    def to_dict(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("intercept", "coef", "loglik")}
        return own | self.fitted.inference.to_dict()


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel(Shippable):
    """An outcome whose `intercept` and `coef` are fit to ship: under separation, Firth's."""

    separating: list[str] = field(default_factory=list)  # columns with no finite likeliest value
    firth_intercept: float | None = None  # before its correction, if `coef` is Firth's
    out_of_time: bool = False  # the summary has no time for standard errors
    partial_proof: PartialProof | None = None  # if the search ended at a limit
    worth: Worth | None = None  # with `exactlogit fit --worth`
    validation: Validated | None = None  # for the report of `validate`
    profiled: bool = False  # Firth's coefficients get profile intervals
    shrinkage: float | None = None  # the factor that `coef` was multiplied by

    @classmethod
    def of(cls, outcome: Outcome, firth: bool, deadline: Deadline) -> Self:
        """What cannot be done by the deadline is left out, with a warning."""
        model, deadline = cls(**vars(outcome)), deadline.with_grace()
        size = len(outcome.problem.dataset.y), 1 + len(outcome.coef)
        if certain_rows(outcome).any():
            model = replace(model, refit_warnings=(NOT_REFITTED,))
            with suppress(KeyboardInterrupt):
                if deadline.affords_factoring(*size):
                    model = model._checked_for_separation(firth, deadline)
                if firth and model.separating and deadline.affords_factoring(*size):
                    model = model._with_firth(deadline)
        return replace(model, out_of_time=not deadline.affords_factoring(*size))

    def _checked_for_separation(self, firth: bool, deadline: Deadline) -> Self:
        with deadline.interruptible():
            found = find_separation(self)
        pending = self.refit_warnings if firth and found.columns else ()
        notes = [*self.notes, *found.notes]
        return replace(self, separating=found.columns, notes=notes, refit_warnings=pending)

    def _with_firth(self, deadline: Deadline) -> Self:
        """The intercept is corrected after Puhr et al. (2017), doi:10.1002/sim.7273."""
        data = self.problem.dataset
        estimates, converged = firth_estimates(Submodel.of(self), deadline)
        if estimates is None:
            return self
        shift = calibrating_shift(data.y, log_odds(self, data, estimates), data.weights)
        return replace(
            self,
            intercept=float(estimates[0] + shift),
            coef=dict(zip(self.coef, estimates[1:].tolist(), strict=True)),
            firth_intercept=float(estimates[0]),
            notes=[*self.notes, FIRTH_USED],
            refit_warnings=() if converged else (FIRTH_UNFINISHED,),
        )

    def _broken_rules(self) -> list[str]:
        if self.estimated_by != "firth" or not self.problem.checked:
            return []
        from exactlogit.problem.rules.fitted import MaxP

        found = self.timely_inference
        tests: dict[str, Any] = found.coefficients | found.wald_tests
        p_values = {name: test.p_value for name, test in tests.items()}
        return [
            FIRTH_ABOVE_MAX_P.format(rule, listed(names))
            for rule in self.problem.checked
            if isinstance(rule, MaxP) and (names := rule.exceeded(self.problem.dataset, p_values))
        ]

    def shrunk(self, factor: float) -> Self:
        """With every coefficient times `factor`, and the intercept that keeps the mean risk."""
        intercept, coef = shrunk_estimates(self.coef, self.problem.dataset, factor)
        model = replace(self, intercept=intercept, coef=coef, shrinkage=factor)
        submodel = Submodel.of(model)
        slopes = np.array([0.0, *coef.values()]) * submodel.scale
        inside = submodel.allowed.clip(slopes)
        if not (np.allclose(slopes, inside, atol=0) and submodel.allowed.holds(inside)):
            raise InputError(
                "Shrinking would take a coefficient outside the option `bounds` or `coef_rule`."
            )
        return model

    @property
    def estimated_by(self) -> str:
        """What `coef` comes from: "likelihood", "ridge", "firth" or "shrinkage"."""
        if self.shrinkage is not None:
            return "shrinkage"
        if self.firth_intercept is not None:
            return "firth"
        return "ridge" if self.problem.ridge else "likelihood"

    @cached_property
    def held_out_refit(self) -> "FittedModel | None":
        """The same variables fitted to the held-out rows. Its `inference` holds after selection."""
        if self.test is None or (outcome := refitted_on(self.test.data, self)) is None:
            return None
        refit = FittedModel.of(outcome, firth=True, deadline=Deadline(heeds_signals=False))
        return replace(refit, groups=self.test.groups, profiled=refit.estimated_by == "firth")

    @property
    def top(self) -> list["Ranked"]:
        """The best subsets in order, this one first. Empty unless `top` or `margin` was set."""
        return self.ranking.models if self.ranking else []

    @cached_property
    def model(self) -> ScoringModel:
        """The model without its training table, ready to score rows, be saved or become SQL."""
        problem, encoder = self.problem, self.problem.dataset.encoder
        origin = {
            "coefficients": self.estimated_by,
            "rows": len(problem.dataset.y),
            **{name: getattr(problem, name) for name in ("k", "criterion", "ridge")},
            **{name: getattr(self, name) for name in ("status", "objective", "bound")},
            "separating": self.separating,
            **({} if self.shrinkage is None else {"shrinkage": self.shrinkage}),
        }
        model = ScoringModel.from_fit(encoder, self.selected, self.intercept, self.coef, origin)
        return with_baseline(model, problem.dataset)

    @cached_property
    def inference(self) -> Inference:
        """Standard errors, tests and measures of fit, which take the subset as given."""
        shrunk = self.shrinkage is not None
        found = infer(self, self.separating, self.firth_intercept, self.groups, shrunk)
        # A likelihood's profile takes the rows to be independent, and the weights to count them.
        if (
            not self.profiled
            or self.groups is not None
            or self.problem.dataset.sampling is not None
        ):
            return found
        estimates = np.array([self.firth_intercept, *self.coef.values()])
        entries = with_profiles(Submodel.of(self), estimates, found.coefficients)
        return replace(found, coefficients=entries)

    @cached_property
    def timely_inference(self) -> Inference:
        """For the summary. It goes without standard errors if they would overrun the time limit."""
        if not self.out_of_time or "inference" in vars(self):
            with suppress(KeyboardInterrupt):
                return self.inference
        return without_errors(self)

    @cached_property
    def firth(self) -> FirthFit:
        """The selected variables refitted with Firth's penalty, with its own intercept."""
        data = self.problem.dataset
        estimates, converged = firth_estimates(Submodel.of(self), Deadline(heeds_signals=False))
        if estimates is None or not converged:
            raise ExactLogitError("The Firth refit did not converge. Try a small `ridge` instead.")
        intercept, *slopes = estimates.tolist()
        coef = dict(zip(self.coef, slopes, strict=True))
        refit = replace(
            self,
            intercept=intercept,
            coef=coef,
            firth_intercept=intercept,
            profiled=True,
            shrinkage=None,
            refit_warnings=(),
            notes=[note for note in self.notes if note != FIRTH_USED],
        )
        loglik = log_likelihood(data.y, log_odds(refit, data), data.weights)
        return FirthFit(intercept, coef, loglik, refit)


Fitted = TypeVar("Fitted", bound=FittedModel, covariant=True)

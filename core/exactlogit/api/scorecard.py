"""`scorecard`: the best subset of binned variables, as points."""

from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, Self, Unpack, cast

from exactlogit.analysis.deadline import Deadline
from exactlogit.api.keywords import ScorecardKeywords, spelled_out
from exactlogit.api.result import Result, warn_of
from exactlogit.api.scorecard_options import ScorecardOptions
from exactlogit.api.select import Search, best_model, final_model, prepared_search
from exactlogit.deploy.card import Card, Scale, require_bins
from exactlogit.deploy.model import ScoringModel
from exactlogit.deploy.scoring import Scores
from exactlogit.problem.problem import Problem
from exactlogit.report.card import card_section
from exactlogit.report.layout import section_text
from exactlogit.runtime.memory import memory_errors_explained
from exactlogit.runtime.outputs import PathLike


@dataclass(frozen=True, eq=False, repr=False)
class Scorecard(Result):
    """A result whose model gives points too. What is proven is the subset, given the bins."""

    scale: Scale = field(default_factory=Scale)

    @property
    def model(self) -> ScoringModel:
        return replace(super().model, points=self.scale)

    @property
    def card(self) -> Card:
        """Each variable's bins, with their counts, weights of evidence and points."""
        card = self.model.card
        assert card is not None
        return card

    def score(self, table: Any, **reading: Any) -> Scores:
        """Each row's `points` and `probability`, and the `reasons()` for a low score."""
        return self.model.score(table, **reading)

    def shipped(self, firth: bool) -> Self:
        """This fit, or Firth's refit of it."""
        return cast(Self, self.firth.fitted) if firth else self

    def summary(self, *, firth: bool = False) -> str:
        """The text that `exactlogit scorecard` prints."""
        card = section_text(card_section(self.shipped(firth).card))
        return f"{super().summary(firth=firth)}\n\n{card}"

    def report(
        self, path: PathLike, *, firth: bool = False, options: dict[str, Any] | None = None
    ) -> None:
        """Write one self-contained HTML page, which begins with the card."""
        from exactlogit.report.card_page import write_card_report

        shipped = self.shipped(firth)
        write_card_report(shipped, shipped.card, path, options or {})

    def _repr_html_(self) -> str:
        from exactlogit.report.card_page import card_fragment

        return super()._repr_html_() + card_fragment(self.card)

    def to_dict(self, *, firth: bool = False) -> dict[str, Any]:
        return super().to_dict(firth=firth) | {
            "scale": self.scale.model_dump(),
            "card": self.shipped(firth).card.table(),
        }


@spelled_out(ScorecardOptions)
def scorecard(X: Any, y: Any = None, **options: Unpack[ScorecardKeywords]) -> Scorecard:
    """Cut each column into bins, find the best subset of the binned variables, and give it points.

    `X`, `y` and the goal are as for `select`. The event is the bad outcome, so that a higher score
    means a lower risk.
    """
    with memory_errors_explained():
        parsed = ScorecardOptions.parse(options)
        result = prepared_search(X, y, parsed, Deadline.after(parsed.time_limit), final_card)()
    warn_of(result.warnings)
    return result


def best_card(
    problem: Problem, options: ScorecardOptions, deadline: Deadline, search: Search = best_model
) -> Scorecard:
    assert problem.dataset.encoder is not None
    require_bins(problem.dataset.encoder)
    result = search(problem, options, deadline)
    found = {each.name: getattr(result, each.name) for each in fields(result)}
    return Scorecard(**found, scale=options.scale)


final_card = partial(best_card, search=final_model)

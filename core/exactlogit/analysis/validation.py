"""What the bootstrap says about a model: its corrected figures, and reasons to doubt them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exactlogit.analysis.evaluation import Measures
from exactlogit.analysis.optimism import Correction, Performance
from exactlogit.analysis.parallel import FINISHED
from exactlogit.analysis.sample import Sample
from exactlogit.analysis.stability import Selections
from exactlogit.deploy.model import ScoringModel

MOST_LOST = 0.1  # of the resamples
SLIGHT_GAP, LARGE_GAP = 0.02, 0.05  # between the corrected AUC and the one out of bag


@dataclass(frozen=True, repr=False)
class Validated(Selections[Any]):
    """The figures are those of the model before any shrinking."""

    model: ScoringModel
    correction: Correction
    asked: int  # resamples
    training: Sample
    test: Sample | None = None
    is_shrunk: bool = False

    @property
    def apparent(self) -> Performance:
        """The figures of the whole table's model, on that table."""
        return self.correction.apparent

    @property
    def optimism(self) -> Performance:
        """How much better a resample's model does on its resample than on the table."""
        return self.correction.optimism

    @property
    def out_of_bag(self) -> Performance:
        """The figures of the resamples' models on the rows that they left out."""
        return self.correction.out_of_bag

    @property
    def corrected(self) -> Performance:
        """What to expect on new rows: the apparent figures less the optimism."""
        return self.correction.corrected

    @property
    def shrinkage(self) -> float | None:
        """The factor for the coefficients that keeps the risks from being too extreme."""
        return self.correction.shrinkage

    @cached_property
    def held_out(self) -> Measures | None:
        """How well the model predicts the rows that were held out, if any were."""
        return Measures.of(self.model, self.test) if self.test else None

    @property
    def warnings(self) -> list[str]:
        of_test = self.held_out.warnings if self.held_out else []
        return list(dict.fromkeys([*self.result.warnings, *of_test, *self.doubts()]))

    def doubts(self) -> Iterator[str]:
        if not self.choices:
            yield "No resample was finished, so nothing is corrected. Allow more time, or lower k."
            return
        if self.result.status not in FINISHED:
            yield (
                "The search on the whole table was stopped, so its model is not one that the "
                "resamples stand for. Allow more time, or lower k."
            )
        if len(self.choices) < (1 - MOST_LOST) * self.asked:
            yield (
                f"The correction rests on {len(self.choices):,} of {self.asked:,} resamples. Those "
                "that were left out may differ from them."
            )
        corrected, unseen = self.corrected.auc, self.out_of_bag.auc
        if corrected is not None and unseen is not None and _disagree(corrected, unseen):
            yield (
                f"The corrected AUC is {corrected:.3f}, but on the rows that a resample left out "
                f"it is {unseen:.3f}. The bootstrap corrects too little when a model is heavily "
                "overfitted, so expect less than the corrected figures."
            )

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "rows": len(self.training.data.y),
            **self.correction.to_dict(),
            "shrunk": self.is_shrunk,
            "intercept": self.model.intercept,
            "coef": self.model.coef,
            **({"held_out": self.held_out.to_dict()} if self.held_out else {}),
            "warnings": self.warnings,
        }


def _disagree(corrected: float, unseen: float) -> bool:
    """A smaller gap matters too, if it is most of what the model has over chance."""
    return corrected - unseen > min(LARGE_GAP, max(SLIGHT_GAP, unseen - 0.5))

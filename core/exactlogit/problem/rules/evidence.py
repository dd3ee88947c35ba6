"""The rule that comes with weights of evidence: a model may not turn their order around."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from exactlogit.data.dataset import Dataset
from exactlogit.errors import InputError
from exactlogit.problem.rules.base import CoefficientBound, Rule
from exactlogit.problem.rules.coefficients import Bounds, Sign
from exactlogit.problem.rules.names import EVERY


@dataclass(frozen=True)
class FollowsEvidence(Rule):
    """A weight of evidence is high where the event is rare, so its coefficient is at most 0."""

    def restrictions(self, dataset: Dataset) -> Iterator[CoefficientBound]:
        return (CoefficientBound(column, upper=0.0) for column in _evidence_columns(dataset))

    def __str__(self) -> str:
        return "every weight of evidence has a coefficient of at most 0"


def evidence_rules(dataset: Dataset, stated: Sequence[Rule]) -> list[Rule]:
    """A sign that was meant for a column's own values would silently mean something else."""
    if not (columns := set(_evidence_columns(dataset))):
        return []
    for rule in stated:
        if isinstance(rule, Bounds) and _is_about_direction(rule):
            for column in columns.intersection(b.column for b in rule.restrictions(dataset)):
                raise InputError(
                    f"The rule that {rule} does not suit {dataset.column_names[column]!r}, which "
                    "enters by its weight of evidence and so has a negative coefficient. To say "
                    "whether the risk rises or falls with a column, set its `trend` to up or down."
                )
    return [FollowsEvidence()]


def _is_about_direction(rule: Bounds) -> bool:
    return rule.lower >= 0 or (isinstance(rule, Sign) and rule.name != EVERY)


def _evidence_columns(dataset: Dataset) -> list[int]:
    owned = zip(dataset.variables, dataset.starts.tolist(), strict=False)
    return [start for variable, start in owned if variable.binning == "woe"]

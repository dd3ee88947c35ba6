"""Linear rules across coefficients, such as beta[a] >= beta[b], in the user's units."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from exactlogit.data.dataset import Dataset
from exactlogit.errors import InputError, listed
from exactlogit.problem.rules.arguments import as_range, as_values
from exactlogit.problem.rules.base import CoefficientBound, CoefficientRow, Part, Row, Rule
from exactlogit.problem.rules.names import columns, is_known, is_reference
from exactlogit.problem.rules.wording import in_range, linear_sum


@dataclass(frozen=True, init=False)
class CoefRule(Rule):
    """lower <= the sum of each term times its coefficient <= upper.

    Names are those of `coef`. A variable that is not selected has the coefficient 0, and so does
    a reference level.
    """

    terms: tuple[tuple[str, float], ...]
    lower: float
    upper: float

    def __init__(
        self, terms: Mapping[str, float], lower: float | None = None, upper: float | None = None
    ) -> None:
        low, high = as_range(lower, upper, "a rule across coefficients")
        vars(self).update(terms=as_values(terms, "term"), lower=low, upper=high)

    def restrictions(self, dataset: Dataset) -> Iterator[Part]:
        """Bounds and rows over z say what they can of it, since the search prunes by those."""
        sums: dict[int, float] = defaultdict(float)
        for name, value in self.terms:
            if not is_reference(dataset, name):
                sums[_column(dataset, name)] += value
        values = {column: value for column, value in sums.items() if value}
        if not self.lower <= 0 <= self.upper:
            owners = dataset.starts.searchsorted(list(values), "right") - 1
            yield Row(dict.fromkeys(owners.tolist(), 1.0), lower=1)
        if len(values) > 1:
            yield CoefficientRow(values, self.lower, self.upper)
        elif values:
            ((column, value),) = values.items()
            ends = (end / value + 0.0 for end in (self.lower, self.upper))  # never -0.0
            yield CoefficientBound(column, *sorted(ends))

    def on_sample(self, sample: Dataset) -> Sequence[Rule]:
        """A level that the sample lacks could have any coefficient, and so meet the rule."""
        known = all(is_known(sample, name) or is_reference(sample, name) for name, _ in self.terms)
        return [self] if known else []

    def __str__(self) -> str:
        return f"{linear_sum(self.terms, 'beta[{}]')} is {in_range(self.lower, self.upper)}"


def _column(dataset: Dataset, name: str) -> int:
    """A number with gaps has two columns, of which one bears its name."""
    own = {dataset.column_names[column]: column for column in columns(dataset, name)}
    named = [column for text, column in own.items() if text.casefold() == name.casefold()]
    if len(own) > 1 and not named:
        raise InputError(f"{name!r} has several coefficients. Name one of {listed(own)}.")
    return (named or list(own.values()))[0]

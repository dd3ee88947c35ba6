"""Rules on which variables enter. Wherever one takes names, it takes lists of names too."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from exactlogit.data.dataset import Dataset
from exactlogit.errors import listed
from exactlogit.problem.rules.arguments import (
    Name,
    Names,
    as_count,
    as_number,
    as_range,
    as_values,
    distinct_names,
)
from exactlogit.problem.rules.base import Row, Rule
from exactlogit.problem.rules.names import EVERY, computed_from, position, positions, thresholds_of
from exactlogit.problem.rules.wording import in_range, linear_sum, number, variables


@dataclass(frozen=True, init=False)
class _OnSet(Rule):
    names: tuple[str, ...]

    def __init__(self, *names: Names) -> None:
        vars(self).update(names=distinct_names(names))

    def positions(self, dataset: Dataset) -> list[int]:
        """The variables that the rule is about."""
        return positions(dataset, self.names)

    def _ones(self, dataset: Dataset) -> dict[int, float]:
        return dict.fromkeys(self.positions(dataset), 1.0)


class _OnEach(_OnSet):
    def split(self, dataset: Dataset) -> Sequence[Rule]:
        return [type(self)(name) for name in self.names] if len(self.names) > 1 else ()

    def _are(self, what: str) -> str:
        return f"{listed(self.names)} {'is' if len(self.names) == 1 else 'are'} {what}"


class Include(_OnEach):
    """Every one of these variables is in the model. They count towards k.

    A column that has been cut into thresholds is in the model if one of them is.
    """

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        for name in self.names:
            members = thresholds_of(dataset, name) or [position(dataset, name)]
            yield Row(dict.fromkeys(members, 1.0), lower=1)

    def __str__(self) -> str:
        return self._are("forced in")


class Exclude(_OnEach):
    """None of these variables is in the model, nor any term computed from one of these columns."""

    def positions(self, dataset: Dataset) -> list[int]:
        return list(dict.fromkeys(v for name in self.names for v in computed_from(dataset, name)))

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        return (Row({variable: 1.0}, upper=0) for variable in self._ones(dataset))

    def __str__(self) -> str:
        return self._are("excluded")


class Together(_OnSet):
    """These variables all enter, or none does. Each counts towards k."""

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        members = sorted(self._ones(dataset))
        return (Row({members[0]: 1.0, other: -1.0}, 0, 0) for other in members[1:])

    def __str__(self) -> str:
        return f"{listed(self.names)} enter together or not at all"


@dataclass(frozen=True, init=False)
class _Counted(_OnSet):
    count: int

    def __init__(self, count: int, *names: Names) -> None:
        super().__init__(*names)
        vars(self).update(count=as_count(count, f"The count in {type(self).__name__}"))


class AtMost(_Counted):
    """At most `count` of these variables enter."""

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        yield Row(self._ones(dataset), upper=self.count)

    def __str__(self) -> str:
        return f"at most {self.count} of {listed(self.names)} may enter"


class AtMostOne(AtMost):
    """These variables exclude each other, as the transformations of one quantity might."""

    def __init__(self, *names: Names) -> None:
        super().__init__(1, *names)


class Replaces(AtMostOne):
    """A polynomial holds the columns of another variable, which would be charged for twice."""

    def __str__(self) -> str:
        return f"{self.names[0]!r} holds {self.names[1]!r} already, so they cannot both enter"


class AtLeast(_Counted):
    """At least `count` of these variables enter."""

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        yield Row(self._ones(dataset), lower=self.count)

    def __str__(self) -> str:
        return f"at least {self.count} of {listed(self.names)} must enter"


@dataclass(frozen=True, init=False)
class Requires(Rule):
    """The first variable enters only if all the others do."""

    name: str
    needs: tuple[str, ...]

    def __init__(self, name: Name, *needs: Names) -> None:
        vars(self).update(name=str(name), needs=distinct_names(needs))

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        own, needed = position(dataset, self.name), positions(dataset, self.needs)
        return (Row({own: 1.0, other: -1.0}, upper=0) for other in needed if other != own)

    def split(self, dataset: Dataset) -> Sequence[Rule]:
        return [type(self)(self.name, need) for need in self.needs] if len(self.needs) > 1 else ()

    def __str__(self) -> str:
        return f"{self.name!r} requires {listed(self.needs)}"


class Hierarchy(Requires):
    """An interaction requires its main effects. Nobody wrote this rule, so it names its source."""

    def __str__(self) -> str:
        return f"{super().__str__()}, unless the option 'hierarchy' is turned off"


@dataclass(frozen=True, init=False)
class _Size(Rule):
    size: int

    def __init__(self, size: int) -> None:
        vars(self).update(size=as_count(size, "A model's size"))

    def _ones(self, dataset: Dataset) -> dict[int, float]:
        return dict.fromkeys(range(len(dataset.variables)), 1.0)


class MinSize(_Size):
    """At least this many variables enter."""

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        yield Row(self._ones(dataset), lower=self.size)

    def __str__(self) -> str:
        return f"the model has at least {variables(self.size)}"


class MaxSize(_Size):
    """k as a rule, for a conflict to name."""

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        yield Row(self._ones(dataset), upper=self.size)

    def __str__(self) -> str:
        return f"k={self.size} allows at most {variables(self.size)}"


@dataclass(frozen=True, init=False)
class Budget(Rule):
    """The selected variables cost at most `limit`. The others cost what "*" does, or nothing."""

    costs: tuple[tuple[str, float], ...]
    limit: float

    def __init__(self, costs: Mapping[str, float], limit: float) -> None:
        vars(self).update(
            costs=as_values(costs, "cost", least=0), limit=as_number(limit, "The budget", least=0)
        )

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        named = dict(self.costs)
        costs = dict.fromkeys(range(len(dataset.variables)), named.pop(EVERY, 0.0))
        costs |= {position(dataset, name): cost for name, cost in named.items()}
        # A row's tolerance grows with its largest value, so a prohibitive cost stays out of it.
        dear = {v: 1.0 for v, cost in costs.items() if cost > 2 * self.limit}
        rest = {v: cost for v, cost in costs.items() if cost and v not in dear}
        return (row for row in (Row(dear, upper=0), Row(rest, upper=self.limit)) if row.values)

    def __str__(self) -> str:
        return f"the selected variables cost at most the budget of {number(self.limit)}"


@dataclass(frozen=True, init=False)
class Linear(Rule):
    """lower <= the sum of the selected variables' terms <= upper."""

    terms: tuple[tuple[str, float], ...]
    lower: float
    upper: float

    def __init__(
        self, terms: Mapping[str, float], lower: float | None = None, upper: float | None = None
    ) -> None:
        low, high = as_range(lower, upper, "a linear rule")
        vars(self).update(terms=as_values(terms, "term"), lower=low, upper=high)

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        values: dict[int, float] = {}
        for name, value in self.terms:
            variable = position(dataset, name)
            values[variable] = values.get(variable, 0.0) + value
        yield Row({v: value for v, value in values.items() if value}, self.lower, self.upper)

    def __str__(self) -> str:
        return f"{linear_sum(self.terms)} is {in_range(self.lower, self.upper)}"

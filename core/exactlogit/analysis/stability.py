"""How often each variable is chosen when the selection is redone on bootstrap resamples."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from exactlogit.analysis.optimism import Trial
from exactlogit.analysis.shippable import Shippable

Whole = TypeVar("Whole", bound=Shippable, covariant=True)


class Choice(NamedTuple):
    """What one resample chose."""

    selected: list[str]
    status: str
    trial: Trial | None = None  # in a validation


@dataclass(frozen=True, repr=False)
class Selections(Generic[Whole]):
    """The model of the whole table, and the choices of the resamples whose search finished."""

    result: Whole
    choices: list[Choice]
    notes: list[str]

    @property
    def frequency(self) -> dict[str, float]:
        """Each variable's share of the resamples, largest first. Empty if none finished."""
        counts = Counter(dict.fromkeys(self.result.problem.dataset.names, 0))
        counts.update(name for choice in self.choices for name in choice.selected)
        return {name: n / len(self.choices) for name, n in counts.most_common() if self.choices}

    @property
    def subsets(self) -> dict[tuple[str, ...], float]:
        """Each chosen subset's share of the resamples, largest first."""
        counts = Counter(tuple(choice.selected) for choice in self.choices)
        return {subset: count / len(self.choices) for subset, count in counts.most_common()}

    @property
    def proven(self) -> int:
        """How many of the choices are proven best for their resample."""
        return sum(choice.status == "optimal" for choice in self.choices)

    @property
    def warnings(self) -> list[str]:
        return self.result.warnings

    def to_dict(self) -> dict[str, Any]:
        return {
            "selected": self.result.selected,
            "status": self.result.status,
            "resamples": len(self.choices),
            "proven": self.proven,
            "frequency": self.frequency,
            "subsets": [{"selected": list(s), "frequency": f} for s, f in self.subsets.items()],
            "notes": self.notes,
            "warnings": self.warnings,
        }

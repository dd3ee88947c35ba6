"""The help that presolve gives a formulation. Each aid has the name of its option."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Aids:
    warm_start: bool = False  # the solver starts from local search's model
    proven_big_m: bool = False  # ranges for the coefficients and the margins
    fixing: bool = False  # probe each variable, and find covers
    lookahead: float = 0.0  # the effort that the search may spend
    merged_rows: bool = False

    def __bool__(self) -> bool:
        return bool(self.names)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name, is_on in vars(self).items() if is_on)

    @property
    def reveal_a_subset(self) -> bool:
        """Whether presolve's best subset reaches the solver, whole or in part."""
        return bool(self.warm_start or self.fixing or self.lookahead)

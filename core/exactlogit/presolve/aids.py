"""Which of presolve's steps run. It always finds a model to start from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Aids:
    big_m: bool = False  # prove ranges for the coefficients and the margins
    fixing: bool = False  # probe each variable, and find covers
    lookahead: float = 0.0  # the effort that the search may spend
    merged_rows: bool = False

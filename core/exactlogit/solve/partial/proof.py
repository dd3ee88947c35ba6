"""A partial proof, as plain data in the user's names."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PartialProof:
    """What is proven about the better models, if there are any.

    A better model meets every rule and has an objective more than 1e-4 below the result's.
    A change adds one variable or drops one, so a swap is two.
    """

    none_up_to_size: int | None  # no better model has this many variables, or fewer
    none_within_changes: int  # none is this many changes away, or fewer
    must_have: list[str]  # every better model has all of these
    cannot_have: list[str]  # and none of these

"""The choices that change how the search runs, and never what it finds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Strategy:
    branching: str = "blocks"
    order: str = "depth"
    selector: str = "blend"
    heuristic: bool = True
    all_bounds: bool = False

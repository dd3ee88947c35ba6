"""All the figures of a comparison, drawn once for the report and for their files."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from exactlogit.compare import plots
from exactlogit.compare.comparison import Comparison

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Drawn: TypeAlias = "dict[str, Figure]"


@dataclass(frozen=True)
class Figures:
    of_study: Drawn
    of_problem: dict[str, Drawn]

    @classmethod
    def of(cls, comparison: Comparison) -> Figures:
        rows = comparison.rows
        piecewise = any(row.formulation in ("sato", "venter") and row.selected for row in rows)
        of_study = _named(
            time_profile=plots.time_profile(rows, comparison.clock),
            quality_profile=plots.quality_profile(rows),
            loss_with_tangents=plots.loss_with_tangents() if piecewise else None,
            loss_with_chords=plots.loss_with_chords() if piecewise else None,
        )
        of_problem = {
            problem: _named(
                chosen_features=plots.chosen_features(runs),
                gap_over_time=plots.gap_over_time(runs),
                accuracy_against_time=plots.accuracy_against_time(runs),
            )
            for problem, runs in comparison.problems.items()
        }
        return cls(of_study, of_problem)


def _named(**figures: Figure | None) -> Drawn:
    return {name.replace("_", "-"): each for name, each in figures.items() if each is not None}

"""A model's measures on some rows, as tables."""

from collections.abc import Mapping

from exactlogit.analysis.calibration import Interval
from exactlogit.analysis.evaluation import LARGE_PSI, Measures
from exactlogit.report.layout import Grid, Section, framed, section_text

NAMES = {
    "auc": "AUC",
    "gini": "Gini",
    "ks": "KS",
    "log_loss": "log loss",
    "brier": "Brier score",
    "calibration_intercept": "calibration intercept",
    "calibration_slope": "calibration slope",
}
SHOWN_THRESHOLDS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
NOTICEABLE_PSI = 0.1
SHIFTS = ("small", "some", "large")

ABOUT_MEASURES = (
    "In brackets are 95% intervals. A well calibrated model has an intercept of 0 and a slope of "
    "1. A slope below 1 means that its risks are too extreme."
)
ABOUT_BENEFIT = (
    "Net benefit is the events caught, less the false alarms weighed by the threshold's odds, for "
    "each row. Acting on nobody gives 0."
)


def evaluation_text(found: Measures) -> str:
    sections = [measures_section({"": found}, "Measures"), *detail_sections(found)]
    return framed(found.warnings, "\n\n".join(map(section_text, sections)), found.notes)


def measures_section(columns: Mapping[str, Measures], title: str) -> Section:
    cells = [_measure_cells(measures) for measures in columns.values()]
    rows = [[name, *(column[name] for column in cells)] for name in cells[0]]
    return Section(
        title, Grid(["", *columns], rows, tuple(range(1 + len(cells)))), [ABOUT_MEASURES]
    )


def detail_sections(found: Measures) -> list[Section]:
    return [decile_section(found), decision_section(found), *filter(None, [drift_section(found)])]


def _measure_cells(found: Measures) -> dict[str, str]:
    cells = {"rows": f"{found.rows:,}", "events": f"{found.events:,}"}
    cells["observed, predicted risk"] = f"{share(found.observed)}, {share(found.predicted)}"
    for key, name in NAMES.items():
        ends: Interval | None = getattr(found, f"{key}_interval", None)
        brackets = f" ({ends[0]:z.3f} to {ends[1]:z.3f})" if ends else ""
        cells[name] = figure(getattr(found, key)) + brackets
    return cells


def decile_section(found: Measures) -> Section:
    """The likeliest rows come first, so that the last column is the usual curve of gains."""
    rows, caught = [], 0.0
    for place, decile in enumerate(reversed(found.deciles), 1):
        caught += decile.share * decile.observed / found.observed
        rows.append(
            [
                str(place),
                f"{share(decile.lowest)} to {share(decile.highest)}",
                *map(count, (decile.rows, decile.events)),
                *map(share, (decile.predicted, decile.observed)),
                " to ".join(map(share, decile.interval or ())),
                f"{caught:.0%}",
            ]
        )
    header = ["decile", "risk", "rows", "events", "predicted", "observed", "95% interval"]
    return Section("By decile of risk", Grid([*header, "events so far"], rows), [])


def decision_section(found: Measures) -> Section:
    """The thresholds within the model's range of risks, or else the one nearest to it."""
    shown = [point for point in found.decision_curve if point.threshold in SHOWN_THRESHOLDS]
    low, high = found.deciles[0].predicted, found.deciles[-1].predicted
    nearest = min(shown, key=lambda point: abs(point.threshold - found.predicted))
    points = [point for point in shown if low <= point.threshold <= high] or [nearest]
    rows = [[f"{100 * t:g}%", figure(model), figure(everyone)] for t, model, everyone in points]
    grid = Grid(["act from a risk of", "by the model", "on everyone"], rows, ())
    return Section("Decision curve: net benefit", grid, [ABOUT_BENEFIT])


def drift_section(found: Measures) -> Section | None:
    if found.psi is None:
        return None
    indices = [("(score)", found.psi.score), *found.psi.variables.items()]
    rows = [
        [name, figure(psi), SHIFTS[(psi > NOTICEABLE_PSI) + (psi > LARGE_PSI)]]
        for name, psi in indices
    ]
    remark = f"By custom, a PSI under {NOTICEABLE_PSI} is small, and one over {LARGE_PSI} large."
    return Section("Shift since training", Grid(["", "PSI", "shift"], rows, (0, 2)), [remark])


def figure(value: float | None) -> str:
    return "none" if value is None else f"{value:z.4f}"


def count(rows: float) -> str:
    """Weights need not be whole."""
    return f"{round(rows, 2):,.10g}"


def share(value: float) -> str:
    """The risk of a rare event needs more digits."""
    return f"{value:.2%}" if 0 < value < 0.01 else f"{value:.1%}"

"""A path, the worth of a model's parts and its stability, as people read them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from exactlogit.analysis.fitted import FittedModel
from exactlogit.analysis.path import Step, Steps
from exactlogit.analysis.stability import Selections
from exactlogit.analysis.worth import Without, Worth
from exactlogit.data.reading.table import counted
from exactlogit.report.content import changes
from exactlogit.report.figures import styled_axes
from exactlogit.report.layout import Grid, Section, aligned, framed, section_text
from exactlogit.runtime.outputs import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SUBSETS_SHOWN = 5


def path_text(path: Steps[FittedModel]) -> str:
    rows = [_step_cells(step) for step in path]
    table = aligned([list(rows[0]), *(list(row.values()) for row in rows)], (1, len(rows[0]) - 1))
    lines = ["Best model of at most k variables", table]
    lines.append(f"\nOn this path, {'; '.join(_verdicts(path))}.")
    return framed(path.warnings, "\n".join(lines), path.notes)


def _verdicts(path: Steps[FittedModel]) -> Iterator[str]:
    if path.unfinished:
        sizes = ", ".join(map(str, path.unfinished))
        yield f"the search did not finish at k = {sizes}, so where AUC levels off is not known"
    else:
        level = path.levels_off
        yield "AUC is still rising" if level is None else f"AUC levels off at k = {level}"
    for criterion in ("aic", "bic"):
        if (k := path.best_size(criterion)) is None:
            yield f"the lowest {criterion.upper()} is not known"
        else:
            trend = "still falling" if k == path.open_end else f"lowest at k = {k}"
            yield f"{criterion.upper()} is {trend}"


def _step_cells(step: Step[FittedModel]) -> dict[str, str]:
    result, scores = step.result, {"": step.train} | ({"test ": step.test} if step.test else {})
    proof = result.status + ("" if result.status == "optimal" else f" (gap {result.gap:.2%})")
    cells = {"k": str(step.k), "status": proof, "logL": f"{result.loglik:.3f}"}
    cells |= {"AIC": f"{step.aic:.2f}", "BIC": f"{step.bic:.2f}"}
    for rows, metrics in scores.items():
        cells |= {f"{rows}AUC": f"{metrics.auc:.4f}", f"{rows}Gini": f"{metrics.gini:.4f}"}
    return cells | {"variables": _subset(result.selected)}


def path_plot(path: Steps[FittedModel], ax: Axes | None) -> Axes:
    ax, table = styled_axes(ax), [step.to_dict() for step in path]
    for column, name in (("auc", "training rows"), ("test_auc", "test rows")):
        if column in table[0]:
            ax.plot(
                *zip(*((row["k"], row[column]) for row in table), strict=True), "o-", label=name
            )
    if stopped := [(step.k, step.train.auc) for step in path if step.k in path.unfinished]:
        ax.plot(*zip(*stopped, strict=True), "kx", ms=10, label="search not finished")
    if path.levels_off is not None:
        ax.axvline(path.levels_off, color="grey", linestyle=":", label="levels off")
    ax.set(xlabel="most variables, k", ylabel="AUC")
    ax.locator_params(axis="x", integer=True)
    ax.legend()
    return ax


def worth_text(worth: Worth) -> str:
    sections = worth_sections(worth)
    return "\n\n".join(map(section_text, sections)) or "There is no selected variable and no rule."


def worth_sections(worth: Worth) -> list[Section]:
    """How the best model without a variable or a rule differs from the best with it."""
    kinds = {"variable": worth.variables, "rule": worth.rules}
    return [
        Section(
            f"The best model without each {kind}",
            Grid(
                [kind, "objective", "change", "variables that enter or leave"],
                [_worth_cells(entry, worth.selected) for entry in entries],
                (0, 3),
            ),
            worth.notes,
        )
        for kind, entries in kinds.items()
        if entries or (worth.notes and kind == "variable")
    ]


def _worth_cells(entry: Without, best: list[str]) -> list[str]:
    if entry.selected is None:
        return [entry.name, "", "", "no model: the rules need this variable"]
    others = [name for name in best if name != entry.name]
    model = (changes(others, entry.selected) or "none") + ("" if entry.proven else " (not proven)")
    change = "unknown" if entry.change is None else f"{entry.change:+z.4f}"
    return [entry.name, f"{entry.objective:.4f}", change, model]


def stability_text(found: Selections[FittedModel]) -> str:
    chosen, subsets = found.result.selected, found.subsets
    if not found.choices:
        text = f"No resample was finished. The whole table's model: {printable(_subset(chosen))}"
        return framed(found.warnings, text, found.notes)
    commonest = [(f"{share:.1%}", _subset(subset)) for subset, share in subsets.items()]
    lines = [
        section_text(frequency_section(found)),
        f"\nCommonest of {counted(len(subsets), 'subset')}",
        aligned(commonest[:SUBSETS_SHOWN], (1,)),
        f"  The whole table's model came up in {subsets.get(tuple(chosen), 0):.1%}.",
    ]
    return framed(found.warnings, "\n".join(lines), found.notes)


def frequency_section(found: Selections[Any]) -> Section:
    chosen, frequency = found.result.selected, found.frequency
    rows = [
        [name, f"{share:.1%}", "yes" if name in chosen else ""]
        for name, share in frequency.items()
        if share or name in chosen
    ]
    never = len(frequency) - len(rows)
    return Section(
        f"Chosen in {counted(len(found.choices), 'bootstrap resample')}, "
        f"{found.proven:,} of them proven",
        Grid(["variable", "chosen", "in the whole table's model"], rows, (0, 2)),
        [f"Never chosen: {counted(never, 'other variable')}."] if never else [],
    )


def _subset(names: Iterable[str]) -> str:
    return ", ".join(names) or "(none)"

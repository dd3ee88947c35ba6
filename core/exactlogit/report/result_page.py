"""A result as a whole page, or as a fragment for a notebook."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from exactlogit.report import content, plots, record
from exactlogit.report.choosing import worth_text
from exactlogit.report.figures import page_axes
from exactlogit.report.page import render
from exactlogit.runtime.outputs import PathLike, write_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from exactlogit.analysis.fitted import FittedModel


def write_report(
    result: FittedModel, path: PathLike, firth: bool, options: Mapping[str, Any]
) -> None:
    page = render(
        "report.html",
        **_tables(result),
        firth=content.firth_refit(result) if firth else None,
        worth=worth_text(result.worth) if result.worth else None,
        figures=_figures(result),
        rules=[str(rule) for rule in result.problem.rules],
        data=record.data_facts(result),
        options=record.option_facts(result, options),
        versions=record.versions(result),
    )
    write_text(path, page)


def notebook_fragment(result: FittedModel) -> str:
    """Tables only, so that it is quick and needs no matplotlib."""
    return render("notebook.html", **_tables(result))


def _tables(result: FittedModel) -> dict[str, Any]:
    return {
        "result": result,
        "title": content.goal(result),
        "event": content.event(result),
        "meaning": content.MEANINGS[result.status],
        "measure": content.measure(result),
        "proof": content.proof_facts(result),
        "coefficients": content.coefficients(result),
        "joint_tests": content.joint_tests(result),
        "fit": content.fit_facts(result),
        "runners_up": content.runners_up(result),
    }


def _figures(result: FittedModel) -> dict[str, Axes]:
    figures = {
        "proof": plots.plot_proof(result, ax=page_axes()),
        "roc": plots.plot_roc(result, ax=page_axes()),
        "calibration": plots.plot_calibration(result, ax=page_axes()),
    }
    if result.coef:
        axes = page_axes(plots.coefficients_size(result))
        figures["coefficients"] = plots.plot_coefficients(result, ax=axes)
    if result.ranking:
        axes = page_axes(plots.runners_up_size(result))
        figures["runners_up"] = plots.plot_runners_up(result, ax=axes)
    return figures

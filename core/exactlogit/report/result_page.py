"""A result as a whole page, or as a fragment for a notebook."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from exactlogit.report import content, plots, record
from exactlogit.report.choosing import worth_sections
from exactlogit.report.figures import page_axes
from exactlogit.report.page import render
from exactlogit.report.partial_proof import proven_statements
from exactlogit.report.validation_page import performance_context
from exactlogit.report.variables import curved_columns, sensible_steps, variables_section
from exactlogit.runtime.outputs import PathLike, write_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from exactlogit.analysis.fitted import FittedModel


def write_report(
    result: FittedModel,
    path: PathLike,
    options: Mapping[str, Any],
    template: str = "report.html",
    **more: Any,
) -> None:
    """A `template` that extends "report.html" gets the values in `more` too."""
    validation = result.validation
    context = _tables(result) | {
        "title": f"Logistic model of {content.event_name(result)}",
        "warnings": validation.warnings if validation else result.warnings,
        "notes": [*(validation or result).notes, *content.held_out_notes(result)],
        "headline": content.headline(result),
        "coefficients": content.coefficients(result, sensible_steps(result)),
        "refit": content.held_out_refit(result, sensible_steps(result)),
        "variables": variables_section(result),
        "worth": worth_sections(result.worth) if result.worth else [],
        "figures": _figures(result),
        "effects": {
            c: plots.plot_effect(result, c, ax=page_axes()) for c in curved_columns(result)
        },
        "rules": [str(rule) for rule in result.problem.rules],
        "data": record.data_facts(result),
        "options": record.option_facts(result, options),
        "versions": record.versions(result),
    }
    context |= performance_context(content.measured(result), validation)
    write_text(path, render(template, **context | more))


def notebook_fragment(result: FittedModel) -> str:
    """Tables only, so that it is quick and needs no matplotlib."""
    held_out = content.held_out_measures(result)
    return render("notebook.html", **_tables(result), held_out=held_out)


def _tables(result: FittedModel) -> dict[str, Any]:
    return {
        "result": result,
        "goal": content.goal(result),
        "event": content.event(result),
        "meaning": content.MEANINGS[result.status],
        "measure": content.measure(result),
        "proof": content.proof_facts(result),
        "proven": proven_statements(result),
        "coefficients": content.coefficients(result),
        "joint_tests": content.joint_tests(result),
        "fit": content.fit_facts(result),
        "likelihood": content.likelihood_facts(result),
        "runners_up": content.runners_up(result),
    }


def _figures(result: FittedModel) -> dict[str, Axes]:
    figures = {"proof": plots.plot_proof(result, ax=page_axes())}
    if plots.plotted_columns(result):
        axes = page_axes(plots.coefficients_size(result))
        figures["coefficients"] = plots.plot_coefficients(result, ax=axes)
    if result.ranking:
        axes = page_axes(plots.runners_up_size(result))
        figures["runners_up"] = plots.plot_runners_up(result, ax=axes)
    return figures

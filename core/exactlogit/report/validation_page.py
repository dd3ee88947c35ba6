"""The pages of `evaluate`, and of `validate` for a model that has no such report of its own."""

from typing import Any

from exactlogit.analysis.evaluation import Measures
from exactlogit.analysis.validation import Validated
from exactlogit.deploy.model import ScoringModel, event_phrase
from exactlogit.report import evaluation
from exactlogit.report.choosing import frequency_section
from exactlogit.report.page import render
from exactlogit.report.performance_plots import Sets, performance_figures
from exactlogit.report.validation import correction_section
from exactlogit.runtime.outputs import PathLike, write_text


def write_evaluation(found: Measures, path: PathLike) -> None:
    context = performance_context({"": found}, None)
    _write(path, "Evaluation", found.model, found.warnings, found.notes, context)


def write_validation(found: Validated, path: PathLike) -> None:
    sets = {"training": Measures.of(found.model, found.training)}
    sets |= {"held out": found.held_out} if found.held_out else {}
    context = performance_context(sets, found)
    _write(path, "Validation", found.model, found.warnings, found.notes, context)


def performance_context(sets: Sets, validation: Validated | None) -> dict[str, Any]:
    """The values of "performance.html". The details are those of the last set of rows."""
    name, last = [*sets.items()][-1]
    return {
        "measures": evaluation.measures_section(sets, "Performance"),
        "which_rows": {"training": "training rows", "held out": "held-out rows"}.get(name, ""),
        "deciles": evaluation.decile_section(last),
        "decision": evaluation.decision_section(last),
        "drift": None if name == "training" else evaluation.drift_section(last),
        "curves": performance_figures(sets),
        "correction": validation and correction_section(validation),
        "frequency": validation and validation.choices and frequency_section(validation),
    }


def _write(
    path: PathLike,
    kind: str,
    model: ScoringModel,
    warnings: list[str],
    notes: list[str],
    context: dict[str, Any],
) -> None:
    title = f"{kind} of the model of {event_phrase(model.encoder, model.event)}"
    words = {"title": title, "warnings": warnings, "notes": notes, "selected": model.selected}
    write_text(path, render("evaluation.html", **words, **context))

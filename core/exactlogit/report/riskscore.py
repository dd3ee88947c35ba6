"""A risk score as plain text, and as a page."""

from collections.abc import Mapping
from typing import Any

from exactlogit.analysis.submodel import metrics_on
from exactlogit.arrays import is_binary
from exactlogit.integer_scores.best import BestScore
from exactlogit.report import content
from exactlogit.report.evaluation import detail_sections
from exactlogit.report.layout import Grid, Section, facts_text, framed, section_text
from exactlogit.runtime.outputs import PathLike, printable, write_text

WITH_OFFSET = "These risks are for an offset of 0. The rows that were observed had their own."
WITH_RATE = "These risks are the population's, while the observed rates are the sample's."
HINT = "To turn numbers into yes/no questions first, set the option `binning` to 'thresholds'."


def summarise_score(result: BestScore) -> str:
    parts = [
        f"{_goal(result)}\n{printable(content.event(result))}",
        facts_text(content.proof_facts(result)),
        section_text(_card(result)),
        section_text(_risks(result)),
        "Fit on the training rows\n" + facts_text(_fit_facts(result)),
    ]
    if result.held_out:
        tested = [content.held_out_measures(result), *detail_sections(result.held_out)]
        parts += map(section_text, tested)
    return framed(result.warnings, "\n\n".join(parts), _notes(result))


def write_score_report(result: BestScore, path: PathLike, stated: Mapping[str, Any]) -> None:
    from exactlogit.report import record
    from exactlogit.report.page import render
    from exactlogit.report.validation_page import performance_context

    page = render(
        "riskscore.html",
        result=result,
        title=_goal(result),
        event=content.event(result),
        meaning=content.MEANINGS[result.status],
        sections=[_card(result), _risks(result)],
        proof=content.proof_facts(result),
        notes=_notes(result),
        rules=[str(rule) for rule in result.problem.rules],
        data=record.data_facts(result),
        options=record.option_facts(result, {"max_points": result.max_points, **stated}),
        versions=record.versions(result),
        **performance_context(content.measured(result), None),
    )
    write_text(path, page)


def _notes(result: BestScore) -> list[str]:
    return [*result.notes, *content.held_out_notes(result)]


def _goal(result: BestScore) -> str:
    data, doubt = result.problem.dataset, "" if result.status == "optimal" else " (not proven)"
    return (
        f"Best risk score of at most {result.problem.k} variables and {result.max_points} points "
        f"each{doubt}: {len(result.selected)} of {len(data.variables)}, on {len(data.y):,} rows"
    )


def _card(result: BestScore) -> Section:
    data, rows = result.problem.dataset, []
    for name, points in result.points.items():
        is_question = is_binary(data.x[:, data.column_names.index(name)])
        rows.append(
            [name, f"{points:+}" if points else "0", "if so" if is_question else "per unit"]
        )
    about = [f"log-odds = {result.intercept:.6g} + {result.scale:.6g} x total"]
    chosen = (v for v in data.variables if v.name in result.selected and v.reference is not None)
    if references := [f"{variable.name}[{variable.reference}]" for variable in chosen]:
        about.append(f"Reference levels, with 0 points: {', '.join(references)}.")
    if any(how == "per unit" for *_, how in rows):
        about.append(HINT)
    return Section("Points", Grid(["", "points", ""], rows, text=(0, 2)), about)


def _risks(result: BestScore) -> Section:
    data = result.problem.dataset
    rows = [
        [
            f"{total:,.12g}",
            _share(risk),
            f"{round(count, 2):,.12g}",
            "" if rate is None else f"{rate:.1%}",
        ]
        for total, risk, count, rate in result.risks
    ]
    about = [] if result.lists_every_total else ["Each training row counts at the nearest total."]
    about += [WITH_OFFSET] if (data.offset != data.rate_offset).any() else []
    about += [WITH_RATE] if data.event_rate else []
    return Section("Risk by total", Grid(["total", "risk", "rows", "observed"], rows, ()), about)


def _fit_facts(result: BestScore) -> dict[str, str]:
    data = result.problem.dataset
    metrics = metrics_on(data, result)
    return {
        "logL": f"{result.loglik:.4f} (mean loss {-result.loglik / data.weights.sum():.5f})",
        "quality": f"AUC {metrics.auc:.4f}, Brier score {metrics.brier:.4f}",
    }


def _share(risk: float) -> str:
    return "<0.1%" if risk < 0.0005 else ">99.9%" if risk > 0.9995 else f"{risk:.1%}"

"""A result as plain text."""

from exactlogit.analysis.fitted import FittedModel
from exactlogit.report import content
from exactlogit.report.evaluation import detail_sections
from exactlogit.report.layout import facts_text, framed, remarks, section_text
from exactlogit.report.partial_proof import proven_statements
from exactlogit.runtime.outputs import printable


def summarise(result: FittedModel, firth: bool = False) -> str:
    """With `firth`, the held-out rows judge Firth's refit, for that is the model that is saved."""
    saved = result.firth.fitted if firth else result
    sections = [
        content.firth_refit(result) if firth else None,
        content.held_out_measures(saved),
        *(detail_sections(saved.held_out) if saved.held_out else ()),
        content.held_out_refit(result),
        content.runners_up(result),
    ]
    parts = [
        f"{content.goal(result)}\n{printable(content.event(result))}",
        facts_text(content.proof_facts(result)),
        _proven(proven_statements(result)),
        section_text(content.coefficients(result)),
        section_text(content.joint_tests(result)),
        "Fit on the training rows\n" + facts_text(content.fit_facts(result)),
        *map(section_text, sections),
    ]
    notes = [*result.notes, *content.held_out_notes(saved)]
    return framed(result.warnings, "\n\n".join(filter(None, parts)), notes)


def _proven(statements: list[str]) -> str:
    return "What is proven\n" + remarks("  ", statements) if statements else ""

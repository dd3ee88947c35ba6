"""A bootstrap validation as tables."""

from exactlogit.analysis.validation import Validated
from exactlogit.data.reading.table import counted
from exactlogit.report.choosing import frequency_section
from exactlogit.report.evaluation import NAMES, figure, measures_section
from exactlogit.report.layout import Grid, Section, framed, section_text
from exactlogit.runtime.outputs import printable

ABOUT_CORRECTION = (
    "Apparent figures come from the rows that the model was learned on. The corrected ones are "
    "what to expect on new rows. Out of bag is each resample's model on the rows that it left out, "
    "which errs on the low side."
)


def validation_text(found: Validated) -> str:
    sections = [correction_section(found), frequency_section(found)]
    if found.held_out:
        sections.append(measures_section({"": found.held_out}, "On the held-out rows"))
    whole = f"The whole table's model: {printable(', '.join(found.result.selected)) or '(none)'}"
    parts = [whole, *(section_text(section) for section in sections if section.grid.rows)]
    notes = [*found.notes, *(f"In the held-out rows: {n}" for n in _held_out_notes(found))]
    return framed(found.warnings, "\n\n".join(parts), notes)


def correction_section(found: Validated) -> Section:
    fix = found.correction
    columns = [fix.apparent, fix.optimism, fix.corrected, fix.out_of_bag]
    rows = [
        [name, *("" if (v := getattr(each, key)) is None else figure(v) for each in columns)]
        for key, name in NAMES.items()
    ]
    title = (
        f"Bootstrap validation on {counted(len(found.training.data.y), 'row')}: "
        f"{counted(len(found.choices), 'resample')}, {found.proven:,} of them proven"
    )
    grid = Grid(["", "apparent", "optimism", "corrected", "out of bag"], rows)
    return Section(title, grid, [ABOUT_CORRECTION, *_about_shrinkage(found)])


def _about_shrinkage(found: Validated) -> list[str]:
    if found.shrinkage is None:
        return []
    if found.is_shrunk:
        use = "The model's coefficients were multiplied by it, after these figures were measured."
    else:
        use = "With --shrink, the saved model's coefficients are multiplied by it."
    return [f"The shrinkage factor is {found.shrinkage:.4f}. {use}"]


def _held_out_notes(found: Validated) -> list[str]:
    return found.held_out.notes if found.held_out else []

"""What an editor, `help` and `--help` show of the options."""

import inspect
import pydoc

import pytest
from typer.testing import CliRunner

from exactlogit import BestSubsetLogit, BestSubsetLogitCV, Options, path, select, stability, worth
from exactlogit.api import keywords
from exactlogit.api.options import (
    EvaluateOptions,
    PathOptions,
    SelectOptions,
    SolveOptions,
    StabilityOptions,
    ValidateOptions,
)
from exactlogit.cli import app

OF_ONE_SOLVE = {"top", "margin", "checkpoint"}


@pytest.mark.parametrize(
    ("typed", "options", "refused"),
    [
        (keywords.SelectKeywords, SelectOptions, set()),
        (keywords.ValidateKeywords, ValidateOptions, OF_ONE_SOLVE),
        (keywords.EvaluateKeywords, EvaluateOptions, set()),
        (keywords.PathKeywords, PathOptions, OF_ONE_SOLVE),
        (keywords.StabilityKeywords, StabilityOptions, OF_ONE_SOLVE),
        (keywords.SolveKeywords, SolveOptions, OF_ONE_SOLVE),
    ],
)
def test_the_typed_keywords_are_the_options(typed, options, refused):
    assert typed.__annotations__.keys() == options.model_fields.keys() - refused
    for name, annotation in typed.__annotations__.items():
        if (declared := options.model_fields[name].annotation) in (bool, int, float):
            assert annotation is declared


@pytest.mark.parametrize(
    "door", [select, path, stability, worth, BestSubsetLogit, BestSubsetLogitCV]
)
def test_help_shows_each_option_with_its_type_and_meaning(door):
    assert (
        str(inspect.signature(door).parameters["time_limit"]) == "time_limit: float | None = None"
    )
    assert Options.model_fields["gap"].description in pydoc.render_doc(door)


def test_the_commands_help_has_groups_with_the_common_options_first():
    text = CliRunner().invoke(app, ["fit", "--help"]).stdout
    order = ["Common options:", "--target", "--save", "Rules:", "--include", "Solving:", "--solver"]
    assert sorted(order, key=text.index) == order

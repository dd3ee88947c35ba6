"""Renders the templates in `templates/`. Every value is escaped, and a page fetches nothing.

A page extends "base.html", sets `title`, and fills the block `content`. "parts.html" has macros
for a table, a list of facts and a figure, whose axes come from `figures.page_axes`.
"""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from exactlogit.report.figures import embedded
from exactlogit.runtime.outputs import printable


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("exactlogit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["embedded"] = embedded
    return environment

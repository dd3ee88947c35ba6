"""The MkDocs hook that fills in each `<!-- generate ... -->` of the reference from the product."""

import html
import inspect
import re
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path

from mkdocs.structure.files import File
from typer.main import get_command

from exactlogit import cli
from exactlogit.api import options
from exactlogit.api.riskscore_options import RiskScoreOptions
from exactlogit.api.scorecard_options import ScorecardOptions
from exactlogit.cli.help import ARGUMENTS, COMMON, GROUPS
from exactlogit.compare import StudyOptions
from exactlogit.deploy.scoring import ScoringOptions
from exactlogit.plugins.registry import registry

ROOT = Path(__file__).parents[1]
OTHER_OPTIONS = {
    "path": options.PathOptions,
    "stability": options.StabilityOptions,
    "validate": options.ValidateOptions,
    "evaluate": options.EvaluateOptions,
    "scorecard": ScorecardOptions,
    "riskscore": RiskScoreOptions,
    "compare": StudyOptions,
    "ScoringModel.score": ScoringOptions,
}


def on_files(files, config):
    """The README is the front page, without its links to files outside the manual."""
    readme = (ROOT / "README.md").read_text("utf-8")
    inside = re.sub(r"\[([^]]+)\]\((?!docs/|https?:|#)[^)]+\)", r"\1", readme)
    files.append(File.generated(config, "index.md", content=inside.replace("](docs/", "](")))


def on_page_markdown(markdown, **_):
    writers = {"commands": commands, "options": all_options, "plugins": plugins, "names": names}

    def expand(marker: re.Match[str]) -> str:
        kind, *arguments = marker[1].split()
        return "\n\n".join(writers[kind](*arguments))

    return re.sub(r"^<!-- generate (.+) -->$", expand, markdown, flags=re.MULTILINE)


def names(module: str) -> Iterator[str]:
    """An mkdocstrings entry for each name that a module exports."""
    for name in sorted(import_module(module).__all__, key=str.lower):
        yield f"::: {module}.{name}"


def commands() -> Iterator[str]:
    for name, command in get_command(cli.app).commands.items():
        context = command.context_class(command, info_name=name)
        yield f"## {name}"
        yield f"```text\nexactlogit {name} {' '.join(command.collect_usage_pieces(context))}\n```"
        yield html.escape(inspect.cleandoc(command.help), quote=False)
        for heading, records in command.grouped_flags(context).items():
            yield f"**{heading}**"
            rows = ((code(flag), prose(meaning)) for flag, meaning in records)
            yield table(["Argument" if heading == ARGUMENTS else "Flag", "Meaning"], rows)


def all_options() -> Iterator[str]:
    shared = options.SelectOptions.model_fields
    ungrouped = shared.keys() - set().union(*GROUPS.values())
    yield "## Of `select` and the estimators"
    for heading, group in {COMMON: ungrouped, **GROUPS}.items():
        yield f"### {heading}"
        yield fields_table({name: field for name, field in shared.items() if name in group})
    for function, kind in OTHER_OPTIONS.items():
        yield f"## Of `{function}`"
        yield from differences(kind.model_fields, shared)


def differences(fields, shared) -> Iterator[str]:
    """A function's own options in full, and by name those that it shares with `select`."""
    offered = {name: field for name, field in fields.items() if field.description}
    same = [
        name
        for name, field in offered.items()
        if name in shared
        and (field.description, field.default) == (shared[name].description, shared[name].default)
    ]
    yield fields_table({name: field for name, field in offered.items() if name not in same})
    yield f"It takes these as `select` does: {', '.join(map(code, same))}."


def plugins() -> Iterator[str]:
    found = registry()
    for title, flag, keyword, catalogue in (
        ("Formulations", "-F", "formulation_options", found.formulations),
        ("Back ends", "-B", "backend_options", found.backends),
    ):
        yield f"## {title}"
        yield f"Give their options as `{flag} KEY=VALUE`, or in `{keyword}`."
        for name in sorted(catalogue.offers):
            yield f"### `{name}`"
            yield inspect.getdoc(catalogue[name]) or ""
            yield fields_table(catalogue[name].model_fields)


def fields_table(fields) -> str:
    def default(field) -> str:
        value = field.get_default(call_default_factory=True)
        return "" if value in (None, (), {}) else code(repr(value))

    rows = [(code(name), default(f), prose(f.description or "")) for name, f in fields.items()]
    return table(["Option", "Default", "Meaning"], rows) if rows else ""


def table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def code(text: str) -> str:
    return f"`{text}`"


def prose(text: str) -> str:
    """Help is plain text, in which only backticks are markup."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = (re.sub(r"([*_|\[\]])", r"\\\1", html.escape(p, quote=False)) for p in parts[::2])
    return "`".join(parts)

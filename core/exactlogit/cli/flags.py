"""Turns the fields of an option set into a command's flags, and merges them over a TOML file."""

import inspect
from collections.abc import Callable, Container
from functools import wraps
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from exactlogit.api.config import read_config
from exactlogit.api.options import HeldOutOptions, Options
from exactlogit.cli.help import heading_of
from exactlogit.data.bin_options import BY_COLUMN
from exactlogit.errors import InputError
from exactlogit.problem.rules.options import RuleOptions
from exactlogit.runtime.optionset import Flag, OptionSet

# One more --exclude must not let in what a policy file bans.
ADDING = {*RuleOptions.model_fields, "drop", "categorical", "missing_marks", *BY_COLUMN}
# One file serves every command that makes a model, and each passes over the others' own keys.
OF_ONE_COMMAND = {
    *("save", "report", "worth", "top", "margin", "checkpoint", "plateau", "resamples", "method"),
    *("base_score", "base_odds", "pdo", "card", "max_points", "scale"),
}

Command = Callable[..., None]
Config = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="A TOML file of options. Flags override it, but add to its rules."
    ),
]


def with_flags(
    *kinds: type[OptionSet], without: Container[str] = ()
) -> Callable[[Command], Command]:
    """Replace a command's `given` parameter by `--config` and a flag for each field.

    `given` then receives the options that the user set, not yet validated.
    """
    fields: dict[str, FieldInfo] = {}
    for name, info in (field for kind in kinds for field in kind.model_fields.items()):
        if not _flag(info).hidden and name not in without:
            fields.setdefault(name, info)
    shares_files = issubclass(kinds[0], HeldOutOptions)
    foreign = OF_ONE_COMMAND - fields.keys() if shares_files else set()

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(config: Path | None, **values: Any) -> None:
            flags = {name: _value(info, values.pop(name)) for name, info in fields.items()}
            if "config" in own:  # so that no output replaces it
                values["config"] = config
            filed = read_config(config) if config else {}
            kept = {name: value for name, value in filed.items() if name not in foreign}
            command(given=_merged(kept, flags), **values)

        own = inspect.signature(command).parameters
        parameters = [
            *(parameter for name, parameter in own.items() if name not in ("given", "config")),
            _keyword("config", Config),
            *(_keyword(name, _annotation(name, info)) for name, info in fields.items()),
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _merged(config: dict[str, Any], flags: dict[str, Any]) -> dict[str, Any]:
    merged = dict(config)
    for name, value in flags.items():
        if isinstance(value, dict) and isinstance(config.get(name), dict):
            merged[name] = config[name] | value
        elif isinstance(value, list) and name in config and name in ADDING:
            merged[name] = [*getattr(Options.parse({name: config[name]}), name), *value]
        elif value is not None:
            merged[name] = value
    return merged


def _flag(info: FieldInfo) -> Flag:
    return next((item for item in info.metadata if isinstance(item, Flag)), Flag())


def _kind(annotation: Any) -> type:
    """bool, tuple or dict if the field takes one, else str."""
    if get_origin(annotation) is Annotated:
        return _kind(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return _kind(get_args(annotation)[0])
    kind = get_origin(annotation) or annotation
    return tuple if kind is list else kind if kind in (bool, tuple, dict) else str


def _annotation(name: str, info: FieldInfo) -> Any:
    flag, kind = _flag(info), _kind(info.annotation)
    word = flag.name or name.replace("_", "-")
    names = [f"--{word}/--no-{word}" if kind is bool else f"--{word}", *filter(None, [flag.short])]
    metavar = flag.metavar or ("KEY=VALUE" if kind is dict else None)
    option = typer.Option(
        *names,
        metavar=metavar,
        help=info.description,
        show_default=False,
        rich_help_panel=heading_of(name),
    )
    value: Any = list[str] if kind in (tuple, dict) else kind
    return Annotated[value | None, option]


def _keyword(name: str, annotation: Any) -> inspect.Parameter:
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _value(info: FieldInfo, given: Any) -> Any:
    if given is None or _kind(info.annotation) is not dict:
        return given
    for text in given:
        if "=" not in text:
            raise InputError(f"Write {text!r} as KEY=VALUE.")
    return dict(text.rsplit("=", 1) for text in given)

"""How a command helps: its flags in groups, and a refusal that ends with a command that works."""

import shlex
from typing import Any

from typer.core import TyperCommand

from exactlogit.api.options import SplitOptions
from exactlogit.data.bin_options import BinningOptions
from exactlogit.data.options import DataOptions, FileOptions
from exactlogit.errors import InputError, Unsettled
from exactlogit.problem.rules.options import RuleOptions
from exactlogit.solve.options import SolveOptions

ARGUMENTS, COMMON = "Arguments", "Common options"
OFTEN_USED = {"k", "criterion", "event", "drop", "missing", "time_limit", "top"}
GROUPS = {
    "Holding rows out": SplitOptions.model_fields.keys(),
    "Columns and rows": DataOptions.model_fields.keys()
    - {*FileOptions.model_fields, *BinningOptions.model_fields},
    "Bins": BinningOptions.model_fields.keys(),
    "Reading a file": FileOptions.model_fields.keys(),
    "Rules": RuleOptions.model_fields.keys(),
    "Solving": SolveOptions.model_fields.keys(),
}


def heading_of(option: str) -> str:
    """An option that only one command has is what that command is about, and so is common."""
    own = (heading for heading, names in GROUPS.items() if option in names)
    return COMMON if option in OFTEN_USED else next(own, COMMON)


def _as_flags(options: dict[str, Any]) -> list[str]:
    texts = (",".join(v) if isinstance(v, list) else str(v) for v in options.values())
    return [word for name, text in zip(options, texts, strict=True) for word in (f"--{name}", text)]


class GroupedCommand(TyperCommand):
    """Typer groups flags only through Rich, which would read the brackets in our help as markup."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["words"] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Unsettled as error:
            flags = _as_flags(error.remedy)
            advice = (
                f"run:\n  {shlex.join(['exactlogit', ctx.info_name, *ctx.meta['words'], *flags])}"
            )
            if ctx.params.get(
                "solver_options"
            ):  # one may be a licence key, and a log would keep it
                advice = f"add: {shlex.join(flags)}"
            raise InputError(f"{error.faults}\nOne way to go on is to {advice}") from None

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for heading, records in self.grouped_flags(ctx).items():
            with formatter.section(heading):
                formatter.write_dl(records)

    def grouped_flags(self, ctx: Any) -> dict[str, list[tuple[str, str]]]:
        """Each flag with its help, under its heading."""
        groups: dict[str, list[tuple[str, str]]] = {
            name: [] for name in (ARGUMENTS, COMMON, *GROUPS)
        }
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                heading = getattr(parameter, "rich_help_panel", None) or COMMON
                is_argument = parameter.param_type_name == "argument"
                groups[ARGUMENTS if is_argument else heading].append(record)
        return {heading: records for heading, records in groups.items() if records}

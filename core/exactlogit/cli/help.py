"""Lists a command's flags in groups, with the common ones first."""

from typing import Any

from typer.core import TyperCommand

from exactlogit.api.options import SplitOptions
from exactlogit.data.bin_options import BinningOptions
from exactlogit.data.options import DataOptions, FileOptions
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


class GroupedCommand(TyperCommand):
    """Typer groups flags only through Rich, which would read the brackets in our help as markup."""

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

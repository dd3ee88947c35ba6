"""Rules as keywords, TOML keys and flags."""

from typing import Annotated

from pydantic import Field

from exactlogit.data.dataset import Dataset
from exactlogit.optionset import Flag, OptionSet
from exactlogit.rules.base import Rule


class RuleOptions(OptionSet):
    rules: Annotated[tuple[Rule, ...], Flag(hidden=True)] = Field((), description="Rule objects.")

    def rules_for(self, dataset: Dataset) -> tuple[Rule, ...]:
        """Every rule that these options state."""
        return self.rules

"""The base of every group of options. A field is at once a keyword, a TOML key and a flag."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from exactlogit.errors import InputError, unknown_name


@dataclass(frozen=True)
class Flag:
    """How a field appears on the command line, where its name and type are not enough.

    A flag's value reaches the field as text: a list of texts for a tuple, which may repeat, and a
    dict of texts for a dict, written `KEY=VALUE`. The field's validators parse it from there.
    """

    metavar: str | None = None
    short: str | None = None
    name: str | None = None
    hidden: bool = False  # only Python can supply the value


class OptionSet(BaseModel):
    """Immutable, validated options. Give each field a `description`: it is the flag's help."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", arbitrary_types_allowed=True, defer_build=True
    )

    @classmethod
    def parse(cls, given: Mapping[str, Any], kind: str = "option") -> Self:
        """Validate what a user gave, and raise one plain message for the first fault."""
        for name in given:
            if name not in cls.model_fields:
                raise unknown_name(kind, name, cls.model_fields)
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            reason = fault["msg"].removeprefix("Value error, ")
            if fault["loc"]:
                reason = f"Bad value {fault['input']!r} for {kind} {fault['loc'][0]!r}: {reason}"
            raise InputError(reason.rstrip(".") + ".") from None

"""From the names in a rule to a dataset's variables and columns."""

from collections.abc import Iterable

from exactlogit.data.dataset import Dataset
from exactlogit.errors import InputError, unknown_name

EVERY = "*"
"""In costs, signs and bounds, it stands for everything that is not named."""


def position(dataset: Dataset, name: str) -> int:
    try:
        return dataset.position(_spelled_out(dataset, name))
    except InputError:
        for variable in dataset.variables:
            if name in variable.columns:
                raise InputError(
                    f"{name!r} is one column of {variable.name!r}, which enters whole. "
                    f"Name {variable.name!r} instead."
                ) from None
        raise


def positions(dataset: Dataset, names: Iterable[str]) -> list[int]:
    return list(dict.fromkeys(position(dataset, name) for name in names))


def columns(dataset: Dataset, name: str) -> range:
    """All the columns of the variable with this name, or else the one column that has it."""
    name = _spelled_out(dataset, name)
    if name in dataset.names:
        variable = dataset.position(name)
        return range(dataset.starts[variable], dataset.starts[variable + 1])
    if name not in dataset.column_names:
        raise _unknown_column(dataset, name)
    column = dataset.column_names.index(name)
    return range(column, column + 1)


def is_known(dataset: Dataset, name: str) -> bool:
    """Whether a variable or a column has this name."""
    return _spelled_out(dataset, name) in dataset.names or name in dataset.column_names


def _spelled_out(dataset: Dataset, name: str) -> str:
    """An array's columns x0, x1, ... answer to their numbers too."""
    numbered = name.isdecimal() and dataset.names[int(name) : int(name) + 1] == (f"x{name}",)
    return f"x{name}" if numbered and name not in dataset.names else name


def _unknown_column(dataset: Dataset, name: str) -> InputError:
    for variable in dataset.variables:
        if variable.reference is not None and name == f"{variable.name}[{variable.reference}]":
            return InputError(
                f"{name!r} is the reference level of {variable.name!r}, so it has no coefficient. "
                "Choose another level with the option 'reference'."
            )
    return unknown_name("variable", name, dataset.names + dataset.column_names)

"""From the names in a rule to a dataset's variables and columns."""

from collections.abc import Collection, Iterable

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


def computed_from(dataset: Dataset, name: str) -> list[int]:
    """The variable with this name, and every variable that reads the table's column of it."""
    name = _spelled_out(dataset, name)
    own = [position(dataset, name)] if dataset.has(name) or name not in dataset.readers else []
    return list(dict.fromkeys([*own, *dataset.readers.get(name, ())]))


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
    return _spelled_out(dataset, name) in dataset.names + dataset.column_names


def is_reference(dataset: Dataset, name: str) -> bool:
    """Whether it names a categorical's reference level, as `coef` would if that had a column."""
    levels = (f"{v.name}[{v.reference}]" for v in dataset.variables if v.reference is not None)
    return name in levels and name not in dataset.column_names


def spelled(name: str, known: Collection[str]) -> str:
    """The known name that is meant, or else the name itself.

    Letter case matters only to tell two apart, and x0, x1, ... answer to their numbers too.
    """
    if name in known:
        return name
    wanted = f"x{name}" if name.isdecimal() else name.replace("`", "").casefold()
    alike = {other for other in known if other.casefold() == wanted}
    return alike.pop() if len(alike) == 1 else name


def _spelled_out(dataset: Dataset, name: str) -> str:
    """A number stands for a column only if it is that column's position too."""
    inputs = dataset.encoder.inputs if dataset.encoder else dataset.names
    misplaced = name.isdecimal() and inputs[int(name) : int(name) + 1] != (f"x{name}",)
    if dataset.has(name) or misplaced:
        return name
    return spelled(name, (*dataset.names, *dataset.column_names, *dataset.readers))


def _unknown_column(dataset: Dataset, name: str) -> InputError:
    for variable in dataset.variables:
        if variable.reference is not None and name == f"{variable.name}[{variable.reference}]":
            return InputError(
                f"{name!r} is the reference level of {variable.name!r}, so it has no coefficient. "
                "Choose another level with the option 'reference'."
            )
    return unknown_name("variable", name, dataset.names + dataset.column_names)

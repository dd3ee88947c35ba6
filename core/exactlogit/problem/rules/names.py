"""From the names in a rule to a dataset's variables and columns."""

from collections.abc import Collection, Iterable

from exactlogit.data.dataset import Dataset
from exactlogit.errors import InputError, listed, unknown_name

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
        if found := thresholds_of(dataset, name):
            raise InputError(
                f"{name!r} enters as yes/no variables, and this rule has to name one of them: "
                f"{listed(dataset.names[variable] for variable in found)}."
            ) from None
        raise


def thresholds_of(dataset: Dataset, name: str) -> list[int]:
    """The variables such as 'age >= 40' that have taken this column's place. They are adjacent."""
    name = _spelled_out(dataset, name)
    return [v for v in dataset.readers.get(name, ()) if dataset.variables[v].threshold_of == name]


def positions(dataset: Dataset, names: Iterable[str]) -> list[int]:
    return list(dict.fromkeys(position(dataset, name) for name in names))


def computed_from(dataset: Dataset, name: str) -> list[int]:
    """The variable with this name, and every variable that reads the table's column of it."""
    name = _spelled_out(dataset, name)
    own = [position(dataset, name)] if dataset.has(name) or name not in dataset.readers else []
    return list(dict.fromkeys([*own, *dataset.readers.get(name, ())]))


def columns(dataset: Dataset, name: str) -> range:
    """The columns of the variable with this name or of its thresholds, or else that one column."""
    name = _spelled_out(dataset, name)
    if found := [dataset.position(name)] if dataset.has(name) else thresholds_of(dataset, name):
        return range(dataset.starts[found[0]], dataset.starts[found[-1] + 1])
    if name not in dataset.column_names:
        raise _unknown_column(dataset, name)
    column = dataset.column_names.index(name)
    return range(column, column + 1)


def is_known(dataset: Dataset, name: str) -> bool:
    """Whether this name stands for any columns."""
    known = dataset.names + dataset.column_names
    return _spelled_out(dataset, name) in known or bool(thresholds_of(dataset, name))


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

"""Turns any table into a model's columns, the way the training table was turned."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.data.encoding.bins import Bins
from exactlogit.data.encoding.column_reader import ColumnReader
from exactlogit.data.encoding.expressions import Expression, columns_read, from_json, leaves
from exactlogit.data.encoding.labels import is_event
from exactlogit.data.encoding.sources import CategorySource, NumberSource
from exactlogit.data.encoding.variables import Recipe
from exactlogit.data.options import MISSING_MARKS, DataOptions
from exactlogit.data.reading.cells import tidied
from exactlogit.data.reading.frames import as_table, attach, require_aligned
from exactlogit.data.reading.table import OFFSET, SAMPLING, TARGET, WEIGHTS, Table, Value
from exactlogit.errors import InputError, unknown_name

FORMAT_VERSION = 2
ARRAY_NAMES = {"target": TARGET, "weights": WEIGHTS, "sampling_weights": SAMPLING, "offset": OFFSET}


@dataclass(frozen=True)
class Encoder:
    """Everything that was learned from the training table, as plain data.

    Its methods take whatever `prepare` takes as X, and `options` that say how to read a file.
    Columns are matched by name, and only those that the answer depends on must be there.
    """

    recipes: tuple[Recipe, ...]
    numbers: tuple[NumberSource, ...]
    categories: tuple[CategorySource, ...]
    target_expression: Expression
    event: Value
    non_event: Value
    offset_expression: Expression = 0.0
    missing_marks: tuple[str, ...] = MISSING_MARKS
    inputs: tuple[str, ...] = field(default=(), repr=False)  # what an array's columns stand for
    decimal: Literal[".", ","] | None = None  # the decimal mark, if one was stated in training
    bins: tuple[Bins, ...] = ()

    def transform(
        self, table: Any, variables: Iterable[str] | None = None, options: DataOptions | None = None
    ) -> Floats:
        """The columns of these variables, in the order given, or else of all."""
        recipes = self._recipes(variables)
        return self.reader(table, self.sources(r.name for r in recipes), options).matrix(recipes)

    def offset(self, table: Any, values: Any = None, options: DataOptions | None = None) -> Floats:
        """The offset per row: zeros if the model has none. `values` replace the table's own."""
        expression = self.offset_of(values)
        reader = self.reader(table, columns_read([expression]), options, offset=values)
        return np.array(reader.column("offset", expression), float)

    def offset_of(self, values: Any) -> Expression:
        if values is not None:
            return ("column", OFFSET)
        if self.offset_expression == ("column", OFFSET):
            raise InputError("The model's offset was given as an array. Pass one for these rows.")
        return self.offset_expression

    def target(self, table: Any, y: Any = None, options: DataOptions | None = None) -> Bools:
        """True for the event. `y`, labels or a column's name, replaces the table's own target."""
        expression = self.target_expression
        if y is not None:
            expression = ("column", y if isinstance(y, str) else TARGET)
        elif expression == ("column", TARGET):
            raise InputError("The model's target was given as an array. Pass y for these rows.")
        labels = None if isinstance(y, str) else y
        reader = self.reader(table, columns_read([expression]), options, target=labels)
        return is_event(*target_column(reader, expression), self.event, self.non_event)

    def sources(self, variables: Iterable[str] | None = None) -> list[str]:
        """The table's columns that these variables are computed from."""
        return columns_read(e for recipe in self._recipes(variables) for e in recipe.expressions)

    def to_dict(self) -> dict[str, Any]:
        return json.loads(json.dumps({"version": FORMAT_VERSION, **asdict(self)}))

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Encoder:
        from pydantic import TypeAdapter

        try:
            if saved["version"] == 1:
                saved = _from_version_1(saved)
            elif saved["version"] != FORMAT_VERSION:
                raise ValueError(f"it has version {saved['version']}, not {FORMAT_VERSION}")
            return TypeAdapter(cls).validate_python(saved)._checked()
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise InputError(f"The saved encoding cannot be used: {error}") from None

    def _checked(self) -> Encoder:
        known: set[tuple[str, ...]] = {("column", source.name) for source in self.numbers}
        for source in self.categories:
            known.update(("is", source.name, level) for level in source.levels)
            if source.fill not in (None, *source.levels):
                raise ValueError(f"{source.fill!r} is not a level of {source.name!r}")

        for bins in self.bins:
            bins.check(known)
        sizes = {bins.name: len(bins) for bins in self.bins}

        def is_described(leaf: tuple[str, ...]) -> bool:
            if leaf[0] == "bins":
                return sizes.get(leaf[1]) == len(leaf) - 2
            return leaf[0] == "missing" or leaf in known

        def checked(tree: Any) -> Expression:
            expression = from_json(tree)
            if unknown := [leaf for leaf in leaves(expression) if not is_described(leaf)]:
                raise ValueError(f"nothing describes {unknown.pop()}")
            return expression

        if any(len(recipe.columns) != len(recipe.expressions) for recipe in self.recipes):
            raise ValueError("a variable lacks an expression for each column")
        recipes = [replace(r, expressions=tuple(map(checked, r.expressions))) for r in self.recipes]
        target = from_json(self.target_expression)
        return replace(
            self,
            recipes=tuple(recipes),
            target_expression=target if is_plain(target) else checked(target),
            offset_expression=checked(self.offset_expression),
        )

    def _recipes(self, variables: Iterable[str] | None) -> list[Recipe]:
        by_name = {recipe.name: recipe for recipe in self.recipes}
        names = list(by_name if variables is None else variables)
        for name in names:
            if name not in by_name:
                raise unknown_name("variable", name, by_name)
        return [by_name[name] for name in names]

    def read(self, data: Any, options: DataOptions | None = None) -> Table:
        """A table with its codes as they are written, to pass to any other method."""
        options = options or DataOptions()
        codes = (*options.categorical, *(source.name for source in self.categories))
        learned = {"categorical": codes, "missing_marks": self.missing_marks}
        return self._named(as_table(data, options.model_copy(update=learned), self.decimal))

    def reader(
        self, data: Any, names: list[str], options: DataOptions | None, **arrays: Any
    ) -> ColumnReader:
        """A reader of the columns with these names. `arrays` join the table by their role."""
        require_aligned(X=data, **arrays)
        table = self.read(data, options)
        for role, array in arrays.items():
            table = table if array is None else attach(table, ARRAY_NAMES[role], array)
        try:
            for name in names:
                table.find(name)
        except InputError as error:
            raise InputError(f"The table lacks a column that the model needs. {error}") from None
        table = tidied(table, names, self.missing_marks)
        return ColumnReader(
            table, (NumberSource(OFFSET), *self.numbers), self.categories, self.bins
        )

    def _named(self, table: Table) -> Table:
        """Columns without names of their own can only be matched by position."""
        numbered = list(table.columns) == list(map(str, range(len(table.columns))))  # by pandas
        if not (table.positional or (numbered and table.columns.keys().isdisjoint(self.inputs))):
            return table
        if len(table.columns) != len(self.inputs):
            raise InputError(
                f"X has {len(table.columns)} columns without names, but the model was fitted on "
                f"{len(self.inputs)}. Pass them all, or a frame with named columns."
            )
        return table.with_columns(dict(zip(self.inputs, table.columns.values(), strict=True)))


def _from_version_1(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Version 1 gave arrays the names "<target>" and "<offset>", which a column may have too."""
    names = {"<target>": TARGET, "<offset>": OFFSET}

    def renamed(tree: Any) -> Any:
        match tree:
            case ["column", name]:
                return ["column", names.get(name, name)]
            case ["+", left, right]:  # several offsets
                return ["+", renamed(left), renamed(right)]
        return tree

    roles = saved.keys() & {"target_expression", "offset_expression"}
    numbers = [{**old, "name": names.get(old["name"], old["name"])} for old in saved["numbers"]]
    return {**saved, "numbers": numbers, **{role: renamed(saved[role]) for role in roles}}


def is_plain(expression: Expression) -> bool:
    return isinstance(expression, tuple) and expression[0] == "column"


def target_column(reader: ColumnReader, expression: Expression) -> tuple[Table, str]:
    """A table that holds the target's labels, and the name that they have in it."""
    if is_plain(expression):
        return reader.table, expression[1]
    return reader.table.with_columns({TARGET: reader.column("target", expression)}), TARGET

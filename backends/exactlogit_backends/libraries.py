"""What the back ends over modelling libraries share, so that no library drops part of a model."""

import time
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from math import isfinite
from typing import Any, ClassVar

import numpy as np

from exactlogit.plugin import (
    Floats,
    Model,
    ModelBuilder,
    Settings,
    Solution,
    SparseRows,
    collector_paused,
    require_memory,
)
from exactlogit_backends.base import DrivenBackend

Handed = tuple[Any, Sequence[Any]]
"""A solver's own model, and its handle for each column."""


class LibraryBackend(DrivenBackend):
    """The library states the model and hands it to a solver, whose driver runs it."""

    # The bytes that the library's Python objects take, as measured.
    bytes_a_line: ClassVar[int] = 0  # a row or a column
    bytes_a_nonzero: ClassVar[int] = 0

    @abstractmethod
    def state(self, model: Model, solver: str) -> Any:
        """The model as the library's own object."""

    @abstractmethod
    def hand_over(self, loaded: Any, model: Model, solver: str) -> AbstractContextManager[Handed]:
        """Have the library build the solver's own model, which lasts as long as the context."""

    def load(self, model: Model, settings: Settings) -> Any:
        lines = model.n_columns + model.n_rows
        require_memory(
            self.bytes_a_line * lines + self.bytes_a_nonzero * model.n_nonzeros,
            f"On the back end {self.name!r}, a model of {model.n_nonzeros:,} nonzeros",
            "The back end 'highs' takes the same model in a fraction of that.",
        )
        with collector_paused():
            return self.state(in_plain_form(model), self.solver(settings.solver).name)

    def run(self, loaded: Any, model: Model, settings: Settings) -> Solution:
        began = time.perf_counter()
        driver, stated = self.driver(settings.solver), in_plain_form(model)
        with ExitStack() as stack:
            with collector_paused():
                native, columns = stack.enter_context(self.hand_over(loaded, stated, driver.name))
            loading = time.perf_counter() - began
            solution = driver.run(native, columns, stated, settings.after(loading))
        x = None if solution.x is None else solution.x[: model.n_columns]
        return replace(solution, x=x, load_seconds=loading)


def in_plain_form(model: Model) -> Model:
    """The constant becomes the cost of a column fixed at 1, and every column is in some row."""
    builder = ModelBuilder(model)
    builder.constant = 0.0
    one = builder.add_columns("constant", 1, lower=1, upper=1, cost=model.constant)
    spare = builder.add_columns("spare", 1)
    binding = model.matrix.take(np.isfinite(model.row_lower) | np.isfinite(model.row_upper))
    uses = np.bincount(binding.indices[binding.data != 0], minlength=model.n_columns)
    idle = np.flatnonzero(uses == 0)
    balance = SparseRows.rectangular(np.r_[idle, one, spare], 1.0)
    builder.add_rows("spare", balance, lower=0, upper=0)
    if model.start is None:
        return builder.build()
    return builder.build(np.r_[model.start, 1.0, -1.0 - model.start[idle].sum()])


def finite_or_none(bounds: Floats) -> list[float | None]:
    return [bound if isfinite(bound) else None for bound in bounds.tolist()]

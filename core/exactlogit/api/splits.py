"""Sets rows aside before anything is learned: another table, a random share, or by a column."""

from dataclasses import dataclass, replace
from typing import Any, Generic

import numpy as np

from exactlogit.analysis.conditions import Condition, latest_rows, parse_condition, rows_where
from exactlogit.analysis.parts import GROUP, ROLES, Given, Part, column_of, is_name, other_table
from exactlogit.analysis.sample import Sample
from exactlogit.api.options import SplitOptions
from exactlogit.arrays import Floats, Ints
from exactlogit.data.dataset import Dataset
from exactlogit.data.encoding.plan import plan
from exactlogit.data.encoding.sources import merged_levels
from exactlogit.data.prepare import prepare
from exactlogit.data.reading.frames import as_table, require_aligned
from exactlogit.data.reading.table import TARGET, Table, counted
from exactlogit.errors import InputError

MOST_STRATA = 10
MOST_DRAWN = 10**9  # NumPy's limit


@dataclass(frozen=True)
class Split(Generic[Given]):
    training: Part[Given]
    test: Part[Given] | None = None
    notes: tuple[str, ...] = ()

    def dataset(self) -> Dataset:
        """The training rows, and all that is learned from them."""
        part = self.training
        data = prepare(part.X, part.y, part.options)
        return replace(data, notes=(*self.notes, *part.own(data.notes)))

    def training_groups(self, training: Dataset) -> Ints | None:
        return None if self.training.group is None else self.training.locate(training).sample.groups

    def test_sample(self, training: Dataset) -> Sample | None:
        """It is worth asking for before a search, since the rows may be of no use."""
        if self.test is None:
            return None
        try:
            return self._with_known_columns(self.test, training).locate(training).sample
        except InputError as error:
            rows = "held-out rows" if self.test.divided else "test table"
            raise InputError(f"The {rows} cannot be used. {error}") from None

    def _with_known_columns(self, test: Part[Given], training: Dataset) -> Part[Given]:
        """A test table may have been sampled plainly, and need have no groups."""
        if test.divided:
            return test
        assert training.encoder is not None
        table = training.encoder.read(test.X, test.options)
        require_aligned(X=test.X, y=test.y)
        test = replace(test, X=replace(table, positional=False))
        if (name := test.options.sampling_weights) is not None and not _has(table, name):
            plain = test.options.model_copy(update={"sampling_weights": None})
            note = f"There is no column {name!r}, so the rows count as a plain random sample."
            test = replace(test, X=test.X.noting(note), options=plain)
        if test.group is None or not _has(table, test.group):
            return replace(test, group=None)
        here, there = (
            merged_levels(*column_of(each, GROUP, test.group, test.options)).values
            for each in (self.training.X, table)
        )
        if shared := set(here).intersection(there):
            raise InputError(
                f"It shares {counted(len(shared), 'group')} of {test.group!r} with the training "
                f"table, such as {min(shared)!r}. Keep each group in one table."
            )
        return test


def _has(table: Table, name: str) -> bool:
    return name.casefold() in map(str.casefold, table.columns)


def split_table(
    X: Any, y: Any, options: Given, how: SplitOptions, read: bool = False
) -> Split[Given]:
    """With `read`, the training part's X is a Table even if no rows are set aside."""
    if not read and all(getattr(how, name) is None for name in SplitOptions.model_fields):
        return Split(Part(X, y, options))
    roles = {name: getattr(options, name) for name in ROLES}
    require_aligned(X=X, y=y, group=how.group, **roles)
    table = as_table(X, options)
    if not len(table):
        raise InputError("The table has no rows.")
    group = table.find(how.group) if is_name(how.group) else how.group
    condition = None if how.split is None else parse_condition(how.split, table)
    unused = [*([group] if is_name(group) else []), *([condition.column] if condition else [])]
    names = {role: table.find(given) for role, given in roles.items() if is_name(given)}
    options = options.model_copy(update=names | {"drop": (*options.drop, *unused)})
    whole = Part(table, table.find(y) if is_name(y) else y, options, group)
    if how.test is not None:
        return Split(whole, other_table(how.test, options, group))
    if condition is not None:
        return _divided(whole, *_by_column(whole, condition, how.holdout))
    if how.holdout is not None:
        return _divided(whole, _at_random(whole, how.holdout), "drawn at random")
    return Split(whole)


def _by_column(whole: Part[Given], condition: Condition, share: float | None) -> tuple[Floats, str]:
    """The weight held out of each row, and which rows those are in words."""
    table, options, weights = whole.X, whole.options, np.nan_to_num(whole.frequencies(whole.X))
    if (share is None) == (condition.sign is None):
        raise InputError(
            "Give `split` a condition, such as 'date>=2024-01-01' or 'site=B,C', or else only a "
            "column, with the share of its latest rows in `holdout`."
        )
    if share is not None:
        condition = latest_rows(table, condition.column, weights, share, options)
    chosen = rows_where(table, condition, weights > 0, options)
    words = f"where {condition}"
    if (groups := whole.groups(table, weights > 0)) is not None:
        together = np.isin(groups, groups[chosen[weights > 0]])
        if moved := int(together.sum() - chosen.sum()):
            words += f", with {counted(moved, 'other row')} of their groups"
        chosen[weights > 0] = together
    return weights * chosen, words


def _divided(whole: Part[Given], held: Floats, words: str) -> Split[Given]:
    weights = whole.frequencies(whole.X)
    aside, total = held.sum(), np.nansum(weights)
    if not 0 < aside < total:
        which = "every row" if aside else "no row"
        raise InputError(f"The split would hold out {which}: it takes those {words}.")
    training, test = (
        replace(whole.with_weights(part), source=source, divided=True)
        for part, source in ((weights - held, "for training"), (held, words))
    )
    return Split(training, test, (f"Held out {aside:,.10g} of {total:,.10g} rows, {words}.",))


def _at_random(whole: Part[Given], share: float) -> Floats:
    """The weight held out of each row: the same share of each class, or of its groups."""
    random = np.random.default_rng(getattr(whole.options, "seed", 0))
    weights = np.nan_to_num(whole.frequencies(whole.X))
    present, held = weights > 0, np.zeros(len(weights))
    strata = _strata(whole)[present]
    if (groups := whole.groups(whole.X, present)) is not None:
        kinds = np.zeros(groups.max() + 1, int)
        np.maximum.at(kinds, groups, strata)
        held[present] = weights[present] * _drawn(np.ones_like(kinds), kinds, share, random)[groups]
    elif (weights % 1).any() or weights.sum() >= MOST_DRAWN:
        held[present] = weights[present] * _drawn(np.ones_like(strata), strata, share, random)
    else:  # a row of weight 5 is five rows, which may part
        held[present] = _drawn(weights[present].astype(int), strata, share, random)
    return held


def _drawn(counts: Ints, strata: Ints, share: float, random: np.random.Generator) -> Ints:
    """What rounding leaves over in one stratum is made up for in the next."""
    drawn, due = np.zeros_like(counts), 0.0
    for stratum in np.unique(strata):
        inside = strata == stratum
        due += share * counts[inside].sum()
        size = int(np.clip(round(due) - drawn.sum(), 0, counts[inside].sum()))
        drawn[inside] = random.multivariate_hypergeometric(counts[inside], size)
    return drawn


def _strata(whole: Part[Given]) -> Ints:
    """The values of the target's column, the commonest first, if there are few."""
    table: Table = whole.X
    target = whole.y
    if target is None:
        target = plan(table, None, [], None, whole.options).target.sources[0]
    labels = merged_levels(*column_of(table, TARGET, target, whole.options))
    if len(labels.values) > MOST_STRATA:
        return np.zeros(len(table), int)
    return labels.spread(np.argsort(np.argsort(-labels.counts(), kind="stable")), -1)

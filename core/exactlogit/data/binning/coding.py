"""From a column's bins to variables: its weight of evidence, its bins, or yes/no thresholds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from exactlogit.arrays import Bools, Floats
from exactlogit.data.binning.learning import BinLearner
from exactlogit.data.encoding.bins import MISSING_BIN, Bins, shown
from exactlogit.data.encoding.column_reader import ColumnReader
from exactlogit.data.encoding.specification import Term, term_name
from exactlogit.data.encoding.variables import Encoded, Recipe, Variable
from exactlogit.data.options import DataOptions
from exactlogit.errors import listed


def binned(
    encoded: Sequence[Encoded],
    terms: Sequence[Term],
    reader: ColumnReader,
    y: Bools,
    weights: Floats,
    options: DataOptions,
) -> Iterator[Encoded]:
    """Each variable that is one of the table's columns, in bins. The others stay as they are."""
    learner = BinLearner(reader, y, weights, options)
    plain = {term_name(term): term[0].sources[0] for term in terms if _is_column(term)}
    for variable, recipe in encoded:
        name, categorical = plain.get(variable.name), variable.reference is not None
        if name is None or name in reader.bins:
            yield variable, recipe
        elif options.binning != "thresholds":
            code = _by_evidence if options.binning == "woe" else _by_bin
            yield code(replace(variable, binning=options.binning), learner.learn(name, categorical))
        elif categorical or _is_yes_or_no(reader, name):
            yield variable, recipe
        else:
            yield from _by_threshold(variable, learner.learn(name, categorical=False))


def binning_notes(reader: ColumnReader) -> list[str]:
    flat = [name for name, bins in reader.bins.items() if not bins.estimated.any()]
    note = (
        f"No bins of {listed(flat)} differ enough in their event rates, so they cannot help. The "
        "options `min_bin_share`, `trend` and `cuts` decide which bins there may be."
    )
    return [note] if flat else []


def _is_column(term: Term) -> bool:
    return len(term) == 1 and (term[0].column is not None or term[0].function == "C")


def _is_yes_or_no(reader: ColumnReader, name: str) -> bool:
    return bool(np.isin(reader.values(("column", name)), (0, 1)).all())


def _by_evidence(variable: Variable, bins: Bins) -> Encoded:
    """One column, which pays for all the event rates that were fitted to make it."""
    degrees = max(int(bins.estimated.sum()) - 1, 1)
    variable = replace(variable, numeric=True, reference=None, degrees=degrees)
    return _with_columns(variable, bins, {variable.name: bins.woe})


def _by_bin(variable: Variable, bins: Bins) -> Encoded:
    """A column for each bin but the reference. A neutral bin has each column's mean."""
    own, labels = np.flatnonzero(bins.estimated).tolist(), bins.labels
    if not own:
        return _with_columns(replace(variable, reference=None), bins, {variable.name: bins.woe})
    holding = (j for j in own if bins.groups[j:] and variable.reference in bins.groups[j])
    reference, shares = next(holding, own[0]), bins.rows / bins.rows[own].sum()
    columns = {
        f"{variable.name}[{labels[j]}]": np.where(bins.estimated, np.eye(len(bins))[j], shares[j])
        for j in own
        if j != reference
    }
    variable = replace(variable, numeric=False, reference=labels[reference])
    return _with_columns(variable, bins, columns)


def _by_threshold(variable: Variable, bins: Bins) -> list[Encoded]:
    """A gap or a code passes no threshold, and is a question of its own."""
    name, places, ranges = variable.name, np.arange(len(bins)), len(bins.cuts) + 1
    thresholds = {
        f"{name} >= {shown(cut)}": (places >= j) & (places < ranges)
        for j, cut in enumerate(bins.cuts, 1)
    }
    others = {j: f"{name} = {shown(code)}" for j, code in enumerate(bins.special, ranges)}
    others[places[MISSING_BIN]] = f"{name} is missing"
    questions = thresholds | {text: places == j for j, text in others.items() if bins.estimated[j]}

    def asked(text: str, answers: Bools) -> Encoded:
        own = replace(variable, name=text, threshold_of=name if text in thresholds else None)
        return _with_columns(replace(own, numeric=True), bins, {text: answers})

    return [asked(*question) for question in (questions or {name: places < 0}).items()]


def _with_columns(variable: Variable, bins: Bins, columns: Mapping[str, ArrayLike]) -> Encoded:
    """`columns` has each one's value in every bin."""
    trees = tuple(("bins", bins.name, *np.array(v, float).tolist()) for v in columns.values())
    variable = replace(variable, columns=tuple(columns), gap_columns=())
    return variable, Recipe(variable.name, variable.columns, trees)

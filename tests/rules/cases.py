"""Random tables and rules. Each rule comes with a predicate that never sees the rule's rows."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import exactlogit as el
from oracle import enumerate_subsets

QUIET = {"threads": 1, "progress": False}


@dataclass
class Table:
    frame: pd.DataFrame
    y: np.ndarray
    weights: np.ndarray
    offset: np.ndarray

    @property
    def names(self):
        return list(self.frame.columns)

    def encoded(self):
        """The columns under the package's names, and the positions of each variable's."""
        columns, groups = {}, []
        for name, values in self.frame.items():
            if pd.api.types.is_numeric_dtype(values):
                own = {name: values}
            else:
                own = {f"{name}[{level}]": values == level for level in values.cat.categories[1:]}
            groups.append(list(range(len(columns), len(columns) + len(own))))
            columns |= own
        return pd.DataFrame(columns).astype(float), groups

    def select(self, **options):
        given = {"weights": self.weights, "offset": self.offset, **QUIET, **options}
        return el.select(self.frame, self.y, **given)


def random_table(rng, n=90, p=6):
    x = rng.standard_normal((n, p)) + rng.uniform(0, 1.5, p) * rng.standard_normal((n, 1))
    predictor = x @ (rng.normal(0, 0.6, p) * (rng.random(p) < 0.7))
    frame = pd.DataFrame(x * 10.0 ** rng.integers(-1, 2, p), columns=list("abcdefghijkl"[:p]))
    for name in rng.choice(frame.columns, rng.integers(3), replace=False):
        codes = rng.permutation(n) % rng.integers(2, 5)
        frame[name] = pd.Categorical(np.array(list("pqrs"))[codes])
        predictor = predictor + rng.normal(0, 0.7, 4)[codes]
    weights = rng.choice([0, 0.5, 1, 2, 3], n) if rng.random() < 0.5 else np.ones(n)
    offset = rng.normal(0, 0.5, n) * (rng.random() < 0.5)
    return Table(frame, predictor + offset + rng.logistic(size=n) > 0, weights, offset)


def random_rule(rng, table):
    """A rule on the selection, and a predicate on a set of names that means the same."""
    some = rng.choice(table.names, rng.integers(2, 5), replace=False).tolist()
    chosen, m = set(some), int(rng.integers(1, 4))
    terms = {name: int(rng.integers(-3, 4)) for name in some}
    tenths = {name: int(rng.integers(0, 5)) for name in table.names}
    low, limit = int(rng.integers(-3, 2)), rng.uniform(0.1, 0.6)
    choices = [
        (el.Include(some[:m]), lambda s: set(some[:m]) <= s),
        (el.Exclude(some[:m]), lambda s: s.isdisjoint(some[:m])),
        (el.Together(some), lambda s: chosen <= s or s.isdisjoint(chosen)),
        (el.AtMostOne(some), lambda s: len(s & chosen) <= 1),
        (el.AtMost(m, some), lambda s: len(s & chosen) <= m),
        (el.AtLeast(m, some), lambda s: len(s & chosen) >= m),
        (el.Requires(some[0], some[1:]), lambda s: some[0] not in s or chosen <= s),
        (el.MinSize(m + 1), lambda s: len(s) > m),
        (
            el.Budget({name: cost * 0.1 for name, cost in tenths.items()}, 2 * m / 10),
            lambda s: sum(tenths[name] for name in s) <= 2 * m,
        ),
        (
            el.Linear(terms, low, low + m - 1),
            lambda s: low <= sum(terms.get(name, 0) for name in s) < low + m,
        ),
        (el.MaxCorrelation(limit), _uncorrelated(table, limit)),
    ]
    return choices[rng.integers(len(choices))]


def _uncorrelated(table, limit):
    numbers = table.frame.select_dtypes("number")
    numbers = numbers.loc[:, numbers.nunique() > 1]
    covariance = np.cov(numbers.T, aweights=table.weights)
    deviations = np.sqrt(np.diag(covariance))
    strong = np.abs(covariance) > limit * np.outer(deviations, deviations)
    pairs = [set(numbers.columns[[i, j]]) for i, j in np.argwhere(np.triu(strong, 1))]
    return lambda s: not any(pair <= s for pair in pairs)


def random_bounds(rng, table):
    """Rules on coefficients, and the range that they leave each column."""
    x, groups = table.encoded()
    rules, box = [], np.tile([-np.inf, np.inf], (x.shape[1], 1))
    if rng.random() < 0.2:
        return [el.Sign("*", "+")], np.maximum(box, 0)
    for name, columns in zip(table.names, groups, strict=True):
        if rng.random() < 0.3:
            name, columns = x.columns[columns[-1]], columns[-1:]
        low, high = np.sort(rng.normal(0, 0.4, 2)) / (x.iloc[:, columns[0]].std() or 1)
        choices = [
            (el.Sign(name, "+"), (0, np.inf)),
            (el.Sign(name, "-"), (-np.inf, 0)),
            (el.Bounds(name, low, high), (low, high)),
            (el.Bounds(name, lower=low), (low, np.inf)),
            (el.Bounds(name, high, high), (high, high)),
        ]
        if rng.random() < 0.4:
            rule, box[columns] = choices[rng.integers(len(choices))]
            rules.append(rule)
    return rules, box


def subsets_of(names):
    return [set(some) for size in range(len(names) + 1) for some in combinations(names, size)]


def check_against_enumeration(rng, table, **options):
    """Solve a random problem on the table. Returns its result, or None if the rules conflict."""
    drawn = [random_rule(rng, table) for _ in range(rng.integers(1, 4))]
    on_coefficients, box = random_bounds(rng, table) if rng.random() < 0.6 else ([], None)
    k, criterion = [(2, None), (3, None), (4, None), (3, "aic"), (None, "bic")][rng.integers(5)]
    x, groups = table.encoded()
    ranking = enumerate_subsets(
        x.to_numpy(),
        table.y,
        k,
        criterion,
        groups=groups,
        allowed=lambda subset: all(holds({table.names[v] for v in subset}) for _, holds in drawn),
        bounds=box,
        weights=table.weights,
        offset=table.offset,
    )
    rules = [rule for rule, _ in drawn] + on_coefficients
    if not ranking:
        with pytest.raises(el.RuleConflict):
            table.select(k=k, criterion=criterion, rules=rules, **options)
        return None
    result = table.select(k=k, criterion=criterion, rules=rules, **options)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(ranking[0][0], abs=1e-4)
    assert result.bound <= ranking[0][0] + 1e-5
    assert all(holds(set(result.selected)) for _, holds in drawn)
    assert k is None or len(result.selected) <= k
    for name, value in result.coef.items() if on_coefficients else ():
        low, high = box[x.columns.get_loc(name)]
        assert low - 1e-12 * abs(low) <= value <= high + 1e-12 * abs(high)
    return result

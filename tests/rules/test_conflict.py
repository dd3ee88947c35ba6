"""The check that runs before the search."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import exactlogit as el
from exactlogit.data.prepare import prepare
from exactlogit.plugin import Row
from exactlogit.presolve.conflict import check_rules
from exactlogit.problem.problem import Problem
from rules.cases import QUIET, random_rule, random_table, subsets_of


class Whole(el.Rule):
    """A rule under a label, which a conflict cannot split."""

    def __init__(self, label, rule):
        self.label, self.rule = label, rule

    def restrictions(self, dataset):
        return self.rule.restrictions(dataset)

    def __str__(self):
        return self.label


def named_in(error):
    lines = str(error.value).splitlines()
    if len(lines) == 1:
        return [lines[0].split(": ", 1)[1].removesuffix(".")]
    return [line.removeprefix("  - ") for line in lines[1:-1]]


def conflict(frame, **options):
    with pytest.raises(el.RuleConflict) as error:
        el.select(frame, "y", **options, **QUIET)
    return named_in(error)


@pytest.mark.parametrize("seed", range(80))
def test_the_subset_is_feasible_or_the_conflict_is_minimal(seed):
    rng = np.random.default_rng(seed)
    table = random_table(rng, p=7)
    drawn = {f"rule {n}": random_rule(rng, table) for n in range(rng.integers(1, 9))}
    predicates = {label: holds for label, (_, holds) in drawn.items()}
    predicates["k=4 allows at most 4 variables"] = lambda s: len(s) <= 4
    dataset = prepare(table.frame, table.y, el.Options(weights=table.weights))
    problem = Problem(dataset, 4, rules=tuple(Whole(n, rule) for n, (rule, _) in drawn.items()))

    def meeting(labels):
        return [s for s in subsets_of(table.names) if all(predicates[n](s) for n in labels)]

    if set() in (feasible := meeting(predicates)):
        assert check_rules(problem) is None
    elif feasible:
        assert set(np.array(table.names)[check_rules(problem)]) in feasible
    else:
        with pytest.raises(el.RuleConflict) as error:
            check_rules(problem)
        named = set(named_in(error))
        assert not meeting(named)
        assert all(meeting(named - {label}) for label in named)


@pytest.mark.parametrize("seed", range(10))
def test_a_conflict_among_the_parts_of_rules_is_minimal(seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((12, 8))
    frame = pd.DataFrame(x).add_prefix("x").assign(y=np.arange(12) % 2)
    forced, *needed = rng.permutation(frame.columns[:8])[:6].tolist()
    rules = [el.MaxCorrelation(0.2), el.Include(forced), el.Requires(forced, needed)]
    pair, *others = conflict(frame, rules=rules)
    first, second = pair.split("'")[1:4:2]
    assert abs(frame[first].corr(frame[second])) > 0.2
    chain = {f"{forced!r} requires {name!r}" for name in {first, second} - {forced}}
    assert set(others) == {f"{forced!r} is forced in", *chain}


def test_k_counts_as_a_rule_and_only_the_needed_names_appear(loans):
    assert conflict(
        loans, k=1, rules=[el.Exclude("salary"), el.Include("age", "debt", "income")]
    ) == [
        "'age' is forced in",
        "'debt' is forced in",
        "k=1 allows at most 1 variable",
    ]


@pytest.mark.parametrize(("factor", "word"), [(1, "above"), (-1, "stronger than")])
def test_a_correlation_names_its_pair(loans, factor, word):
    loans["salary"] *= factor
    r = loans["income"].corr(loans["salary"])
    assert conflict(loans, include="income,age,salary", max_correlation=0.8) == [
        "'income' is forced in",
        "'salary' is forced in",
        f"'income' and 'salary' cannot both enter: their correlation ({r:.2f}) is {word} "
        "max_correlation=0.8",
    ]


def test_a_pair_is_found_inside_a_large_clique():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((50, 1)) + 0.1 * rng.standard_normal((50, 300))
    frame = pd.DataFrame(x).add_prefix("x").assign(y=np.arange(50) % 2)
    assert "'x17' and 'x250'" in conflict(frame, include="x17,x250", max_correlation=0.5)[2]
    assert len(conflict(frame, min_size=2, max_correlation=0.5)) == 2


def test_bounds_that_contradict_are_a_conflict(loans):
    assert conflict(loans, sign=["age:+", "region:+"], bounds="region[west]:-2:-1", k=0) == [
        "the coefficient of 'region' is at least 0",
        "the coefficient of 'region[west]' is between -2 and -1",
    ]


def test_hierarchy_is_named_with_its_way_out(loans):
    named = conflict(loans, formula="y ~ age * debt", include="age:debt", at_most="0:debt")
    assert "'age:debt' requires 'debt', unless the option 'hierarchy' is turned off" in named


def test_a_repeated_name_counts_once(loans):
    assert conflict(loans, at_least="2:age,age") == ["at least 2 of 'age' must enter"]
    assert "age" in el.select(loans, "y", rules=el.AtMostOne("age", "age"), **QUIET).selected


@pytest.mark.parametrize("costs", [{"age": 1e12, "*": 1}, {"*": 1 + 1e-7}, {"*": 1 + 5e-10}])
def test_a_budget_is_kept_closely(loans, costs):
    size = 4 if "age" in costs else 3
    assert len(conflict(loans, cost=costs, budget=3, min_size=size)) == 2


@pytest.mark.parametrize("part", [Row({99: 1.0}, upper=0), Row({0: np.nan}), "age"])
def test_a_broken_rule_is_refused_by_name(loans, part):
    class Broken(el.Rule):
        def restrictions(self, dataset):
            yield part

    with pytest.raises(el.PluginError, match="The rule Broken"):
        el.select(loans, "y", rules=[Broken()], **QUIET)


LIGHT = """
import sys, numpy as np, exactlogit as el
from exactlogit.plugin import Dataset, Problem
from exactlogit.data.encoding.variables import Variable
from exactlogit.presolve.conflict import check_rules
variables = tuple(Variable(name, (name,)) for name in "ab")
data = Dataset(np.eye(2), np.array([True, False]), np.ones(2), np.zeros(2), variables)
assert check_rules(Problem(data, 1, rules=(el.Exclude("a"), el.Sign("b", "+")))) is None
assert check_rules(Problem(data, 1, rules=(el.Include("a"),))).tolist() == [True, False]
print({"highspy", "numba", "scipy", "pandas"} & set(sys.modules))
"""


def test_easy_rules_import_nothing_heavy():
    assert subprocess.check_output([sys.executable, "-c", LIGHT], text=True).strip() == "set()"

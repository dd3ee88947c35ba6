"""Paths, lists, and rules on a wide table. The counts of fits are in `extra_info`."""

import time
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from exactlogit import Options, RuleConflict, select
from exactlogit.analysis.sizes import solve_sizes
from exactlogit.api.select import state_problem
from exactlogit.data.prepare import prepare
from exactlogit.presolve.conflict import check_rules
from exactlogit.solve.pipeline import solve

RUN = {"threads": 1, "progress": False}
LARGEST = {"heart": 9, "spect": 8, "ionosphere": 8, "german": 6, "myocardial": 4}
SEPARATED = pytest.param(("segmentation", 12), marks=pytest.mark.long)


@pytest.fixture(params=[*LARGEST.items(), SEPARATED], ids=lambda pair: pair[0])
def instance(request, tables):
    select([[0], [1], [2], [3]], [0, 1, 0, 1], k=1, **RUN)  # loads the kernels
    name, largest = request.param
    return prepare(tables / f"{name}.csv", "y"), largest


def fit(dataset, **options):
    parsed = Options.parse(options | RUN)
    return solve(state_problem(dataset, parsed), parsed)


def as_a_path(dataset, largest):
    parsed = Options.parse({"k": largest} | RUN)
    return [result for _, result in solve_sizes(state_problem(dataset, parsed), parsed)]


def separately(dataset, largest):
    return [fit(dataset, k=k) for k in range(largest + 1)]


def timed(benchmark, work):
    """Other processes disturb the least CPU time less than the clock."""
    seconds = []

    def measured():
        began = time.process_time()
        results = work()
        seconds.append(time.process_time() - began)
        return results

    results = benchmark.pedantic(measured, rounds=5)
    benchmark.extra_info.update(cpu_seconds=min(seconds), fits=sum(r.run.fits for r in results))
    return results


@pytest.mark.parametrize("way", [as_a_path, separately])
def test_every_size(benchmark, instance, way):
    results = timed(benchmark, lambda: way(*instance))
    expected = [result.objective for result in separately(*instance)]
    assert [result.objective for result in results] == pytest.approx(expected, abs=1e-6)
    assert all(result.status == "optimal" for result in results)


@pytest.mark.parametrize("top", [1, 10, 100])
def test_a_list(benchmark, instance, top):
    dataset, k = instance
    [result] = timed(benchmark, lambda: [fit(dataset, k=k, top=top)])
    assert result.ranking.complete


NAMES = [f"x{j}" for j in range(2000)]
CHAIN = dict(pairwise(NAMES))
RULES = {
    "exclude": {"exclude": ",".join(NAMES[5:])},
    "together": {"together": list(zip(NAMES[::2], NAMES[1::2], strict=True))},
    "requires": {"requires": CHAIN},
    "linear": {"linear": [f"{a} + 2*{b} <= 2" for a, b in CHAIN.items()]},
    "signs": {"sign": dict.fromkeys(range(2000), "+")},
    "min_size": {"min_size": 1000},
    "correlation": {"max_correlation": 0.06},
}
CONFLICTS = {
    "correlation": {"max_correlation": 0.06, "include": NAMES[:20]},
    "chain": {"requires": CHAIN, "include": NAMES[-35], "exclude": NAMES[-1]},
}


@pytest.fixture(scope="module")
def wide():
    return prepare(np.random.default_rng(0).standard_normal((1000, 2000)), np.arange(1000) % 2)


def state_and_check(dataset, rules):
    """On a copy of the dataset, for which no correlation is known yet."""
    check_rules(state_problem(replace(dataset), Options.parse(rules)))


@pytest.mark.parametrize("name", RULES)
def test_stating_a_rule(benchmark, wide, name):
    benchmark.pedantic(state_and_check, (wide, RULES[name]), rounds=3)


@pytest.mark.parametrize("name", CONFLICTS)
def test_naming_a_conflict(benchmark, wide, name):
    def refused():
        with pytest.raises(RuleConflict, match="Drop or loosen"):
            state_and_check(wide, CONFLICTS[name])

    benchmark.pedantic(refused, rounds=3)

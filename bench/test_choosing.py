"""The path against separate fits, and the price of a list. The counts are in `extra_info`."""

import time

import pytest

from exactlogit import Options, select
from exactlogit.analysis.path import solve_sizes
from exactlogit.api import state_problem
from exactlogit.data.prepare import prepare
from exactlogit.options import PathOptions
from exactlogit.solve import solve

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
    return [result for _, result in solve_sizes(dataset, PathOptions.parse({"k": largest} | RUN))]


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

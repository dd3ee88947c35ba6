"""Every feature through every door that it has, on a small and a large table.

Times are CPU seconds, on one thread. A command's include starting Python and reading its CSV
file; a function's and an estimator's start from a data frame. Nothing was tuned on these tables.
"""

import json
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd
import psutil
import pytest

import exactlogit
from harness import application_table

SIZES = {"small": (600, 6), "large": (60_000, 28)}  # rows, and bureau fields beside 15 variables
RUN = {"k": 6, "threads": 1, "progress": False}
SLOWEST_OPTION = 10  # times the plain fit
SLOWEST_GROWTH = 15  # times as long, for ten times the rows
SLOWEST_WIDENING = 100  # and for ten times the columns, since a Gram matrix grows by the square

BUREAU = [f"bureau{j}" for j in range(6)]
OPTIONS = {
    "plain": {},
    "bic": {"criterion": "bic", "k": 100},
    "include": {"include": ["term"]},
    "exclude": {"exclude": ["bureau_score", "bureau0"]},
    "together": {"together": [["income", "term"], BUREAU[:2]]},
    "at_most_one": {"at_most_one": [BUREAU]},
    "at_most": {"at_most": ["2:debt,income,bureau_score,late_payments,bureau0"]},
    "at_least": {"at_least": ["2:term,amount,account,inquiries,region"]},
    "requires": {"requires": ["late_payments:inquiries", "debt:amount"]},
    "max_correlation": {"max_correlation": 0.25},
    "min_size": {"criterion": "bic", "k": 100, "min_size": 16},
    "budget": {"cost": ["bureau_score=4", "bureau0=3", "*=1"], "budget": 7},
    "linear": {"linear": ["debt + income <= amount + 1"]},
    "sign": {"sign": ["+"]},
    "bounds": {"bounds": ["-0.15:0.15"]},
    "weights": {"weights": "count"},
    "ridge": {"ridge": 0.1},
    "top": {"top": 20},
    "formula": {"formula": "default ~ . + log(income) + debt:housing"},
    "impute": {"missing": "impute", "missing_marks": ["18", "60"]},
    "indicator": {"missing": "indicator", "missing_marks": ["18", "60"]},
    "spline": {"formula": "default ~ . - age - debt + spline(age, 4) + spline(debt, 4)"},
    "aicc": {"criterion": "aicc", "k": 100},
    "ebic": {"criterion": "ebic", "k": 100},
    "hqic": {"criterion": "hqic", "k": 100},
    "penalty": {"penalty": 12, "k": 100},
    "max_vif": {"max_vif": 1.05},
    "max_p": {"max_p": 0.01},
    "coef_rule": {"coef_rule": ["beta[bureau0] <= 0.5 * beta[late_payments]"]},
    "woe": {"binning": "woe"},
    "bins": {"binning": "bins"},
}
HOLDING_OUT = {
    "holdout": {"holdout": 0.3},
    "split": {"split": "region=East"},
    "group": {"holdout": 0.3, "group": "bureau_score"},
}
FORMULATIONS = {  # each with the back ends that it is timed on
    "venter": ["highs", "pulp", "pyomo", "mip", "scip"],
    "sato": ["highs", "pulp", "pyomo", "mip", "scip"],
    "outer": ["highs", "scip"],
    "union-cuts": ["highs", "scip"],
    "conic": ["highs", "scip"],
    "dual-cuts": ["highs", "scip"],
}
FORMATS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "parquet": pd.DataFrame.to_parquet,
    "xlsx": lambda frame, path: frame[:6000].to_excel(path, index=False),
}


@dataclass
class Case:
    """One table, as a frame and as a file, and the three doors to a fit of it."""

    frame: pd.DataFrame
    folder: Path
    fixed: dict = field(default_factory=dict)  # options that override any others

    @cached_property
    def file(self):
        self.frame.to_csv(self.folder / "table.csv", index=False)
        return self.folder / "table.csv"

    @cached_property
    def features(self):
        return self.frame.drop(columns="default")

    @cached_property
    def fitted(self):
        return self.estimator()

    @cached_property
    def saved(self):
        self.fitted.result_.save(self.folder / "model.json")
        return self.folder / "model.json"

    def function(self, call=exactlogit.select, table=None, **options):
        target = None if "formula" in options else "default"
        return call(self.frame if table is None else table, target, **RUN | options | self.fixed)

    def estimator(self, kind=exactlogit.BestSubsetLogit, weights=None, **options):
        if "formula" in options:
            options["formula"] = options["formula"].removeprefix("default ")
        features = self.features.drop(columns=weights) if weights else self.features
        return kind(**RUN | options | self.fixed).fit(
            features, self.frame.default, self.frame.get(weights)
        )

    def command(self, name="fit", table=None, **options):
        settings = RUN | options | ({} if "formula" in options else {"target": "default"})
        config = self.folder / "options.toml"
        config.write_text("".join(f"{key} = {json.dumps(settings[key])}\n" for key in settings))
        run_command(name, table or self.file, "--config", config)


def run_command(*words):
    command = [sys.executable, "-m", "exactlogit", *map(str, words)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


@pytest.fixture(scope="module", params=SIZES)
def case(request, tmp_path_factory):
    case = Case(application_table(*SIZES[request.param]), tmp_path_factory.mktemp(request.param))
    assert case.file.exists()
    assert case.saved.exists()  # and by now the kernels are loaded
    return case


def cpu_seconds():
    """Of this process and all below it, such as a command or a solver's worker."""
    ended = psutil.Process().cpu_times()
    seconds = time.process_time() + ended.children_user + ended.children_system
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:4])
    return seconds


def seconds_of(work):
    began = cpu_seconds()
    work()
    return cpu_seconds() - began


def timed(benchmark, work):
    """The least time of up to four runs, since the first may have to load libraries."""
    times = [benchmark.pedantic(seconds_of, (work,))]
    times += [seconds_of(work) for _ in range(3 if times[0] < 0.6 else int(times[0] < 5))]
    benchmark.extra_info["seconds"] = min(times)
    return min(times)


@pytest.mark.parametrize("door", ["function", "estimator", "command"])
@pytest.mark.parametrize("name", OPTIONS)
def test_fit(benchmark, case, name, door):
    fit = getattr(case, door)
    seconds = timed(benchmark, lambda: fit(time_limit=30, **OPTIONS[name]))
    if name == "max_p" and len(case.frame) == SIZES["small"][0]:
        pytest.xfail("with few significant variables, nearly every subset is fitted and tested")
    assert "k" in OPTIONS[name] or seconds < SLOWEST_OPTION * seconds_of(fit)


@pytest.mark.parametrize("door", ["function", "command"])
@pytest.mark.parametrize("name", HOLDING_OUT)
def test_holding_out(benchmark, case, name, door):
    fit = getattr(case, door)
    assert timed(benchmark, lambda: fit(**HOLDING_OUT[name])) < SLOWEST_OPTION * seconds_of(fit)


@pytest.mark.parametrize("door", ["function", "command"])
@pytest.mark.parametrize("suffix", FORMATS)
def test_reading(benchmark, case, suffix, door):
    """With k = 0 there is nothing to do but read and encode."""
    path = case.folder / f"copy.{suffix}"
    if not path.exists():
        FORMATS[suffix](case.frame, path)
    timed(benchmark, lambda: getattr(case, door)(table=path, k=0))


@pytest.mark.parametrize("door", ["function", "estimator", "command"])
@pytest.mark.parametrize(
    ("formulation", "backend"),
    [(name, each) for name in FORMULATIONS for each in FORMULATIONS[name]],
)
def test_presolve_and_solve(benchmark, case, formulation, backend, door):
    fewer = Case(case.frame[:3000], case.folder / "fewer")
    fewer.folder.mkdir(exist_ok=True)
    ridge = 0.1 if formulation == "dual-cuts" else 0
    milp = {
        "formulation": formulation,
        "backend": backend,
        "k": 3,
        "ridge": ridge,
        "time_limit": 30,
    }
    timed(benchmark, lambda: getattr(fewer, door)(**milp))


@pytest.mark.parametrize("backend", FORMULATIONS["sato"])
def test_loading(benchmark, case, backend):
    options = {"formulation": "sato", "backend": backend, "presolve": False}
    built = case.function(exactlogit.build_model, case.frame[:3000], **options)
    timed(benchmark, built.library_model)


RISK_SCORE = {"k": 3, "time_limit": 120}
STEPS = {
    "path-function": lambda case: case.function(exactlogit.path),
    "path-command": lambda case: case.command("path"),
    "cross_validation-estimator": lambda case: case.estimator(exactlogit.BestSubsetLogitCV),
    "bootstrap-function": lambda case: case.function(exactlogit.stability, resamples=10),
    "bootstrap-command": lambda case: case.command("stability", resamples=10),
    "worth-function": lambda case: exactlogit.worth(case.fitted.result_, threads=1, progress=False),
    "worth-command": lambda case: case.command(worth=True),
    "firth-function": lambda case: case.function().summary(firth=True),
    "firth-command": lambda case: case.command(firth=True),
    "report-function": lambda case: case.function().report(case.folder / "report.html"),
    "report-command": lambda case: case.command(report=str(case.folder / "report.html")),
    "predict-function": lambda case: case.fitted.result_.predict_proba(case.features),
    "predict-estimator": lambda case: case.fitted.predict_proba(case.features),
    "predict-command": lambda case: run_command("predict", case.saved, case.file),
    "sql-function": lambda case: exactlogit.load_model(case.saved).to_sql(),
    "sql-command": lambda case: run_command("sql", case.saved),
    "evaluate-function": lambda case: exactlogit.evaluate(
        case.saved, case.features, case.frame.default
    ),
    "evaluate-command": lambda case: run_command(
        "evaluate", case.saved, case.file, "--target", "default"
    ),
    "validate-function": lambda case: case.function(exactlogit.validate, resamples=10),
    "validate-command": lambda case: case.command("validate", resamples=10),
    "scorecard-function": lambda case: case.function(exactlogit.scorecard),
    "scorecard-command": lambda case: case.command("scorecard"),
    "riskscore-function": lambda case: case.function(exactlogit.riskscore, **RISK_SCORE),
    "riskscore-command": lambda case: case.command("riskscore", **RISK_SCORE),
}


@pytest.mark.parametrize("name", STEPS)
def test_step(benchmark, case, name):
    timed(benchmark, lambda: STEPS[name](case))


TENFOLD = {  # the smaller and the larger table, their options, and the most that the time may grow
    "rows": ((20_000, 28), (200_000, 28), {}, SLOWEST_GROWTH),
    # With a larger k, the number of subsets would hide every other cost.
    "columns": ((3000, 6), (3000, 195), {"k": 2}, SLOWEST_WIDENING),
}


@pytest.fixture(scope="module", params=TENFOLD)
def tenfold(request, tmp_path_factory):
    fewer, more, fixed, slowest = TENFOLD[request.param]
    frames = application_table(*fewer), application_table(*more)
    return *(Case(frame, tmp_path_factory.mktemp("growth"), fixed) for frame in frames), slowest


GROWING = {name: step for name, step in STEPS.items() if not name.endswith("command")} | {
    name: lambda case, options=options: case.function(time_limit=120, **options)
    for name, options in (OPTIONS | HOLDING_OUT).items()
    if "min_size" not in options  # it needs a large k
}


@pytest.mark.parametrize("name", GROWING)
def test_growth(benchmark, tenfold, name):
    (fewer, more, slowest), step = tenfold, GROWING[name]
    before = min(seconds_of(lambda: step(fewer)) for _ in range(2))
    assert more.fitted.status_ == "optimal"
    benchmark.extra_info["growth"] = timed(benchmark, lambda: step(more)) / before
    assert benchmark.extra_info["growth"] < slowest

"""Runs the command in a fresh process, as a user does, and the tables that it runs on."""

import json
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from exactlogit.data.loans import simulate_loans

RECORDED = (
    "status",
    "objective",
    "bound",
    "seconds",
    "nodes",
    "fits",
    "process_seconds",
    "peak_mb",
)

# A child's peak memory starts from its parent's, so a small process stands between.
WATCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.check_call(sys.argv[1:])
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def fit(table, goal, *flags, env=None):
    """The JSON of `exactlogit fit`, with the whole process's time and peak memory."""
    goal = ["-k", goal] if str(goal).isdigit() else ["--criterion", goal]
    words = [table, "--target", "y", "--json", "--no-progress", *goal, *flags]
    command = [sys.executable, "-m", "exactlogit", "fit", *map(str, words)]
    output = subprocess.check_output([sys.executable, "-c", WATCHER, *command], env=env, text=True)
    result, usage = output.splitlines()
    seconds, peak = map(float, usage.split())
    peak /= 2**20 if sys.platform == "darwin" else 2**10
    return json.loads(result) | {"process_seconds": seconds, "peak_mb": peak}


def measured(benchmark, table, goal, *flags, rounds=1, env=None):
    """The run of median `seconds`, which is also recorded."""
    runs = []
    benchmark.pedantic(lambda: runs.append(fit(table, goal, *flags, env=env)), rounds=rounds)
    result = sorted(runs, key=lambda run: run["seconds"])[len(runs) // 2]
    benchmark.extra_info.update({name: result[name] for name in RECORDED})
    return result


def write_table(path, x, y):
    columns = {f"x{j + 1}": x[:, j] for j in range(x.shape[1])}
    pyarrow.parquet.write_table(pa.table(columns | {"y": np.asarray(y, int)}), path)
    return path


def credit_table(rows=200_000, seed=0):
    """80 columns on 8 common factors, a rare event, and 30 effects that each fade by 15%."""
    random = np.random.default_rng(seed)
    factors, loadings = random.standard_normal((rows, 8)), random.standard_normal((8, 80))
    x = factors @ (0.35 * loadings) + random.standard_normal((rows, 80))
    effects = 0.5 * 0.85 ** np.arange(30) * random.choice([-1, 1], 30)
    return x.round(4), x[:, :30] @ effects + random.logistic(size=rows) > 3


def application_table(rows, bureau=28, seed=7):
    """The loans, with long-tailed bureau fields, rare levels, weights and a rarer default."""
    random = np.random.default_rng(seed)
    table = simulate_loans(rows, seed)
    fields = random.standard_normal((rows, 4)) @ random.normal(0, 0.4, (4, bureau))
    fields += random.standard_normal((rows, bureau))
    risk = fields[:, :10] @ (0.45 * (-0.8) ** np.arange(10))[:bureau]
    table["default"] &= risk + random.logistic(size=rows) > -0.5
    fields[:, 1::3], fields[:, 2::5] = np.exp(0.6 * fields[:, 1::3]), fields[:, 2::5] > 2
    shares = 1 / np.arange(1, bureau // 2 + 2) ** 2
    branch = random.choice(len(shares), rows, p=shares / shares.sum())
    return table.assign(
        **{f"bureau{j}": fields[:, j].round(4) for j in range(bureau)},
        branch=np.char.add("B", branch.astype(str)),
        count=random.integers(1, 4, rows),
    )

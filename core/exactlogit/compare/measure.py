"""What happens inside a run's own process: warm up, run on the clock, then describe the model."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import psutil

from exactlogit.analysis.deadline import Deadline
from exactlogit.analysis.fitted import FittedModel
from exactlogit.analysis.metrics import linear_predictor, score
from exactlogit.arrays import logistic
from exactlogit.compare.baselines.base import Task
from exactlogit.compare.methods import Heuristic, Pairing
from exactlogit.compare.plan import Job
from exactlogit.compare.row import Row
from exactlogit.data.prepare import prepare
from exactlogit.errors import InputError, PluginError
from exactlogit.ir.constructs import Links, OrderedSets
from exactlogit.ir.links import links_to_big_m
from exactlogit.lowering.chain import solve_model
from exactlogit.plugins.backend import Capability, Settings, Termination
from exactlogit.plugins.registry import registry
from exactlogit.presolve.effort import halt_after
from exactlogit.problem.problem import Problem
from exactlogit.runtime.progress import Moment
from exactlogit.simulate import simulate
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.outcome import Outcome, in_user_terms
from exactlogit.solve.pipeline import solve
from exactlogit.solve.preparation import formulate
from exactlogit.solve.startup import start_up, version_of

RUN_FIELDS = (
    *("rows", "columns", "nonzeros", "nodes", "cuts", "root_bound"),
    *("own_selected", "own_objective"),
    *("build_seconds", "load_seconds", "solve_seconds", "seconds"),
)
SURROGATE_FIELDS = ("status", "objective", "bound", "gap", "coef")
ROOT_SECONDS = 5.0


def warm_up(method: Pairing | Heuristic) -> None:
    """Import and compile all that the run will need, so that the clock sees none of it."""
    drawn = simulate(n=60, p=4, support=2)
    toy = Problem(prepare(drawn.x, drawn.y), k=2)
    if isinstance(method, Heuristic):
        method.baseline.choose(Task(toy))
        return
    start_up(method.backend, announce=False)
    version_of(method.backend, method.options.solver)
    backend = "native" if method.backend.subsets_only else "highs"  # with presolve and lowerings
    solve(toy, SolveOptions.parse({"backend": backend, "threads": 1, "progress": False}))


def measure(job: Job) -> Row:
    if isinstance(job.method, Heuristic):
        return _run_heuristic(job, job.method)
    cpu_seconds = _cpu_stopwatch()
    try:
        result = solve(job.problem, job.method.options)
    except (InputError, PluginError) as error:
        # Past the plan's checks, an InputError means a model that is too large or too narrow.
        refused = isinstance(error, InputError) or _is_mismatched(job.problem, job.method)
        return replace(job.row, status="unsupported" if refused else "error", reason=str(error))
    row = _described(replace(job.row, cpu_seconds=cpu_seconds()), result)
    if row.root_bound is None and job.method.backend.subsets_only:
        row = replace(row, root_bound=_bound_of_the_full_fit(job.problem, result))
    return _with_scores(job, row)


def _cpu_stopwatch() -> Callable[[], float]:
    """Counts this process and its solvers' processes, but not the search for those."""
    others, own = _cpu_of_children(), time.process_time()
    return lambda: time.process_time() - own + _cpu_of_children() - others


def _cpu_of_children() -> float:
    process = psutil.Process()
    total = sum(process.cpu_times()[2:4])  # those that have ended
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:4])
    return total


def _bound_of_the_full_fit(problem: Problem, result: Outcome) -> float:
    """What a search over subsets knows at its root."""
    from exactlogit.numerics import Fitter

    with halt_after(max(result.seconds, ROOT_SECONDS)) as halt:
        fit = Fitter(problem.design, halt).fit(np.ones(len(problem.design.columns), bool))
    return min(problem.constant + problem.multiplier * max(fit.bound, 0.0), result.bound)


def root_relaxation(job: Job) -> float | None:
    """The surrogate's optimum with fractional selection, by HiGHS whatever the run's back end."""
    model = links_to_big_m(formulate(job.problem, job.method.options).model)
    parts = tuple(part for part in model.parts if not isinstance(part, Links | OrderedSets))
    relaxed = replace(model, integer=np.zeros_like(model.integer), parts=parts, start=None)
    settings = Settings(time_limit=job.row.time_limit, threads=job.row.threads)
    solution = solve_model(relaxed, registry().backends.create("highs", {}), settings)
    if solution.termination is not Termination.SOLVED or solution.x is None:
        return None
    return relaxed.objective(solution.x)


def hides_its_root(method: Pairing | Heuristic) -> bool:
    """Whether the solver reports a bound only when it ends, and can be made to end at its root."""
    if isinstance(method, Heuristic):
        return False
    capabilities = method.declared.capabilities
    return Capability.NODE_LIMIT in capabilities and Capability.PROGRESS not in capabilities


def root_bound(job: Job) -> float | None:
    """The bound of a second solve, which stops after one node."""
    assert isinstance(job.method, Pairing)
    row, options = job.row, job.method.options
    settings = Settings(options.solver, row.time_limit, 1, threads=row.threads, seed=row.seed)
    settings = replace(settings, solver_options=options.solver_options)
    model = formulate(job.problem, options).model
    return _finite(solve_model(model, job.method.backend, settings).bound)


def _is_mismatched(problem: Problem, method: Pairing) -> bool:
    """Whether a back end for the loss itself was given some other model."""
    return method.backend.subsets_only and formulate(problem, method.options).model.loss is None


def _run_heuristic(job: Job, method: Heuristic) -> Row:
    problem, cpu_seconds = job.problem, _cpu_stopwatch()
    task = Task(problem, job.row.time_limit, method.alpha, job.row.seed)
    selected = method.baseline.choose(task)
    best = None if selected is None else task.refit(selected)
    status = "time_limit" if task.stopped else "heuristic"
    seconds = time.perf_counter() - task.began
    row = replace(job.row, status=status, seconds=seconds, cpu_seconds=cpu_seconds())
    if best is None:
        return replace(row, reason="Time ran out before the model was down to k variables.")
    row = replace(row, **in_user_terms(problem, best))
    return _with_scores(job, replace(row, own_selected=row.selected, own_objective=row.objective))


def _described(row: Row, result: Outcome) -> Row:
    own = ("status", "objective", "bound", "gap", "loglik", "selected", "intercept", "coef")
    fields: dict[str, Any] = {name: getattr(result, name) for name in own}
    fields |= {name: getattr(result.run, name) for name in RUN_FIELDS}
    if result.surrogate:
        fields |= {f"surrogate_{n}": getattr(result.surrogate, n) for n in SURROGATE_FIELDS}
    fields |= {n: _listed(getattr(result.run, n)) for n in ("history", "surrogate_history")}
    lowerings = list(result.run.lowerings)
    notes = FittedModel.of(result, firth=False, deadline=Deadline.after(0)).notes
    return replace(row, **fields, lowerings=lowerings, notes=notes)


def _listed(history: Sequence[Moment]) -> list[list[float | None]]:
    return [[_finite(value) for value in moment] for moment in history]


def _with_scores(job: Job, row: Row) -> Row:
    assert row.coef is not None
    assert row.intercept is not None
    columns = [job.problem.dataset.column_names.index(name) for name in row.coef]
    scores: dict[str, Any] = {}
    for part, rows in (("train", job.problem.dataset), ("test", job.test)):
        if rows is not None:
            log_odds = linear_predictor(rows.x, columns, [row.intercept, *row.coef.values()])
            metrics = score(rows.y, logistic(log_odds + rows.offset), rows.weights)
            scores |= {f"{part}_gini": _finite(metrics.gini), f"{part}_accuracy": metrics.accuracy}
    notes = [f"In the test rows: {note}" for note in (job.test.notes if job.test else ())]
    return replace(row, **scores, notes=[*(row.notes or ()), *notes])


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None

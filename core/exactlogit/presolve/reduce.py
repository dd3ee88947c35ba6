"""Runs the steps of presolve in order."""

import time
from dataclasses import dataclass, replace

import numpy as np

from exactlogit.arrays import Bools, SparseRows
from exactlogit.numerics import Design, Fitter, SubsetProblem
from exactlogit.plugins.formulation import exact_model, proven_box
from exactlogit.presolve.budget import Budget
from exactlogit.presolve.covers import find_covers
from exactlogit.presolve.incumbent import improved
from exactlogit.presolve.probing import Prober
from exactlogit.presolve.ranges import proven_region
from exactlogit.presolve.report import PresolveReport
from exactlogit.problem.problem import Problem, Reduction, Region
from exactlogit.solve.verify import Known

STEP_EFFORT = 0.1  # for each step but the lookahead
PROBING_SHARE, PRESOLVE_SHARE = 0.5, 0.75  # of a time limit


@dataclass(frozen=True, eq=False)
class Presolved:
    """A smaller problem with the same optimum, and what is known about that optimum."""

    problem: Problem
    known: Known
    report: PresolveReport
    interrupted: bool = False


def presolve(
    problem: Problem,
    feasible: Bools,
    time_limit: float = np.inf,
    lookahead: float = 1.0,
    only_big_m: bool = False,
) -> Presolved:
    """Shrink a problem, given one subset that meets its rules.

    With `only_big_m`, nothing is decided or merged: there is only an incumbent, and its ranges.
    """
    began, interrupted = time.perf_counter(), False
    probing_ends, ends = began + PROBING_SHARE * time_limit, began + PRESOLVE_SHARE * time_limit
    subsets = SubsetProblem.from_model(exact_model(problem))
    prober = Prober(subsets, subsets.evaluate(Fitter(subsets.design), feasible))
    design, covers, region = problem.design, SparseRows.stack([]), None
    try:
        prober.best = improved(subsets, prober.best, Budget(deadline=probing_ends).spent)
        if not only_big_m:
            prober.probe(Budget(STEP_EFFORT, probing_ends), lookahead=False)
            prober.probe(Budget(lookahead, probing_ends), lookahead=True)
            covers = find_covers(prober, Budget(STEP_EFFORT, ends))
            design = merged_rows(design, subsets.columns_of(prober.case.allowed))
        region = proven_region(prober, design, Budget(STEP_EFFORT, ends))
    except KeyboardInterrupt:
        interrupted = True
    reduction = Reduction(
        design=design,
        scaling=problem.scaling,
        restrictions=problem.restrictions,
        forced=prober.case.forced,
        allowed=prober.case.allowed,
        covers=covers,
        region=region or Region.everywhere(design),
        start_selected=prober.best.selected,
        start_beta=prober.best.fit.beta,
    )
    reduced = replace(problem, reduction=reduction)
    report = _report(reduced, reduction, prober, time.perf_counter() - began)
    known = Known(prober.best.selected, report.bound, prober.least_discarded, searched=True)
    return Presolved(reduced, known, report, interrupted)


def merged_rows(design: Design, columns: Bools) -> Design:
    """The same loss on these columns alone, with equal rows as one row of their summed weight."""
    n = design.n_rows
    table = np.vstack([design.columns[columns, :n], design.offset[:n]]).T + 0.0  # no -0.0
    as_bytes = np.ascontiguousarray(table).view(f"V{8 * table.shape[1]}").ravel()
    _, first, group = np.unique(as_bytes, return_index=True, return_inverse=True)
    kept = design.columns[:, first] * columns[:, None]
    weight = np.bincount(group, design.weight[:n]).astype(float)
    return Design.of(kept, weight, design.offset[first], design.ridge)


def _report(
    problem: Problem, reduction: Reduction, prober: Prober, seconds: float
) -> PresolveReport:
    names = np.array(problem.dataset.names, object)
    covers, region = reduction.covers, reduction.region
    lower, upper = proven_box(problem)
    unbounded = np.isinf(upper - lower) & reduction.allowed[problem.owner]
    return PresolveReport(
        incumbent=prober.best.objective,
        bound=min(prober.bound, prober.best.objective),
        forced=names[reduction.forced].tolist(),
        removed=names[~reduction.allowed].tolist(),
        undecided=int(prober.case.free.sum()),
        covers=[part.tolist() for part in np.split(names[covers.indices], covers.indptr[1:])[:-1]],
        unbounded=[problem.dataset.column_names[j] for j in np.flatnonzero(unbounded)],
        rows=reduction.design.n_rows,
        bounded_rows=int(np.isfinite(region.margin_upper - region.margin_lower).sum()),
        fits=prober.fitter.fits,
        seconds=seconds,
    )

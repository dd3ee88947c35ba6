"""Runs the steps of presolve in order."""

import time
from dataclasses import dataclass, replace

import numpy as np

from exactlogit.arrays import Bools, SparseRows
from exactlogit.numerics import Design, Fitter
from exactlogit.numerics.kernels.design import ORDINARY_SIZE
from exactlogit.plugins.backend import Solution, Termination
from exactlogit.plugins.formulation import proven_box
from exactlogit.presolve.aids import Aids
from exactlogit.presolve.covers import find_covers
from exactlogit.presolve.effort import Effort, halt_after
from exactlogit.presolve.incumbent import improved, refitted
from exactlogit.presolve.lookahead import look_ahead
from exactlogit.presolve.probing import Prober
from exactlogit.presolve.ranges import proven_region
from exactlogit.presolve.report import HeadStart, PresolveReport
from exactlogit.problem.problem import Problem, Reduction, Region
from exactlogit.runtime.interrupts import interruptible

STEP_EFFORT = 0.1  # for each step but the lookahead
SHARES = (0.5, 0.6, 0.75)  # of the time left: when lookahead, probing and all of presolve end


@dataclass(frozen=True, eq=False)
class Presolved:
    """A smaller problem with the same optimum, and what is known about that optimum."""

    problem: Problem
    known: HeadStart
    report: PresolveReport
    interrupted: bool = False


def presolve(problem: Problem, feasible: Bools, aids: Aids, seconds: float = np.inf) -> Presolved:
    """Shrink a problem, given one subset that meets its rules, in a share of the seconds left."""
    began, interrupted = time.perf_counter(), False
    searched, probed, ends = (began + share * seconds for share in SHARES)
    subsets, search = problem.subsets, Solution(Termination.FAILED)
    design, covers, region = problem.design, SparseRows.stack([]), None
    with halt_after(SHARES[-1] * seconds) as halt:
        prober = Prober(subsets, subsets.evaluate(Fitter(design, halt), feasible), halt)
        try:
            with interruptible():
                if aids.lookahead and seconds > 0:
                    search = _search(problem, prober, Effort(aids.lookahead, searched))
                if search.termination is Termination.INTERRUPTED:
                    raise KeyboardInterrupt
                if prober.case.free.any():
                    prober.best = improved(subsets, prober.best, Effort(deadline=probed).spent)
                if aids.fixing:
                    prober.probe(Effort(STEP_EFFORT, probed))
                    covers = find_covers(prober, Effort(STEP_EFFORT, ends))
                if aids.merged_rows and time.perf_counter() < ends:
                    design = merged_rows(design, subsets.columns_of(prober.case.allowed))
                if aids.proven_big_m:
                    region = proven_region(prober, design, Effort(STEP_EFFORT, ends))
        except KeyboardInterrupt:
            interrupted = halt[0] = True
        bound = min(max(prober.bound, search.bound), prober.best.objective)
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
        warm_start=aids.warm_start,
    )
    reduced = replace(problem, reduction=reduction)
    report = _report(
        reduced, reduction, prober, bound, search.fits or 0, time.perf_counter() - began
    )
    known = HeadStart(
        prober.best.selected, bound, prober.least_discarded, True, prober.best.fit.beta
    )
    return Presolved(reduced, known, report, interrupted)


def _search(problem: Problem, prober: Prober, effort: Effort) -> Solution:
    selected, beta, search = look_ahead(problem, prober.best.selected, effort)
    prober.best = refitted(prober.subsets, prober.fitter, selected, beta)
    if search.termination is Termination.SOLVED:
        prober.settle(search.bound)
    return search


def merged_rows(design: Design, columns: Bools) -> Design:
    """The same loss on these columns alone, with equal rows as one row of their summed weight."""
    n = design.n_rows
    table = np.vstack([design.columns[columns, :n], design.offset[:n]]).T + 0.0  # no -0.0
    as_bytes = np.ascontiguousarray(table).view(f"V{8 * table.shape[1]}").ravel()
    _, first, group = np.unique(as_bytes, return_index=True, return_inverse=True)
    kept = design.columns[:, first] * columns[:, None]
    weight = np.bincount(group, design.weight[:n]).astype(float)
    merged = Design.of(kept, weight, design.offset[first], design.ridge)
    merged.extent[ORDINARY_SIZE] = design.extent[ORDINARY_SIZE]  # judged on all the rows
    return merged


def _report(
    problem: Problem, reduction: Reduction, prober: Prober, bound: float, fits: int, seconds: float
) -> PresolveReport:
    names = np.array(problem.dataset.names, object)
    covers, region = reduction.covers, reduction.region
    lower, upper = proven_box(problem)
    unbounded = np.isinf(upper - lower) & reduction.allowed[problem.owner]
    return PresolveReport(
        incumbent=prober.best.objective,
        bound=bound,
        forced=names[reduction.forced].tolist(),
        removed=names[~reduction.allowed].tolist(),
        undecided=int(prober.case.free.sum()),
        covers=[part.tolist() for part in np.split(names[covers.indices], covers.indptr[1:])[:-1]],
        unbounded=[problem.dataset.column_names[j] for j in np.flatnonzero(unbounded)],
        rows=reduction.design.n_rows,
        bounded_rows=int(np.isfinite(region.margin_upper - region.margin_lower).sum()),
        fits=fits + prober.fitter.fits,
        seconds=seconds,
    )

"""A solve that, if it ends at a limit, spends a small share of that on a partial proof."""

from __future__ import annotations

import math
import sys
import time
from dataclasses import replace
from typing import TYPE_CHECKING

from exactlogit.plugins.backend import Termination
from exactlogit.presolve.lookahead import SEARCH
from exactlogit.problem.problem import Problem
from exactlogit.runtime.progress import QUIET_SECONDS, roughly
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.outcome import Outcome, outcome_of
from exactlogit.solve.partial.proof import PartialProof
from exactlogit.solve.pipeline import solve
from exactlogit.solve.record import finished
from exactlogit.solve.verify import Verdict, status_of

if TYPE_CHECKING:
    from exactlogit.numerics import Candidate
    from exactlogit.solve.ranking import Ranking

SHARE = 0.1  # of a time limit, of a node limit, or of the time after which a search gave up
BRIEF_SECONDS, BRIEF_SHARE = 0.25, 0.02  # past a limit that the search has used up
NOTICE = "The search has stopped. Finding out what can be proven takes {}."


def solve_or_prove_part(
    problem: Problem, options: SolveOptions
) -> tuple[Outcome, PartialProof | None]:
    """There is a partial proof only if the native search ended at a limit, with no whole one."""
    limit = options.seconds_allowed
    outcome = solve(problem, options, spare=SHARE * limit if limit < math.inf else 0.0)
    is_own_search = (outcome.run.formulation, outcome.run.backend) == ("exact", SEARCH)
    if outcome.status not in ("time_limit", "node_limit") or not is_own_search:
        return outcome, None
    seconds = _seconds_for(outcome, limit)
    if options.progress and seconds > QUIET_SECONDS:
        print(NOTICE.format(roughly(seconds)), file=sys.stderr, flush=True)
    nodes = int(SHARE * (outcome.run.nodes or 0)) if outcome.status == "node_limit" else None
    return prove_part(outcome, options, seconds, nodes)


def _seconds_for(outcome: Outcome, limit: float) -> float:
    """A search goes on to its limit while its proof seems near, and then little time is left."""
    left, share = limit - outcome.seconds, SHARE * outcome.seconds
    if outcome.status == "node_limit":
        return min(BRIEF_SECONDS, left)
    overrun = max(BRIEF_SECONDS, BRIEF_SHARE * outcome.seconds)
    return left if share / 2 < left < math.inf else min(share, left + overrun)


def prove_part(
    outcome: Outcome, options: SolveOptions, seconds: float, nodes: int | None = None
) -> tuple[Outcome, PartialProof | None]:
    """The outcome may gain a better model, and even its whole proof."""
    from exactlogit.solve.partial.challenge import Challenger
    from exactlogit.solve.partial.statements import Statements

    began = time.perf_counter()
    statements = Statements(challenger := Challenger(outcome, nodes), began + seconds)
    statements.prove()
    best = challenger.best
    bound = max(outcome.bound, challenger.bound) if statements.complete else outcome.bound
    if best is not outcome.best or statements.complete:
        outcome = _improved(outcome, best, min(bound, best.bound), options)
    run = finished(outcome, outcome.seconds + time.perf_counter() - began)
    return replace(outcome, run=run), None if outcome.status == "optimal" else statements.proof()


def _improved(outcome: Outcome, best: Candidate, bound: float, options: SolveOptions) -> Outcome:
    status = status_of(best.objective, bound, options.gap, Termination(outcome.status))
    stale = (*outcome.problem.dataset.notes, *(outcome.ranking.notes if outcome.ranking else ()))
    verdict = Verdict(best, bound, status, tuple(n for n in outcome.notes if n not in stale))
    ranking = _ranking_with(best, outcome, options)
    return outcome_of(outcome.problem, verdict, outcome.run, None, outcome.presolve, ranking)


def _ranking_with(best: Candidate, outcome: Outcome, options: SolveOptions) -> Ranking | None:
    from exactlogit.solve.ranking import rank

    if (ranking := outcome.ranking) is None or best is outcome.best:
        return ranking
    return rank(outcome.problem, [*ranking.candidates, best], ranking.bound, options)[1]

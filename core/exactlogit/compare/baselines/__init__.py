"""The heuristics that exact selection is measured against. Each proposes a subset, and no bound."""

from functools import partial

from exactlogit.compare.baselines import greedy, penalised, score
from exactlogit.compare.baselines.base import Baseline, Feature
from exactlogit.errors import unknown_name

_BY_OBJECTIVE = frozenset(Feature)
_BY_TEST = _BY_OBJECTIVE - {Feature.RIDGE}
_BY_SCORE = _BY_TEST - {Feature.CATEGORIES}
_UNWEIGHTED = frozenset({Feature.RIDGE, Feature.CATEGORIES})
_WEIGHTED = _UNWEIGHTED | {Feature.WEIGHTS}

BASELINES = {
    baseline.name: baseline
    for baseline in (
        Baseline("forward", partial(greedy.forward, greedy.ByObjective), _BY_OBJECTIVE),
        Baseline("backward", partial(greedy.backward, greedy.ByObjective), _BY_OBJECTIVE),
        Baseline("stepwise", partial(greedy.stepwise, greedy.ByObjective), _BY_OBJECTIVE),
        Baseline("forward-p", partial(greedy.forward, greedy.ByTest), _BY_TEST),
        Baseline("backward-p", partial(greedy.backward, greedy.ByTest), _BY_TEST),
        Baseline("stepwise-p", partial(greedy.stepwise, greedy.ByTest), _BY_TEST),
        Baseline("score", score.best_by_score, _BY_SCORE),
        Baseline("lasso", partial(penalised.elastic_net, 1.0), _WEIGHTED, "sklearn"),
        Baseline("elastic-net", partial(penalised.elastic_net, 0.5), _WEIGHTED, "sklearn"),
        Baseline("mcp", penalised.mcp, _UNWEIGHTED, "skglm"),
        Baseline("scad", penalised.scad, _UNWEIGHTED, "skglm"),
        Baseline("abess", penalised.abess, _WEIGHTED, "abess"),
    )
}


def baseline_named(name: str) -> Baseline:
    if name not in BASELINES:
        raise unknown_name("baseline", name, [*BASELINES, "all"])
    return BASELINES[name]

"""Risk scores against a plain enumeration of every vector of points."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from exactlogit import RuleConflict, riskscore

# The columns of `table`, and each one's variable.
COLUMNS = ["a", "b", "c", "d", "g[q]", "g[r]"]
VARIABLES = {"a": [0], "b": [1], "c": [2], "d": [3], "g": [4, 5]}


def table(seed, rows=90):
    random = np.random.default_rng(seed)
    a, level = random.standard_normal(rows).round(2), random.choice(list("pqr"), rows)
    b, c = random.random(rows) < expit(a), random.integers(0, 5, rows)
    d = (random.exponential(size=rows) * random.choice([0.3, 1, 20])).round(2)
    x = np.column_stack([a, b, c, d, level == "q", level == "r"])
    effects = random.standard_normal(6) * random.choice([0.1, 0.7], 6) / x.std(axis=0)
    y = (x - x.mean(axis=0)) @ effects + random.logistic(size=rows) > 0.4
    frame = pd.DataFrame({"a": a, "b": b * 1, "c": c, "d": d, "g": level, "y": y * 1})
    return frame.assign(w=random.uniform(0.2, 3, rows), o=random.normal(0, 0.4, rows)), x


def losses(log_odds, y, weights):
    return np.logaddexp(0, (1 - 2 * y) * log_odds) @ weights


def descend(loss, slopes, start):
    """Newton's method on many small problems at once, with halved steps where they overshoot."""
    for _ in range(25):
        gradient, hessian = slopes(start)
        step = np.linalg.solve(hessian + 1e-10 * np.eye(start.shape[1]), gradient[..., None])
        step, before = step[..., 0], loss(start)
        if (step * gradient).sum(axis=1).max() < 1e-10:
            break
        while (worse := loss(start - step) > before + 1e-11).any():
            step[worse] /= 2
        start = start - step
    return start


def fitted(columns, offset, y, weights):
    """The coefficients of each problem's columns, given as (problems, columns, rows)."""

    def log_odds(beta):
        return np.einsum("pc,pcr->pr", beta, columns) + offset

    def slopes(beta):
        risk = expit(log_odds(beta))
        weighted = columns * (weights * risk * (1 - risk))[:, None]
        return np.einsum("pcr,pr->pc", columns, weights * (risk - y)), weighted @ columns.mT

    start = np.zeros(columns.shape[:2])
    return descend(lambda beta: losses(log_odds(beta), y, weights), slopes, start)


def enumerated(x, y, weights, offset, k, most, scale, allows=None, bounds=None):
    """The least loss of all. `bounds` maps a column's position to its coefficient's range."""
    points = np.array(list(product(range(-most, most + 1), repeat=x.shape[1])))
    has = {name: points[:, own].any(axis=1) for name, own in VARIABLES.items()}
    kept = (sum(has.values()) <= k) & (allows(has) if allows else True)
    least, greatest = np.full(len(points), scale or 0.0), np.full(len(points), scale or np.inf)
    for column, (low, high) in (bounds or {}).items():
        binds = next(has[name] for name, own in VARIABLES.items() if column in own)
        given = points[:, column] != 0
        kept &= given | ~binds | (low <= 0 <= high)
        ends = np.sort(np.array([low, high]) / points[given, column, None], axis=1)
        least[given] = np.maximum(least[given], ends[:, 0])
        greatest[given] = np.minimum(greatest[given], ends[:, 1])
    kept &= (least <= greatest + 1e-12) & (greatest > 0)
    if not kept.any():
        return np.inf
    totals = points[kept] @ x.T
    ones, scales = np.ones_like(totals), least[kept]
    if scale is None:
        scales = fitted(np.stack([ones, totals], axis=1), offset, y, weights)[:, 1]
        scales = np.clip(scales, least[kept], greatest[kept])
    rest = scales[:, None] * totals + offset
    low, high = -rest.max(axis=1) - 9, -rest.min(axis=1) + 9
    for _ in range(30):
        middle = (low + high) / 2
        is_high = (expit(rest + middle[:, None]) - y) @ weights > 0
        low, high = np.where(is_high, low, middle), np.where(is_high, middle, high)
    choices = [scale * near(low / scale) for near in (np.floor, np.ceil)] if scale else [low]
    return min(losses(rest + choice[:, None], y, weights).min() for choice in choices)


def check(frame, x, k, most, scale, allows=None, ranges=None, **options):
    y = frame["y"].to_numpy()
    weights = frame["w"].to_numpy() if "weights" in options else np.ones(len(y))
    offset = frame["o"].to_numpy() if "offset" in options else 0.0
    least = enumerated(x, y, weights, offset, k, most, scale, allows, ranges)
    options |= {"k": k, "max_points": most, "scale": scale, "firth": False}
    result = riskscore(frame, "y", columns=list(VARIABLES), reference={"g": "p"}, **options)
    points = np.array([result.points.get(name, 0) for name in COLUMNS])
    own = losses(result.intercept + result.scale * (x @ points) + offset, y, weights)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(least, abs=2e-5)
    assert own == pytest.approx(result.objective, abs=1e-7)
    assert result.bound <= least + 1e-8
    assert np.abs(points).max() <= most
    assert result.selected == [name for name, own in VARIABLES.items() if points[own].any()]
    assert result.scale > 0
    if scale:
        assert result.scale == scale
        assert result.intercept / scale == pytest.approx(round(result.intercept / scale))
    elif points.any():
        assert np.gcd.reduce(points) == 1
    return result


RULES = {
    "include": ({"include": "d"}, lambda has: has["d"], None),
    "exclude": ({"exclude": "a", "min_size": 2}, lambda z: ~z["a"] & (sum(z.values()) > 1), None),
    "together": ({"together": "a,d"}, lambda has: has["a"] == has["d"], None),
    "requires": (
        {"requires": "b:d", "at_least": "1:b,g"},
        lambda has: (has["b"] <= has["d"]) & (has["b"] | has["g"]),
        None,
    ),
    "signs": (
        {"sign": {"a": "+", "c": "-", "g": "+"}, "include": "c"},
        lambda has: has["c"],
        {0: (0, np.inf), 2: (-np.inf, 0), 4: (0, np.inf), 5: (0, np.inf)},
    ),
    "bounds": (
        {"bounds": {"a": (-0.5, 0.5), "b": (0.6, 1.0), "g[q]": (-2, -0.2)}},
        None,
        {0: (-0.5, 0.5), 1: (0.6, 1.0), 4: (-2, -0.2)},
    ),
}


@pytest.mark.parametrize("scale", [None, 1, 0.4])
@pytest.mark.parametrize(("seed", "k", "most"), [(0, 2, 3), (1, 3, 2), (2, 5, 1)])
def test_it_is_the_best_of_all_points(seed, k, most, scale):
    check(*table(seed), k, most, scale)


@pytest.mark.parametrize("scale", [None, 1])
@pytest.mark.parametrize(("seed", "rule"), list(enumerate(RULES, 10)))
def test_with_weights_an_offset_and_rules(seed, rule, scale):
    options, allows, ranges = RULES[rule]
    check(*table(seed, 60), 3, 2, scale, allows, ranges, weights="w", offset="o", **options)


@pytest.mark.parametrize("scale", [None, 1])
@pytest.mark.parametrize("d", ["a", "a + c", "0.5 + 0 * a", "2000 + c * b"])
def test_with_a_column_that_repeats_others_or_lies_far_from_zero(d, scale):
    frame, x = table(5, 60)
    frame["d"] = x[:, 3] = frame.eval(d)
    check(frame, x, 3, 1, scale)


@pytest.mark.parametrize("scale", [None, 1])
def test_a_search_that_is_stopped_keeps_a_valid_score_and_bound(scale):
    frame, x = table(3)
    y, ones = frame["y"].to_numpy(), np.ones(len(x))
    least = enumerated(x, y, ones, 0.0, 3, 2, scale)
    options = {"columns": list(VARIABLES), "reference": {"g": "p"}, "k": 3, "max_points": 2}
    for name, limit in [("time_limit", 0), ("node_limit", 0), ("node_limit", 4), ("gap", 0.5)]:
        result = riskscore(frame, "y", scale=scale, **options, **{name: limit})
        assert result.bound <= least + 1e-8 <= result.objective + 2e-8
        assert result.status == {"gap": "gap_reached"}.get(name, name)
        log_odds = result.model.log_odds(frame)
        assert losses(log_odds, y, ones) == pytest.approx(result.objective)


def test_a_rule_that_no_whole_points_can_meet_is_a_conflict():
    with pytest.raises(RuleConflict):
        riskscore(table(0)[0], "y", scale=1, include="a", bounds={"a": (0.2, 0.8)})

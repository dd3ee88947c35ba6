"""Rules across coefficients, against enumeration with SciPy's constrained fit."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog, minimize
from scipy.special import expit

import exactlogit
from exactlogit import CoefRule, InputError, RuleConflict, select

NAMES = list("abcde")
UNITS = np.array([1, 2, 0.5, 1, 3])
QUIET = {"threads": 1, "progress": False}

# Each as texts, and as rows and limits with rows @ coefficients <= limits.
ORDER = ["beta[b] >= beta[a]"], [[1, -1, 0, 0, 0]], [0]
SUM = ["2*beta[a] + beta[b] <= 1", "c >= d"], [[2, 1, 0, 0, 0], [0, 0, -1, 1, 0]], [1, 0]
EQUAL = ["beta[a] + beta[c] = 0.5"], [[1, 0, 1, 0, 0], [-1, 0, -1, 0, 0]], [0.5, -0.5]
CHAIN = ["0.1 <= beta[d] <= beta[e]"], [[0, 0, 0, -1, 0], [0, 0, 0, 1, -1]], [-0.1, 0]


def table(rows=120, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, 5)) + 0.5 * rng.standard_normal((rows, 1))
    y = x @ [1.5, 0.5, -1, 0.6, 0] + rng.logistic(size=rows) > 0
    return pd.DataFrame(x * UNITS + 1, columns=NAMES), y.astype(int)


def least(objective, rows, limits, box):
    """SLSQP's minimum and its place, from a feasible start. The intercept comes first."""
    rows, box = np.c_[np.zeros(len(rows)), rows], [(None, None), *box]
    start = linprog(np.zeros(len(box)), rows, limits, bounds=box)
    if not start.success:
        return np.inf, None
    rule = {"type": "ineq", "fun": lambda beta: limits - rows @ beta, "jac": lambda beta: -rows}
    options = {"ftol": 1e-12, "maxiter": 500}
    found = minimize(
        objective, start.x, method="SLSQP", bounds=box, constraints=rule, options=options
    )
    return found.fun, found.x


def enumerated(x, y, rule, k=5, weights=1.0, aic=False, ridge=0.0, bounds=None):
    """Every subset's objective, names and coefficients, the best first."""
    found = []
    for names in (list(s) for size in range(k + 1) for s in combinations(x.columns, size)):
        design, spread = np.c_[np.ones(len(y)), x[names]], x[names].to_numpy().std(axis=0)

        def loss(beta, design=design, spread=spread):
            losses = weights * np.logaddexp(0, (1 - 2 * y) * (design @ beta))
            return losses.sum() + ridge * np.square(beta[1:] * spread).sum()

        box = [(bounds or {}).get(name, (None, None)) for name in names]
        value, beta = least(loss, np.array(rule[1])[:, x.columns.isin(names)], rule[2], box)
        found.append((2 * (value + 1 + len(names)) if aic else value, names, beta))
    return sorted((each for each in found if each[0] < np.inf), key=lambda each: each[0])


def assert_meets(coef, rule, names=NAMES):
    values = [coef.get(name, 0.0) for name in names]
    assert (np.array(rule[1]) @ values <= np.array(rule[2]) + 1e-12).all()


def assert_best(result, best, rule):
    assert result.status == "optimal"
    assert result.objective == pytest.approx(best[0], abs=1e-5)
    assert result.bound <= best[0] + 1e-7
    assert_meets(result.coef, rule)


@pytest.mark.parametrize("rule", [ORDER, SUM, EQUAL, CHAIN])
def test_the_best_subsets_are_those_of_enumeration(rule):
    x, y = table()
    weights = np.random.default_rng(1).integers(1, 4, len(y))
    expected = enumerated(x, y, rule, weights=weights, aic=True)
    result = select(x, y, criterion="aic", weights=weights, coef_rule=rule[0], top=32, **QUIET)
    assert_best(result, expected[0], rule)
    assert result.ranking.complete
    assert [m.objective for m in result.top] == pytest.approx([e[0] for e in expected], abs=1e-5)


@pytest.mark.parametrize(
    "method",
    [
        {"backend": "native"},
        {"backend": "highs"},
        {"backend": "highs", "lookahead": 0},
        {"backend": "highs", "presolve": False},
        {"formulation": "outer", "presolve": False},
        {"formulation": "conic", "presolve": False},
        {"formulation": "dual-cuts", "presolve": False},
        {"formulation": "union-cuts", "presolve": False},
    ],
    ids=str,
)
def test_exact_formulations_prove_the_optimum_with_a_ridge_and_bounds(method):
    x, y = table(30)
    rule = tuple(a + b for a, b in zip(ORDER, CHAIN, strict=True))
    asked = {"k": 3, "ridge": 1.0, "bounds": {"c": (-0.4, -0.1)}}
    result = select(x, y, coef_rule=rule[0], **asked, **method, **QUIET)
    assert_best(result, enumerated(x, y, rule, **asked)[0], rule)


@pytest.mark.parametrize("formulation", ["sato", "venter"])
def test_a_surrogate_has_the_rules_as_rows_and_gives_a_valid_bound(formulation):
    x, y = table(30)
    result = select(x, y, k=2, coef_rule=SUM[0], formulation=formulation, lookahead=0, **QUIET)
    best = enumerated(x, y, SUM, k=2)[0]
    assert result.bound <= best[0] <= result.objective + 1e-7
    assert_meets(result.coef, SUM)
    own = [result.surrogate.coef.get(name, 0) for name in NAMES]
    assert (np.array(SUM[1]) @ own <= np.array(SUM[2]) + 1e-6).all()


@pytest.mark.parametrize("method", [{}, {"backend": "highs", "lookahead": 0}], ids=str)
def test_a_useless_variable_enters_to_meet_a_rule(method):
    x, y = table(40)
    result = select(x.assign(e=1.0), y, k=2, coef_rule="beta[e] >= beta[a]", **method, **QUIET)
    free = select(x, y, k=1, **QUIET)
    assert free.selected == ["a"]
    best = enumerated(x.assign(e=1.0), y, ((), [[1, 0, 0, 0, -1]], [0]), k=2)[0]
    assert (result.status, result.selected) == ("optimal", best[1]) == ("optimal", ["a", "e"])
    assert result.objective == pytest.approx(free.objective)


def test_the_units_of_the_columns_do_not_matter():
    x, y = table()
    units = np.array([1e6, 1e-6, 1, 1e3, 1e-4])
    rules = [
        CoefRule(dict(zip(NAMES, row * units, strict=True)), upper=limit)
        for row, limit in zip(SUM[1] + CHAIN[1], SUM[2] + CHAIN[2], strict=True)
    ]
    result = select(x * units, y, k=4, rules=rules, **QUIET)
    plain = select(x, y, k=4, coef_rule=SUM[0] + CHAIN[0], **QUIET)
    assert (result.status, result.selected) == ("optimal", plain.selected)
    assert result.objective == pytest.approx(plain.objective, abs=1e-7)


def test_an_equality_is_the_fit_of_the_summed_columns():
    import statsmodels.api as sm

    x, y = table()
    result = select(x[["a", "b", "c"]], y, k=3, coef_rule="beta[a] = beta[b]", **QUIET)
    summed = sm.Logit(y, np.c_[np.ones(len(y)), x.a + x.b, x.c]).fit(disp=0)
    assert list(result.coef.values()) == pytest.approx(summed.params[[1, 1, 2]], abs=1e-7)
    entries = result.inference.coefficients
    assert entries["a"].withheld == entries["b"].withheld == "at bound"
    assert entries["c"].std_error == pytest.approx(summed.bse[2], rel=1e-6)


@pytest.mark.parametrize("backend", ["native", "highs"])
def test_max_p_and_max_vif_judge_the_fit_under_the_rule(backend):
    x, y = table(60)
    asked = {"k": 3, "max_p": 0.2, "max_vif": 1.2, "coef_rule": ORDER[0], "backend": backend}

    def passes(names, beta):
        coef = dict(zip(names, beta[1:], strict=True))
        if coef.keys() & {"a", "b"} and coef.get("b", 0) - coef.get("a", 0) < 1e-6:
            return False
        design = np.c_[np.ones(len(y)), x[names]]
        risk = expit(design @ beta)
        errors = np.sqrt(np.linalg.inv(design.T * (risk * (1 - risk)) @ design).diagonal())
        vifs = np.linalg.inv(x[names].corr()).diagonal()
        return (abs(beta / errors)[1:] >= 1.28155).all() and (vifs <= 1.2).all()

    every = enumerated(x, y, ORDER, k=3)
    best = next(each for each in every if passes(*each[1:]))
    assert best is not every[0]
    assert_best(select(x, y, **asked, **QUIET), best, ORDER)


def test_firths_coefficients_meet_the_rule_under_separation():
    x = table(40)[0][["a", "b"]]
    y = (x.a + x.b > 2).to_numpy(int)
    result = select(x, y, k=2, coef_rule=["beta[a] >= beta[b] + 3"], **QUIET)
    assert (result.status, result.estimated_by) == ("optimal", "firth")
    design = np.c_[np.ones(len(y)), x]

    def penalised(beta):
        risk = expit(design @ beta)
        size = np.linalg.slogdet(design.T * (risk * (1 - risk)) @ design)[1]
        return np.logaddexp(0, (1 - 2 * y) * (design @ beta)).sum() - size / 2

    expected = least(penalised, [[-1, 1]], [-3], [(None, None)] * 2)[1]
    assert list(result.coef.values()) == pytest.approx(expected[1:], abs=1e-3)
    assert result.coef["a"] - result.coef["b"] == pytest.approx(3, abs=1e-12)


def test_a_rule_that_prevents_separation_leaves_the_likelihoods_fit():
    x = table(40)[0][["a", "b"]]
    y = (x.a > 1).to_numpy(int)
    result = select(x, y, k=2, coef_rule=ORDER[0], **QUIET)
    assert result.estimated_by == "likelihood"
    assert result.objective == pytest.approx(enumerated(x, y, ((), [[1, -1]], [0]))[0][0])


def test_a_path_and_the_estimator_follow_the_rule():
    x, y = table()
    every = enumerated(x, y, CHAIN, k=3)
    steps = exactlogit.path(x, y, k=3, coef_rule=CHAIN[0], **QUIET).steps
    assert [step.k for step in steps if step.result] == [2, 3]
    for step in (step for step in steps if step.result):
        assert_best(step.result, next(e for e in every if len(e[1]) <= step.k), CHAIN)
    model = exactlogit.BestSubsetLogit(k=3, coef_rule=CHAIN[0], threads=1).fit(x, y)
    assert_best(model.result_, every[0], CHAIN)


def test_levels_are_put_in_order_by_a_flag_or_a_config_key(loans, fit, tmp_path):
    text = "beta[region[east]] <= beta[region[north]] <= beta[region[west]]"
    loans.to_csv(file := tmp_path / "loans.csv", index=False)
    (config := tmp_path / "policy.toml").write_text(f'coef_rule = ["{text}"]')
    common = file, "--target", "y", "-k", 3, "--include", "region"
    flagged, configured = fit(*common, "--coef-rule", text), fit(*common, "--config", config)
    assert flagged["coef"] == configured["coef"] != fit(*common)["coef"]
    levels = [flagged["coef"].get(f"region[{name}]", 0) for name in ("east", "north", "west")]
    assert (np.diff(levels) >= -1e-12).all()


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"coef_rule": ["a >= b + 1", "b >= c", "c >= a", "d >= e"]}, ["[a] - beta[b]", "[c]"]),
        ({"coef_rule": ["a >= b", "b >= 1", "d <= e"], "exclude": "a"}, ["excluded", "least 1"]),
        ({"coef_rule": "a >= b >= c >= 1", "k": 2}, ["k=2", "beta[b] - beta[c] is at least 0"]),
        ({"coef_rule": "a + b >= 3", "bounds": (0, 1), "include": "e"}, ["between 0 and 1"]),
    ],
)
def test_a_conflict_names_the_rules_at_fault(options, named):
    with pytest.raises(RuleConflict) as conflict:
        select(*table(), **{"k": 5, **options}, **QUIET)
    assert all(words in str(conflict.value) for words in named)
    assert not any(bystander in str(conflict.value) for bystander in ("[e]", "'e'"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"coef_rule": "beta[incme] >= beta[age]"}, "income"),
        ({"coef_rule": "beta[region] >= beta[age]"}, "several coefficients"),
        ({"coef_rule": "beta[age] * beta[debt] >= 0"}, "Cannot read"),
        ({"coef_rule": "beta[age] > beta[debt]"}, "Cannot read"),
        ({"linear": "beta[age] >= beta[debt]"}, "coef_rule"),
    ],
)
def test_a_bad_rule_is_refused(loans, options, message):
    with pytest.raises(InputError, match=message):
        select(loans, "y", k=2, **options, **QUIET)


def test_a_risk_score_refuses_the_rule():
    x, y = table()
    with pytest.raises(InputError, match="Whole points"):
        exactlogit.riskscore(x > 1, y, k=2, rules=[CoefRule({"a": 1, "b": -1}, upper=0)], **QUIET)


def test_a_checkpoint_belongs_to_its_rule(tmp_path):
    asked = {"k": 2, "checkpoint": tmp_path / "search", **QUIET}
    select(*table(), coef_rule="beta[a] <= beta[b]", **asked)
    with pytest.raises(InputError, match="checkpoint"):
        select(*table(), coef_rule="beta[a] <= 2*beta[b]", **asked)


@pytest.mark.parametrize("ridge", [0.0, 2.0])
def test_the_search_prunes_by_a_rule_that_costs_much(ridge):
    """Without the rule, all 3,654 subsets with x0 and three more would beat the answer."""
    rng = np.random.default_rng(1)
    x = rng.standard_normal((400, 30))
    y = x[:, :4] @ [2, -1, 0.8, 0.8] + rng.logistic(size=400) > 0
    result = select(x, y, k=4, ridge=ridge, coef_rule="beta[x0] <= beta[x1]", **QUIET)
    assert result.status == "optimal"
    assert result.objective > select(x, y, k=1, ridge=ridge, **QUIET).objective
    assert result.run.nodes < 500


def test_folds_follow_the_rule():
    x, y = table()
    model = exactlogit.BestSubsetLogitCV(k=3, cv=2, coef_rule=SUM[0], threads=1).fit(x, y)
    assert_best(model.result_, enumerated(x, y, SUM, k=model.k_)[0], SUM)


def test_a_rule_with_a_direction_needs_to_know_the_event():
    x, y = table()
    labels = np.where(y, "left", "right")
    with pytest.raises(InputError, match="which label is the event"):
        select(x, labels, k=2, coef_rule="beta[a] >= beta[b]", **QUIET)


@pytest.mark.parametrize("seed", range(4))
def test_tied_coefficients_are_equal_to_the_last_digit(seed):
    x, y = table(seed=seed)
    asked = {"k": 5, "min_size": 5, "coef_rule": ["a <= b", "0 <= e <= c"]}
    result = select(x, y, **asked, **QUIET)
    for coef in (result.coef, result.firth.coef):
        assert coef["a"] == coef["b"]
        assert coef["c"] == coef["e"] == 0
    assert all(result.inference.coefficients[name].withheld == "at bound" for name in "abce")


def test_a_profile_interval_ends_where_the_rules_do():
    x, y = table(40)
    rules = ["beta[b] >= 0.25", "beta[a] >= 2*beta[b]"]
    entry = select(x, y, k=2, coef_rule=rules, **QUIET).firth.coefficients["a"]
    assert entry.interval[0] == pytest.approx(0.5, abs=1e-4)
    assert entry.own_p_value is None

"""The subset, the points and their ways out: predict, the saved model and SQL."""

import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from exactlogit import BestSubsetLogitCV, InputError, ScoringWarning, load_model, scorecard, select
from exactlogit.deploy.points import Points
from oracle import enumerate_subsets, least_loss
from shipping.test_sql import database  # noqa: F401


def card_of(table, **options):
    return scorecard(table, "default", **{"special": -1, "threads": 1, **options})


def by_hand(rows, applicant):
    """Each variable's points, read off the card's table by its labels alone."""

    def holds(label, value):
        if pd.isna(value):
            return label == "(missing)"
        if isinstance(value, str):
            return value in label.split(", ")
        match label.split():
            case ["code", code]:
                return value == float(code)
            case ["<", high]:
                return 0 <= value < float(high)
            case [low, "to", "<", high]:
                return float(low) <= value < float(high)
        return label.startswith(">=") and value >= float(label[2:])

    return {r["variable"]: r["points"] for r in rows if holds(r["bin"], applicant[r["variable"]])}


@pytest.mark.parametrize("criterion", ["aic", "bic"])
@pytest.mark.parametrize("backend", ["native", "highs"])
def test_the_subset_is_the_best_and_pays_for_its_bins(loans, criterion, backend):
    table = loans[["age", "income", "housing", "region", "default"]][:400]
    result = card_of(table, criterion=criterion, backend=backend, at_most_one=["age", "income"])
    data, price = result.problem.dataset, 2 if criterion == "aic" else np.log(400)

    def objective(subset):
        fitted = sum(len(np.setdiff1d(data.x[:, j], 0)) - 1 for j in subset)
        loss = least_loss(data.x[:, subset], data.y, bounds=[(-np.inf, 0)] * len(subset) or None)
        return 2 * loss + price * (1 + fitted)

    useful = np.flatnonzero(data.x.any(axis=0))
    subsets = [list(s) for n in range(4) for s in combinations(useful, n) if not {0, 1} <= set(s)]
    assert result.status == "optimal"
    assert result.objective == pytest.approx(min(map(objective, subsets)), abs=1e-4)
    assert getattr(result.inference, criterion) == pytest.approx(result.objective)


def test_a_coefficient_for_each_bin_agrees_with_enumeration(loans):
    table = loans[["age", "income", "debt", "region", "default"]]
    result = card_of(table, k=2, criterion="aic", binning="bins", drop="region")
    bins = result.problem.dataset.encoder.bins
    places = [np.where(table[b.name].isna(), -1, np.digitize(table[b.name], b.cuts)) for b in bins]
    dummies = [pd.get_dummies(place, drop_first=True).to_numpy(float) for place in places]
    groups = np.split(
        np.arange(sum(d.shape[1] for d in dummies)), np.cumsum([d.shape[1] for d in dummies])[:-1]
    )
    best = enumerate_subsets(np.hstack(dummies), table.default.to_numpy(), 2, "aic", groups=groups)
    assert result.objective == pytest.approx(best[0][0], abs=1e-4)


def test_no_weight_of_evidence_is_turned_around():
    random = np.random.default_rng(0)
    a = random.normal(size=3000)
    b = a + 0.5 * random.normal(size=3000)
    table = pd.DataFrame({"a": a, "b": b, "default": 3 * a - 1.5 * b > random.logistic(size=3000)})
    result = card_of(table, k=2)
    data = result.problem.dataset
    assert select(data.x, data.y, k=2).coef["x1"] > 0
    assert result.selected == ["a"]


@pytest.mark.parametrize("binning", ["woe", "bins"])
def test_points_and_reasons_are_those_on_the_card(loans, binning):
    result = card_of(loans, k=5, binning=binning, include="housing")
    (base, *rows), scores = result.card.table(), result.score(loans[:80])
    best = pd.DataFrame(rows).groupby("variable").points.max()
    for j, reasons in enumerate(scores.reasons(2)):
        points = pd.Series(by_hand(rows, loans.iloc[j]))
        lost = best - points
        assert scores.points[j] == base["points"] + points.sum()
        assert lost[reasons].tolist() == lost[lost > 0].nlargest(2).tolist()
    assert not scores.warnings


@pytest.mark.parametrize("binning", ["woe", "bins"])
@pytest.mark.parametrize("scale", [{}, {"base_score": 0, "base_odds": 1, "pdo": 5000}])
def test_the_scale_turns_odds_into_points(loans, binning, scale):
    scores = card_of(loans, k=5, binning=binning, include="housing", **scale).score(loans)
    score, odds, pdo = scale.values() or (600, 50, 20)
    exact = score + pdo * np.log2((1 / scores.probability - 1) / odds)
    assert np.abs(scores.points - exact).max() <= 0.5 * 6


def test_a_known_event_rate_moves_only_the_base_points(loans):
    plain, rare = card_of(loans, k=3).card, card_of(loans, k=3, event_rate=0.01).card
    shift = 20 * np.log2(99 / (1 / loans.default.mean() - 1))
    assert rare.base_points - plain.base_points == pytest.approx(shift, abs=1)
    assert rare.variables == plain.variables


def test_what_training_never_saw_is_neutral_and_told(loans):
    model = card_of(loans, k=2, include=["age", "housing"]).model
    rows = pd.DataFrame({"age": [np.nan], "housing": ["boat"]})
    with pytest.raises(InputError, match="'boat'"):
        model.score(rows)
    assert model.score(rows, unseen="reference").points == [model.card.base_points]
    blank = model.score(rows, unseen="blank")
    assert np.isnan(blank.points).all()
    assert blank.reasons() == [[]]
    with pytest.warns(ScoringWarning, match="1 in 'age'"):
        model.predict_proba(rows, unseen="reference")


@pytest.mark.parametrize(
    "options", [{}, {"binning": "bins"}, {"missing": "impute"}, {"missing": "drop"}, {"k": 0}]
)
def test_sql_gives_the_points_of_predict(database, loans, options, tmp_path):  # noqa: F811
    loans["housing"] = loans.housing.replace("rent", "l'rent")
    card_of(loans, **{"k": 5, "cuts": "age=30,45", **options}).save(tmp_path / "card.json")
    model, rows = load_model(tmp_path / "card.json"), loans.drop(columns="default")[:70].copy()
    rows.loc[10, "housing"], rows.loc[11, "age"], rows.loc[12, "age"] = "boat", 30, 45
    refused = rows.isna().any(axis=1).to_numpy() & (options.get("missing") == "drop")
    for unseen in ("blank", "reference"):
        scores = model.score(rows[~refused], unseen=unseen)
        points = database.score(model, rows, unseen=unseen)
        assert_array_equal(points[~refused], scores.points)
        assert np.isnan(points[refused]).all()
    chances = database.score(replace(model, points=None), rows, unseen="reference")
    assert_allclose(chances[~refused], scores.probability, rtol=1e-12)


def test_points_for_each_column_are_saved_and_scored(database, loans, tmp_path):  # noqa: F811
    model = select(loans, "default", k=2, binning="thresholds", columns="age,income").model
    points = Points(1, dict(zip(model.coef, [2, -3], strict=True)))
    replace(model, points=points).save(tmp_path / "score.json")
    model, expected = (
        load_model(tmp_path / "score.json"),
        1 + model.encoder.transform(loans) @ [2, -3],
    )
    assert_array_equal(model.score(loans).points, expected)
    assert_array_equal(database.score(model, loans[:30]), expected[:30])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda saved: saved["card"][1].update(points=999), "do not follow"),
        (lambda saved: saved["encoding"]["bins"][0]["cuts"].pop(), "bins of 'age' are damaged"),
        (lambda saved: saved["encoding"].pop("bins"), "nothing describes"),
        (lambda saved: saved["scale"].update(pdo=0), "scale.pdo"),
    ],
)
def test_a_damaged_card_is_refused(loans, tmp_path, damage, message):
    result, file = card_of(loans, k=1, include="age"), tmp_path / "card.json"
    result.save(file)
    assert load_model(file).card == result.card
    damage(saved := json.loads(file.read_text()))
    file.write_text(json.dumps(saved))
    with pytest.raises(InputError, match=message):
        load_model(file)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sign": "debt:+"}, "`trend`"),
        ({"sign": "income:-"}, "`trend`"),
        ({"formula": "default ~ age + age:debt"}, "'age:debt'"),
        ({"formula": "default ~ age + offset(debt)"}, "no place for an offset"),
        ({"binning": "thresholds"}, "'woe' or 'bins'"),
    ],
)
def test_what_a_card_cannot_mean_is_refused(loans, options, message):
    with pytest.raises(InputError, match=message):
        card_of(loans, **options)


def test_the_bad_outcome_has_to_be_known(loans):
    with pytest.raises(InputError, match="`event`"):
        card_of(loans.assign(default=loans.default.map({0: "good", 1: "bad"})))


def test_each_fold_learns_its_own_bins():
    """Bins that had seen the held-out rows would find a signal in this noise."""
    random = np.random.default_rng(0)
    x, y = random.normal(size=(600, 20)), random.random(600) < 0.5
    options = {"k": 5, "binning": "woe", "trend": "any", "threads": 1}
    assert select(x, y, **options).inference.metrics.auc > 0.68
    folds = BestSubsetLogitCV(cv=3, scoring="roc_auc", **options).fit(x, y).cv_results_
    assert max(folds["mean_test_score"]) < 0.56

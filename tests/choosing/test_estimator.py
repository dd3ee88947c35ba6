"""The estimators, as scikit-learn's tools use them."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, LeaveOneOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from awkward import plain
from exactlogit import BestSubsetLogit, BestSubsetLogitCV, InputError
from oracle import enumerate_subsets

# Held-out rows have gaps, and values beyond the training range.
pytestmark = pytest.mark.filterwarnings("ignore::exactlogit.ScoringWarning")


@pytest.mark.filterwarnings("ignore:No features were selected")
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast:RuntimeWarning:sklearn")
@parametrize_with_checks([BestSubsetLogit(threads=1), BestSubsetLogitCV(k=2, cv=2, threads=1)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_scikit_learns_check_of_column_names():
    check_dataframe_column_names_consistency("BestSubsetLogit", BestSubsetLogit(k=2, threads=1))


@pytest.fixture
def loans():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((150, 4)), columns=["age", "debt", "noise", "hum"])
    frame["region"] = rng.choice(["north", "south", "west"], 150)
    odds = 1.5 * frame.debt - frame.age + 3 * (frame.region == "west") - 1
    return frame, np.where(odds + rng.logistic(size=150) > 0, "late", "fine")


def test_a_weighted_fit_equals_enumeration_and_statsmodels():
    rng = np.random.default_rng(1)
    (x, y), weights = plain(rng), rng.integers(1, 4, 60)
    model = BestSubsetLogit(2, threads=1).fit(x, y, sample_weight=weights)
    best = enumerate_subsets(x, y, k=2, weights=weights)[0][1]
    assert tuple(model.get_support(indices=True)) == best
    family = sm.families.Binomial()
    fit = sm.GLM(y, sm.add_constant(x[:, best]), family, freq_weights=weights).fit(tol=1e-12)
    assert np.append(model.intercept_, model.coef_[0, best]) == pytest.approx(fit.params, abs=1e-6)
    assert model.predict_proba(x)[:, 1] == pytest.approx(fit.fittedvalues, abs=1e-6)


def test_a_frame_keeps_its_names_levels_and_labels_through_clone_and_pickle(loans):
    frame, y = loans
    template = BestSubsetLogit(k=3, exclude=["noise"], sign={"debt": "+"}, event="late", threads=1)
    model = clone(template).set_output(transform="pandas").fit(frame, y)
    copy = pickle.loads(pickle.dumps(model))
    assert copy.selected_ == list(copy.get_feature_names_out()) == ["age", "debt", "region"]
    assert copy.transform(frame).equals(frame[copy.selected_])
    assert copy.model_.event == "late"
    dummies = pd.get_dummies(frame[copy.selected_], drop_first=True, dtype=float)
    expected = sm.Logit(y == "late", sm.add_constant(dummies)).fit(disp=0).predict()
    assert copy.predict_proba(frame)[:, 1] == pytest.approx(expected, abs=1e-6)
    assert (copy.predict(frame) == np.where(expected > 0.5, "late", "fine")).all()


def test_a_pickle_holds_no_training_row(loans):
    frame, y = loans
    model = BestSubsetLogit(k=2, threads=1).fit(frame, y)
    pickled = pickle.dumps(model)
    assert not any(value.tobytes() in pickled for value in frame.debt.to_numpy())
    assert frame.debt[0].tobytes() in pickle.dumps(model.result_)
    with pytest.raises(AttributeError, match="training rows"):
        pickle.loads(pickled).result_.summary()


def test_an_unseen_level_is_refused_or_scored_as_the_reference(loans):
    frame, y = loans
    model = BestSubsetLogit(k=3, threads=1).fit(frame, y)
    new = frame.assign(region="zanzibar")
    with pytest.raises(InputError, match="zanzibar"):
        model.predict(new)
    expected = model.predict_proba(frame.assign(region="north"))
    assert model.set_params(unseen="reference").predict_proba(new) == pytest.approx(expected)


@pytest.mark.parametrize("form", [np.asarray, csr_array, pd.DataFrame])
def test_the_offset_counts_in_every_form_of_table(form):
    x, y = plain(np.random.default_rng(3), p=4)
    offset = "3" if form is pd.DataFrame else "x3"
    model = BestSubsetLogit(k=1, offset=offset, threads=1).fit(form(x), y)
    expected = model.intercept_ + x @ model.coef_[0] + x[:, 3]
    assert model.decision_function(form(x)) == pytest.approx(expected)


def test_it_serves_in_a_pipeline_and_a_grid_search(loans):
    frame, y = loans
    numbers = frame.drop(columns="region")
    steps = make_pipeline(StandardScaler(), BestSubsetLogit(threads=1), LogisticRegression())
    grid = {"bestsubsetlogit__k": [1, 2]}
    search = GridSearchCV(steps, grid, cv=3, scoring="neg_log_loss").fit(numbers, y)
    assert list(search.best_estimator_[:-1].get_feature_names_out()) == ["age", "debt"]


def test_an_unproven_fit_warns():
    x, y = plain(np.random.default_rng(2), p=12)
    with pytest.warns(ConvergenceWarning, match="node_limit"):
        BestSubsetLogit(k=3, node_limit=1, threads=1).fit(x, y)
    with pytest.warns(ConvergenceWarning) as caught:
        BestSubsetLogitCV(k=3, cv=2, node_limit=1, threads=1).fit(x, y)
    assert "some folds" in str(caught[0].message)


@pytest.mark.parametrize("scoring", ["neg_log_loss", "roc_auc"])
def test_cross_validation_equals_separate_fits_that_impute_in_each_fold(loans, scoring):
    frame, y = loans
    frame.loc[::4, "debt"] = np.nan
    options = {"missing": "impute", "threads": 1}
    model = BestSubsetLogitCV(k=4, cv=3, scoring=scoring, **options).fit(frame, y)
    expected = [
        cross_val_score(BestSubsetLogit(k, **options), frame, y, cv=3, scoring=scoring).mean()
        for k in range(5)
    ]
    assert model.cv_results_["mean_test_score"] == pytest.approx(expected, abs=1e-9)
    assert model.k_ == np.argmax(expected)
    assert model.selected_ == BestSubsetLogit(model.k_, **options).fit(frame, y).selected_


def test_a_level_that_a_fold_lacks_counts_as_the_reference(loans):
    frame, y = loans
    frame.loc[0, "region"], frame.loc[1, "age"] = "zanzibar", np.nan
    options = {"include": "region", "missing": "drop", "threads": 1}
    model = BestSubsetLogitCV(k=1, cv=KFold(2), **options).fit(frame, y)
    trained = BestSubsetLogit(1, **options).fit(frame[75:], y[75:])
    rows = frame[:75].replace("zanzibar", "north").dropna()
    expected = -log_loss(y[rows.index], trained.predict_proba(rows))
    assert model.cv_results_["split0_test_score"] == pytest.approx([expected])


def test_a_fold_may_lack_a_level_that_a_rule_names(loans):
    frame, y = loans
    frame.loc[0, "region"] = "zanzibar"
    options = {"k": 1, "cv": KFold(2), "event": "late", "threads": 1}
    signed = BestSubsetLogitCV(sign={"region[zanzibar]": "+"}, **options).fit(frame, y)
    free = BestSubsetLogitCV(**options).fit(frame, y)
    assert signed.cv_results_["split0_test_score"] == pytest.approx(
        free.cv_results_["split0_test_score"]
    )
    assert "k = 1, the largest size that it tried" in signed.result_.notes[-1]
    with pytest.raises(InputError, match=r"^Unknown variable 'region\[zanzibat"):
        BestSubsetLogitCV(sign={"region[zanzibat]": "+"}, **options).fit(frame, y)


def test_a_fold_takes_the_shared_sign_from_its_own_strongest_column():
    rng = np.random.default_rng(0)
    y = np.arange(80) % 2
    x = rng.standard_normal((80, 2)) - np.column_stack([y, np.where(np.arange(80) < 40, 3, -1) * y])
    x[:, 0] -= 2 * y
    same, minus = (
        BestSubsetLogitCV(k=2, cv=KFold(2), sign=sign, threads=1).fit(x, y).cv_results_
        for sign in ("same", "-")
    )
    assert same["mean_test_score"] == pytest.approx(minus["mean_test_score"])


def test_a_fold_may_hold_out_a_single_row():
    x, y = plain(np.random.default_rng(4), n=12, p=2)
    model = BestSubsetLogitCV(k=0, cv=LeaveOneOut(), threads=1).fit(x, y)
    others_alike = np.where(y, y.sum() - 1, (~y).sum() - 1) / 11
    assert model.cv_results_["mean_test_score"] == pytest.approx(
        [np.log(others_alike).mean()], abs=1e-4
    )


def test_the_one_standard_error_rule_with_groups():
    x, y = plain(np.random.default_rng(8), n=90)
    model = BestSubsetLogitCV(k=5, cv=GroupKFold(3), choose="one_se", threads=1)
    table = model.fit(x, y, groups=np.arange(90) % 9).cv_results_
    scores = np.array([table[f"split{i}_test_score"] for i in range(3)])
    best = scores[:, scores.mean(axis=0).argmax()]
    enough = best.mean() - best.std(ddof=1) / np.sqrt(3)
    assert model.k_ == np.flatnonzero(scores.mean(axis=0) >= enough)[0]


def test_bad_parameters_are_named(loans):
    with pytest.raises(TypeError, match="'kk'"):
        BestSubsetLogit(kk=2)
    with pytest.raises(InputError, match="'k'"):
        BestSubsetLogit(k=-1).fit(*loans)
    with pytest.raises(InputError, match="choose"):
        BestSubsetLogitCV(choose="worst").fit(*loans)
    with pytest.raises(InputError, match="scoring"):
        BestSubsetLogitCV(scoring=["roc_auc", "accuracy"]).fit(*loans)
    with pytest.raises(InputError, match="offset"):
        BestSubsetLogit(offset=np.zeros(150)).fit(*loans)


def test_a_failed_refit_leaves_no_model(loans):
    frame, y = loans
    model = BestSubsetLogit(k=1, threads=1).fit(frame, y)
    with pytest.raises(InputError, match="missing"):
        model.fit(frame.assign(age=np.nan), y == "fine")
    with pytest.raises(NotFittedError):
        model.predict(frame)


def test_a_sign_rule_needs_an_event_that_is_not_the_alphabets_choice(loans):
    frame, y = loans
    with pytest.raises(InputError, match="`event` to 'fine' or 'late'"):
        BestSubsetLogit(2, sign={"debt": "+"}).fit(frame, y)
    late = BestSubsetLogit(2, sign={"debt": "+"}, event="late", threads=1).fit(frame, y)
    fine = BestSubsetLogit(2, sign={"debt": "-"}, event="fine", threads=1).fit(frame, y)
    assert fine.result_.coef["debt"] < 0 < late.result_.coef["debt"]
    assert fine.model_.event == "fine"
    assert fine.coef_ == pytest.approx(late.coef_)
    assert fine.predict_proba(frame) == pytest.approx(late.predict_proba(frame))
    folded = [BestSubsetLogitCV(2, cv=2, event=e, threads=1).fit(frame, y) for e in set(y)]
    first, second = (model.cv_results_["mean_test_score"] for model in folded)
    assert first == pytest.approx(second)
    BestSubsetLogit(2, sign={"debt": "+"}, threads=1).fit(frame, np.where(y == "late", "yes", "no"))


@pytest.mark.parametrize("chosen", [{"columns": "hum,debt,age"}, {"drop": "noise"}])
def test_coef_follows_the_columns_of_x(loans, chosen):
    frame, y = loans[0][["noise", "age", "hum", "debt"]], loans[1]
    model = BestSubsetLogit(2, threads=1, **chosen).fit(frame, y)
    assert list(model.coef_names_) == list(frame)
    assert frame.values @ model.coef_[0] + model.intercept_ == pytest.approx(
        model.decision_function(frame)
    )
    selector = SelectFromModel(clone(model), threshold=1e-9).fit(frame, y)
    assert list(selector.get_feature_names_out()) == ["age", "debt"]


def test_transform_ignores_what_dropped_columns_hold(loans):
    frame, y = loans
    frame = frame.assign(noise=np.nan, opened=pd.Timestamp("2020-01-01"))
    model = BestSubsetLogit(2, drop="noise,opened,region", threads=1).fit(frame, y)
    assert (model.transform(frame) == frame[["age", "debt"]].to_numpy()).all()
    assert frame.noise.isna().all()
    x = frame[["noise", "age", "debt"]].to_numpy()
    assert (BestSubsetLogit(2, drop="x0", threads=1).fit_transform(x, y) == x[:, 1:]).all()


def test_an_unfinished_size_has_no_score():
    x, y = plain(np.random.default_rng(2), p=12)
    with pytest.warns(ConvergenceWarning):
        model = BestSubsetLogitCV(k=3, cv=2, node_limit=1, threads=1).fit(x, y)
    table = model.cv_results_
    assert list(np.isnan(table["mean_test_score"])) == list(~table["proven"])
    assert not table["proven"][2:].any()
    with pytest.warns(ConvergenceWarning):
        hurried = BestSubsetLogitCV(k=3, cv=2, time_limit=0, threads=1).fit(x, y)
    assert "No two sizes could be compared" in hurried.result_.notes[-1]

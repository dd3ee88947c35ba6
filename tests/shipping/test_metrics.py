import numpy as np
import pytest
from scipy.stats import ks_2samp
from sklearn import metrics

from exactlogit import InputError
from exactlogit.analysis.metrics import equal_groups, score


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    probability = rng.uniform(0.01, 0.99, 500).round(2)  # with many ties, some at 0.5
    return rng.random(500) < probability, probability, rng.integers(0, 4, 500)


@pytest.mark.parametrize("weighted", [False, True])
def test_metrics_match_scikit_learn(rows, weighted):
    y, p, weights = rows
    scored = score(y, p, weights if weighted else None)
    y, p = (np.repeat(values, weights if weighted else 1) for values in (y, p))
    assert vars(scored) == pytest.approx(
        {
            "auc": metrics.roc_auc_score(y, p),
            "gini": 2 * metrics.roc_auc_score(y, p) - 1,
            "ks": ks_2samp(p[y], p[~y]).statistic,
            "accuracy": metrics.accuracy_score(y, p > 0.5),
            "brier": metrics.brier_score_loss(y, p),
            "loglik": -metrics.log_loss(y, p, normalize=False),
        },
        rel=1e-12,
    )


def test_equal_groups_keep_ties_together():
    values = np.array([3, 3, 3, 1, 2, 3, 4, 4])
    assert equal_groups(values, np.ones(8)).tolist() == [2, 2, 2, 0, 1, 2, 3, 3]


def test_one_class_has_no_auc():
    scored = score([1, 1], [0.2, 0.9])
    assert np.isnan(scored.auc)
    assert scored.accuracy == 0.5


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (([1, 2], [0.1, 0.2]), "Labels"),
        (([1, 0], [0.1, np.nan]), "between 0 and 1"),
        (([1, 0], [0.1]), "shapes"),
        (([1, 0], [0.1, 0.2], [1, -1]), "Weights"),
    ],
)
def test_bad_input_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        score(*given)


def test_probabilities_that_differ_only_by_rounding_tie():
    probability = np.array([0.1 + 0.2, 0.3, 0.3, 0.9])
    assert score([1, 0, 0, 1], probability).auc == pytest.approx(0.75)
    assert equal_groups(probability, np.ones(4)).tolist() == [0, 0, 0, 1]

"""The last picks, the flip bound and the relaxed tree, forced on and held against enumeration."""

import numpy as np
import pytest

import awkward
from exactlogit import Options, select
from exactlogit.api.select import state_problem
from exactlogit.data.prepare import prepare
from exactlogit.numerics import Fitter, LocalSearch
from exactlogit.numerics.kernels import SNAP_CHARGE, StopRule, Workspace, minimise
from exactlogit_backends.native.proof.bounds.anchor import Anchor
from exactlogit_backends.native.proof.bounds.flips import bound_flips
from exactlogit_backends.native.proof.bounds.last_picks import needed_variables
from exactlogit_backends.native.proof.state import Snapshot
from exactlogit_backends.native.steering.tilt import Tilter
from exactlogit_backends.native.strategy import Strategy
from exactlogit_backends.native.tree.size import TreeSize
from oracle import enumerate_subsets, least_loss

FORCED = {"threads": 1, "backend_options": {"all_bounds": True, "heuristic": False}}
GOALS = {"last picks": {"k": 3}, "flips": {"criterion": "bic"}, "relaxed": {"k": 3, "ridge": 2.0}}
RUNNING = np.zeros(1, bool)


def subset_problem(x, y, **options):
    parsed = Options.parse(options)
    return state_problem(prepare(x, y, parsed), parsed).subsets


def weighted(seed, n=300, p=7):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, p)) + 0.4 * rng.standard_normal((n, 1))
    fit = {"weights": rng.integers(1, 4, n), "offset": 0.5 * rng.normal(size=n)}
    return x, x @ (0.6 * (-0.5) ** np.arange(p)) + rng.logistic(size=n) > 0, fit


def within(labels, scored):
    slots = set(labels[labels > 0])
    return [(v, s) for v, s in scored if slots <= set(labels[list(s)]) <= slots | {0}]


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("kind", awkward.KINDS)
def test_awkward_tables_match_enumeration(kind, goal):
    x, y = kind(np.random.default_rng(1))
    optimum = enumerate_subsets(x, y, **GOALS[goal])[0][0]
    result = select(x, y, firth=False, **GOALS[goal], **FORCED)
    assert (result.status, result.objective) == ("optimal", pytest.approx(optimum, abs=1e-4))


@pytest.mark.kernels
@pytest.mark.parametrize("goal", GOALS)
def test_the_best_few_match_enumeration_with_weights_offsets_signs_and_rules(goal):
    x, y, fit = weighted(0, n=120, p=6)

    def allowed(chosen):
        return (2 not in chosen or 5 in chosen) and not {0, 3} <= chosen

    bounds = [(-np.inf, np.inf)] * 4 + [(-np.inf, 0), (-np.inf, np.inf)]
    truth = enumerate_subsets(x, y, allowed=allowed, bounds=bounds, **GOALS[goal], **fit)
    rules = {"requires": {"x2": ["x5"]}, "at_most_one": [["x0", "x3"]], "sign": {"x4": "-"}}
    result = select(x, y, top=4, **GOALS[goal], **rules, **fit, **FORCED)
    assert [m.objective for m in result.top] == pytest.approx([v for v, _ in truth[:4]], abs=1e-4)


@pytest.mark.parametrize("goal", GOALS)
def test_a_category_is_one_variable(goal):
    x, y, fit = weighted(1, p=5)
    level = np.digitize(x[:, 1], [-0.5, 0.5])
    table = {f"x{j}": x[:, j] for j in (0, 2, 3, 4)} | {"c": np.array(list("abc"))[level]}
    columns = np.column_stack([x[:, [0, 2, 3, 4]], level == 1, level == 2])
    groups = [[0], [1], [2], [3], [4, 5]]
    truth = enumerate_subsets(columns, y, groups=groups, **GOALS[goal], **fit)
    result = select(table, y, top=3, reference={"c": "a"}, **GOALS[goal], **fit, **FORCED)
    assert [m.objective for m in result.top] == pytest.approx([v for v, _ in truth[:3]], abs=1e-4)


@pytest.mark.parametrize("goal", GOALS)
def test_a_checkpoint_resumes_with_other_bounds(goal, tmp_path):
    x, y, fit = weighted(2)
    options = {"top": 5, "checkpoint": tmp_path / "search.ckpt", **GOALS[goal], **fit}
    assert select(x, y, node_limit=8, **options, **FORCED).status == "node_limit"
    truth = [value for value, _ in enumerate_subsets(x, y, **GOALS[goal], **fit)[:5]]
    assert [m.objective for m in select(x, y, **options).top] == pytest.approx(truth, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_flip_bound_holds_at_any_node_for_each_variable_and_beats_the_union(seed):
    x, y, fit = weighted(seed)
    problem = subset_problem(x, y, criterion="bic", **fit)
    scored = enumerate_subsets(x, y, criterion="bic", **fit)
    scored = [((value - problem.constant) / 2, subset) for value, subset in scored]
    rng, gains = np.random.default_rng(seed), []
    for _ in range(10):
        labels = rng.permutation([0, 0, 0, 0, 1, rng.integers(-1, 3), rng.integers(-1, 2)])
        inside = within(labels, scored)
        union = Fitter(problem.design).fit(problem.columns_of(labels >= 0))
        tilter, cutoff = Tilter.at(problem, labels, union), inside[0][0] + rng.exponential()
        flips = tilter.flips
        bound, flipped = bound_flips(
            problem.design, flips, union.bound, tilter.anchor, cutoff, RUNNING
        )
        assert bound <= inside[0][0] + 1e-8
        for value, subset in inside:
            is_flipped = np.isin(flips.variables, subset) != flips.on
            assert (flipped[is_flipped & (labels[flips.variables] == 0)] <= value + 1e-8).all()
        plain = union.loss + labels.max() * problem.cost[0] / 2
        gains.append((bound - plain) / (inside[0][0] - plain))
    assert np.median(gains) > 0.7


@pytest.mark.kernels
@pytest.mark.parametrize("ridge", [0.0, 4.0])
@pytest.mark.parametrize("picks", [1, 2])
def test_every_good_subset_has_a_needed_variable(picks, ridge):
    x, y, fit = weighted(2, p=9)
    problem = subset_problem(x, y, k=3, ridge=ridge, **fit)
    labels = np.array([1] + [0] * 8, np.int32)
    inside = within(labels, enumerate_subsets(x, y, k=1 + picks, ridge=ridge, **fit))
    beta = Fitter(problem.design).fit(problem.columns_of(labels > 0)).beta
    for rank, (value, _) in enumerate(inside[:6]):
        needed = needed_variables(problem, labels, beta, picks, value + 1e-7, RUNNING)
        assert all(needed[list(subset)].any() for _, subset in inside[: rank + 1])
        assert needed.sum() <= rank + 3


@pytest.mark.kernels
def test_an_anchor_is_charged_for_the_snapped_columns_of_its_union():
    x, y, _ = weighted(0, p=4)
    x[:, 3] = (1 - x[:, :3].sum(axis=1)).round(9)
    design = subset_problem(x, y, k=2).for_search().design
    charges, beta = design.extent[SNAP_CHARGE], np.zeros(5)
    with_it, without = Anchor.at(design, beta, charges >= 0), Anchor.at(design, beta, charges == 0)
    assert charges.any()
    assert without.loss - with_it.loss == pytest.approx(charges.sum(), rel=1e-3)


def test_last_picks_dispose_of_the_pairs_of_a_wide_table():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((400, 600))
    x[:, 500] = x[:, 7] + 0.05 * (signal := rng.standard_normal(400))  # useless singly
    result = select(x, 0.8 * signal + rng.logistic(size=400) > 0, k=2, threads=1)
    assert (result.status, result.selected) == ("optimal", ["x7", "x500"])
    assert result.run.nodes < 500


def test_the_relaxed_tree_agrees_with_blocks_on_a_hundred_columns():
    x, y, fit = weighted(3, n=150, p=100)
    blocks = select(x, y, k=3, ridge=10.0, top=3, **fit)
    relaxed = select(x, y, k=3, ridge=10.0, top=3, **fit, **FORCED)
    assert [m.objective for m in relaxed.top] == pytest.approx([m.objective for m in blocks.top])


def test_the_estimate_of_a_tree_knows_of_the_flip_bound():
    x, y, _ = weighted(0, n=1500, p=30)
    problem = subset_problem(x, y, criterion="bic")
    cutoff = (select(x, y, criterion="bic").objective - problem.constant) / 2 + 1e-4
    cutoffs, sizes = np.array([cutoff, np.inf, np.inf]), []
    for with_flips in (False, True):
        root = Snapshot.at_root(problem, 1).open_nodes[0]
        tree = TreeSize(problem, Strategy(), root, cutoffs, RUNNING, with_flips)
        while not tree.is_ready:
            tree.sample(3)
        sizes.append(tree.nodes())
    assert sizes[1] < sizes[0] / 3


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(3))
def test_a_fit_on_a_borrowed_gram_matrix_has_a_true_bound(seed):
    x, y, fit = weighted(seed, n=600, p=18)
    rng = np.random.default_rng(seed)
    x[:, 15], x[:, 16] = y & (rng.random(600) < 0.03), rng.standard_t(1.5, 600)
    x[:, 17] = x[:, 0] - x[:, 8]
    design = subset_problem(x, y, k=3, **fit).design
    work, union = Workspace.of(design, 19, lends=True), Fitter(design).fit(np.ones(19, bool))
    borrowed = 0
    for dropped in [0, *rng.integers(1, 5, 8)]:
        kept = rng.permutation(18) >= dropped
        least, made = least_loss(x[:, kept], y, **fit), work.loans.made[0]
        values = np.array([union.beta, np.full(19, -np.inf), np.full(19, np.inf)])
        stop = StopRule(1e-8, least - 0.3, 0.22, True)
        _, bound = minimise(design, work, np.append(True, kept), values, stop)
        assert stop.cutoff < bound <= least + 1e-7
        borrowed += work.loans.made[0] == made
    assert borrowed


def test_shaking_finds_a_pair_that_no_single_move_does():
    rng = np.random.default_rng(0)
    x, signal = rng.standard_normal((60, 40)), rng.standard_normal(60)
    x[:, 9] = x[:, 4] + 0.01 * signal
    problem = subset_problem(x, 3 * signal + rng.logistic(size=60) > 0, k=2)
    search = LocalSearch(problem, Fitter(problem.design))
    stuck = min(search.from_scratch(), key=lambda found: found.objective)
    shaken = [found for _ in range(30) for found in search.shake(stuck, rng)]
    best = min(shaken, key=lambda found: found.objective)
    assert (
        np.flatnonzero(best.selected).tolist() == [4, 9] != np.flatnonzero(stuck.selected).tolist()
    )
    assert not any(problem.violation(found.selected) for found in shaken)

"""With a ridge, a bound that sees the size limit even where a node's union separates the rows.

For any u in [0, 1]^n that balances the classes, a subset's loss is at least the summed entropy of
u, less a gain for each of its variables: (column . u)^2 / (4 ridge) if it has no bounds. The best
subset for that sum is found greedily, so every u gives a bound. Good ones come from the perspective
relaxation, in which a variable selected to the degree z pays the ridge divided by z.
"""

from typing import NamedTuple

import numpy as np

from exactlogit.numerics import Fit, Fitter, SubsetProblem, loss
from exactlogit.numerics.kernels import BANNED, FREE, Labels
from exactlogit.plugin import Bools, Floats
from exactlogit_backends.native.proof.problem import ALWAYS_FITTED, most_variables

MOST_ROUNDS = 40
ENTERING = 10  # variables that may join the relaxation in one round
LEAST_DEGREE = 2e-3
LEAST_RIDGE = 1e-100  # dividing by a smaller one could overflow
ROUNDING = 1e-12  # of each term, so that every sum of them is still a bound
PRICES = np.geomspace(1e-6, 1e12, 200)  # for a unit of the size limit; the best one is searched for


class Relaxed(NamedTuple):
    """A bound on loss + costs over a node's subsets, and one for those that hold each variable."""

    bound: float
    with_variable: Floats


class Perspective:
    def __init__(self, problem: SubsetProblem, fitter: Fitter, halt: Bools) -> None:
        self._problem, self._fitter, self._halt = problem, fitter, halt
        self._cost = problem.cost / problem.multiplier
        self._most = most_variables(problem)
        self._owned = np.flatnonzero(problem.owner >= 0)
        self._box = np.minimum(problem.lower, 0), np.maximum(problem.upper, 0)
        self._ridge = problem.design.ridge[self._owned].min()
        columns, weight = problem.design.columns[1:], problem.design.weight
        self._norms = np.sqrt(np.einsum("ji,ji,i->j", columns, columns, weight))
        # Neighbouring nodes have similar relaxations, so each starts from the last one's.
        self._degree, self._beta = np.zeros(problem.n_variables), np.zeros(len(problem.owner))

    @staticmethod
    def applies_to(problem: SubsetProblem) -> bool:
        owned, ridge = problem.owner >= 0, problem.design.ridge
        intercept_only = not owned[0] and owned[1:].all() and len(owned) > 1
        labels = np.isin(problem.design.columns[0], (-1, 0, 1))  # a rule's wall has no label
        return bool(intercept_only and labels.all() and ridge[owned].min() > LEAST_RIDGE)

    def relax(self, labels: Labels, cutoff: float) -> Relaxed:
        """Improve the bound until it passes the cutoff, or has little left to gain."""
        degree = self._degree * (labels != BANNED)
        degree[labels > FREE] = np.maximum(degree[labels > FREE], LEAST_DEGREE)
        best = Relaxed(-np.inf, np.full(len(labels), -np.inf))
        is_wide = np.count_nonzero(labels != BANNED) > ALWAYS_FITTED
        for round_ in range(MOST_ROUNDS):
            fit = self._fit(degree)
            entropy, gain = self._dual(fit)
            found = self._greedy_bound(labels, entropy, gain)
            best = Relaxed(
                max(best.bound, found.bound), np.fmax(best.with_variable, found.with_variable)
            )
            relaxation = fit.loss + self._cost @ degree
            # A relaxation under the cutoff cannot prune. Its bans are worth more rounds only
            # where the union is too wide to fit.
            left_to_gain = relaxation - best.bound if is_wide else 0.0
            stalled = round_ and left_to_gain < 0.3 * (cutoff - relaxation)
            if best.bound > cutoff or stalled or self._halt[0]:
                break
            degree = self._degrees(labels, self._sizes(labels, fit, degree, gain))
        self._degree = degree
        return best

    def _fit(self, degree: Floats) -> Fit:
        problem = self._problem
        ridge = problem.design.ridge / np.append(np.maximum(degree, LEAST_DEGREE), 1)[problem.owner]
        self._fitter.design = problem.design._replace(ridge=ridge)
        fit = self._fitter.fit(
            problem.columns_of(degree > 0),
            lower=self._box[0],
            upper=self._box[1],
            start=self._beta,
            tolerance=1e-4,
        )
        self._beta = fit.beta
        return fit

    def _dual(self, fit: Fit) -> tuple[float, Floats]:
        """The entropy of a balanced u near the fit's, and each variable's gain net of its cost."""
        design, u = self._problem.design, loss.miss(fit.margin)
        events, labelled = design.columns[0] > 0, design.columns[0] != 0
        totals = np.bincount(events, design.weight * u * labelled, 2) + 1e-300
        u[labelled] *= (totals.min() / totals)[events[labelled].astype(int)]
        entropy = loss.entropy(u)
        pull, ridge = (design.columns @ (design.weight * u))[1:], design.ridge[1:]
        # A tiny ridge magnifies the rounding in a pull, so each is taken at its worse extreme.
        pull = pull + [[-ROUNDING], [ROUNDING]] * self._norms * np.sqrt(design.weight @ u**2)
        beta = np.clip(pull / (2 * ridge), self._box[0][1:], self._box[1][1:])
        gains = (beta * (pull - ridge * beta)).max(axis=0)
        gain = np.bincount(self._problem.owner[1:], gains, len(self._cost))
        shift = u * (design.offset + ROUNDING * np.abs(design.offset))
        value = design.weight @ (entropy * (1 - ROUNDING) - shift)
        return float(value), gain * (1 + ROUNDING) - self._cost * (1 - ROUNDING)

    def _greedy_bound(self, labels: Labels, entropy: float, gain: Floats) -> Relaxed:
        """Take the variable of most gain in each slot, and then the best of the rest."""
        order = np.flatnonzero(labels != BANNED)
        order = order[np.argsort(-gain[order], kind="stable")]
        slots, firsts = np.unique(labels[order], return_index=True)
        leaders = firsts[slots > FREE]
        picks = max(self._most - len(leaders), 0)
        extras = np.maximum(gain[np.delete(order, leaders)[:picks]], 0)
        # A free variable displaces the last pick. That one is left out of the sum, since adding it
        # back would cancel digits. Slots' members are left unjudged.
        before_last = entropy - gain[order[leaders]].sum() - extras[: picks - 1].sum()
        bound = before_last - extras[picks - 1 :].sum()
        with_free = np.maximum(before_last - gain, bound)
        return Relaxed(bound, np.where(labels == FREE, with_free, bound))

    def _sizes(self, labels: Labels, fit: Fit, degree: Floats, gain: Floats) -> Floats:
        """Each variable's coefficient norm, with an estimate for the best newcomers."""
        problem = self._problem
        sizes = np.sqrt(np.bincount(problem.owner[1:], fit.beta[1:] ** 2, len(degree)))
        pull = 2 * np.sqrt(self._ridge * np.maximum(gain + self._cost, 0))
        inside = degree > 0
        level = np.median(pull[inside & (degree < 1)]) if (inside & (degree < 1)).any() else 0.0
        outside = np.flatnonzero(~inside & (labels != BANNED) & (pull > level) & (gain > 0))
        entering = outside[np.argsort(-gain[outside])[:ENTERING]]
        sizes[entering] = (pull[entering] - level) / (
            problem.design.weight @ loss.curvature(fit.margin) + 1
        )
        return sizes

    def _degrees(self, labels: Labels, sizes: Floats) -> Floats:
        """The z that make these coefficients cheapest, within the slots and the size limit."""
        active = np.flatnonzero((sizes > 0) | (labels > FREE))
        slot, sizes = labels[active], sizes[active] + 1e-12
        least = np.where(slot > FREE, sizes / np.bincount(slot, sizes)[slot], 0)
        trial = sizes * np.sqrt(self._ridge / (self._cost[active] + PRICES[:, None]))
        trial = np.clip(trial, least, 1)
        used = trial.sum(axis=1)
        dear = min(int(np.searchsorted(-used, -self._most)), len(PRICES) - 1)
        cheap = max(dear - 1, 0)
        share = (
            (self._most - used[dear]) / (used[cheap] - used[dear])
            if used[cheap] > used[dear]
            else 0
        )
        chosen = trial[dear] + np.clip(share, 0, 1) * (trial[cheap] - trial[dear])
        degree = np.zeros(len(labels))
        degree[active] = np.where((chosen > LEAST_DEGREE) | (slot > FREE), chosen, 0)
        return degree

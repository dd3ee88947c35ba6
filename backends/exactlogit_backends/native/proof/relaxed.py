"""Applies the compiled perspective bound to the top node of a stack."""

from exactlogit.numerics.kernels import kernel
from exactlogit_backends.native.proof.bounds.worth import Worths, ban_unworthy, worth_bound
from exactlogit_backends.native.proof.prover import Prover
from exactlogit_backends.native.proof.stack import TOP


@kernel
def apply_worths(prover: Prover, worths: Worths, picks: int, loss: float, cutoff: float) -> float:
    """Raise the node's bound by `worth_bound`, and ban what cannot enter. Returns that bound."""
    stack, level = prover.stack, prover.stack.counts[TOP]
    bound = worth_bound(prover.design, prover.problem, prover.work, worths, picks, loss)
    stack.loss_bound[level] = max(stack.loss_bound[level], bound)
    if bound <= cutoff:
        ban_unworthy(prover.problem, stack.labels[level], worths, picks, cutoff - bound)
    return bound

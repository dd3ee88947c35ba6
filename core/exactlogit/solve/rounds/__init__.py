"""Solves in several runs of the pipeline what one cannot.

That is a curved criterion, a rule on the fit, or a list from a back end that keeps none. Each run
solves a relaxation on a range of sizes, so its bound holds: a line stands in for the criterion's
surcharge, and a MILP does not see the rules on the fit. A range that may still hold a wanted subset
is split until its line is exact, and then solved again without the answers so far.

    search   the loop, and the verdict on all its runs
    ranges   the ranges of sizes, and the relaxation on each
    found    the subsets that are known to meet every rule, and a first guess at them
"""

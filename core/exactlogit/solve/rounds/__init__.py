"""Solves, in several runs of the pipeline, a problem that no single model can state.

Each run solves a relaxation on a range of sizes: a line stands in for a criterion's surcharge, and
a MILP does not see the rules on the fit. So its bound holds. A range that may still hold a wanted
subset is solved again: split, until its line is exact, and without the answers so far.

    search   the loop, and the verdict on all its runs
    ranges   the ranges of sizes, and the relaxation on each
    found    the subsets that are known to meet every rule, and a first guess at them
"""

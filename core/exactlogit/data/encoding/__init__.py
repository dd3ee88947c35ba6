"""From a table to a model's columns, in these steps:

    plan     plan, formula, identifiers     the `specification` of the target and the terms
    clean    rows, refusals                 gaps and weights
    learn    sources, terms, polynomials    levels, fill values and `variables`; the `labels`
    encode   column_reader, redundancy      the values of the `expressions`, and notes on them

The `encoder` keeps what was learned, and repeats the last step on any other table.
"""

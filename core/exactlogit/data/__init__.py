"""From a table as its owner keeps it to the numbers that the search works on.

`prepare` runs these steps in order, and is the place to start reading:

    read     frames, files                  any input to a `table.Table`
    plan     plan, formula, identifiers     the `specification` of the target and the terms
    clean    cells, marks, rows             numbers (by `notation`) or levels; gaps and weights
    learn    sources, terms, polynomials    levels, fill values and `expressions`; the `labels`
    encode   column_reader, redundancy      the `dataset.Dataset`, and notes on its columns

The `Encoder` keeps what was learned, and repeats the last step for prediction and `held_out`.
"""

"""From a table as its owner keeps it to the numbers that the search works on.

`prepare` runs these steps in order, and is the place to start reading:

    read      frames, files (delimited, workbook, arrow, layout)   any input to a `table.Table`
    plan      design, formula                    the target and the terms, from the names alone
    clean     cells, notation, rows              numbers or levels; weights and missing values
    learn     sources, terms, labels             levels, fill values and `expressions`
    encode    encoder, redundancy                the `dataset.Dataset`, and notes on its columns

The `Encoder` keeps what was learned, and repeats the last step for prediction and `held_out`.
"""

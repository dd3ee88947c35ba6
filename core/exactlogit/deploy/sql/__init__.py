"""A model as one query that PostgreSQL, DuckDB and SQLite all run, and that no row can fail.

    cells        reads a cell of any type as a text
    numerals     and that text as a number
    inputs       applies the missing marks, fill values and levels
    arithmetic   computes expressions as NumPy does
    query        adds up the terms

A new kind of leaf is a case in `inputs.Inputs.leaf`, and a new operation is an entry in
`arithmetic.TEMPLATES`. A term that is built of the present ones needs nothing here.
"""

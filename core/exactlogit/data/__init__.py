"""From a table as its owner keeps it to the numbers that the search works on.

`prepare` is the place to start. It takes any input through `reading` and `encoding` to a
`dataset.Dataset`, and `held_out` does the same for other rows by what was learned there.
Both packages follow the user's `options`, and keep within the `limits`.
"""

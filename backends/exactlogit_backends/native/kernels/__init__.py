"""The compiled part of the search. `tree.explore` is its one entry."""

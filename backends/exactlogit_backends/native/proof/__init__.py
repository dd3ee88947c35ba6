"""All that the search's bound rests on. It imports nothing from the rest of the back end.

Only this package bans a variable, raises a node's bound or closes a node, and its functions are
right in whatever order they are called. The rest chooses the calls, their starting points and the
blocks to branch on, so a poor choice there costs time and never a subset.

Read `stack` (nodes and branching), `summary` (pruning) and `bounds`, and then `incumbents`, `pool`
and `state`, which account for every subset across the workers.
"""

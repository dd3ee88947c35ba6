"""All that the search's bound rests on. It imports nothing from the rest of the back end.

Only this package bans a variable, raises a node's bound or closes a node. The rest summarises the
top node, and chooses which bounds to try on it, where their fits start and which block to branch
on. A poor choice there costs time, and never a subset.

Read `stack` (nodes and branching), `summary` (pruning) and `bounds`, and then `incumbents`, `pool`
and `state`, which account for every subset across the workers.
"""

"""Lower bounds on the subsets of a node, a module each. Each is charged its own rounding."""

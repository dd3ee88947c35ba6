"""Rewrites a Model into the constructs that a back end takes. None is ever dropped."""

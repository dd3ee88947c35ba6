"""Estimates that choose what to fit and where to branch. Nothing here can prune a node."""

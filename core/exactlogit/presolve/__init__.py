"""Shrinks a problem from a good model and dual bounds, and keeps its true optimum."""

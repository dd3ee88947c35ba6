"""Piecewise-linear stand-ins for the logistic loss, and the ways to write them into a model."""

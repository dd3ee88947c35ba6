"""The provably best subset of features for a logistic regression."""

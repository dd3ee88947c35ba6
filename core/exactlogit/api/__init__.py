"""The calls that users make, their options, and the results that they return."""

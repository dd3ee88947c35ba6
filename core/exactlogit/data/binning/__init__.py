"""Cuts a column into bins that tell the classes apart, and makes variables of the bins."""

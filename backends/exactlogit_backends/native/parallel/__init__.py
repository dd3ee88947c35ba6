"""Shares the tree among workers: threads here, or tasks on a Dask cluster."""

"""Makes a fit depend only on which rows there are and how often, to the last bit."""

from dataclasses import replace

import numpy as np

from exactlogit.data.dataset import Dataset


def canonical(dataset: Dataset) -> Dataset:
    """Equal rows as one of their summed weight, in an order that only their values decide.

    Under separation many coefficients fit equally well, and rounding would pick among them.
    scikit-learn requires a weight of 2 and a repeated row to give the same predictions.
    """
    table = np.empty((len(dataset.y), dataset.x.shape[1] + 2))
    table[:, :-2], table[:, -2], table[:, -1] = dataset.x, dataset.y, dataset.offset
    as_bytes = table.view(f"V{table.strides[0]}").ravel()
    _, first, group = np.unique(as_bytes, return_index=True, return_inverse=True)
    return replace(
        dataset,
        x=dataset.x[first],
        y=dataset.y[first],
        weights=np.bincount(group, dataset.weights).astype(float),
        offset=dataset.offset[first],
    )

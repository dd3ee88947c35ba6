"""Real tables that need no download."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from exactlogit.errors import unknown_name

if TYPE_CHECKING:
    import pandas as pd


def _breast_cancer() -> pd.DataFrame:
    """Wisconsin diagnostic breast cancer: 569 tumours, 30 features, y = 1 for malignant."""
    from sklearn.datasets import load_breast_cancer

    features, benign = load_breast_cancer(return_X_y=True, as_frame=True)
    return features.rename(columns=lambda name: name.replace(" ", "_")).assign(y=1 - benign)


EXAMPLES: dict[str, Callable[[], pd.DataFrame]] = {"breast-cancer": _breast_cancer}


def load_example(name: str) -> pd.DataFrame:
    """An example table, with its target in the column "y"."""
    if name not in EXAMPLES:
        raise unknown_name("example", name, EXAMPLES)
    return EXAMPLES[name]()

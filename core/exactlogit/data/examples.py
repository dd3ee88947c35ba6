"""Real tables that need no download."""

from collections.abc import Callable
from importlib.metadata import distribution

import numpy as np

from exactlogit.errors import unknown_name

Columns = dict[str, np.ndarray]

NUCLEUS = (
    *("radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity"),
    *("concave_points", "symmetry", "fractal_dimension"),
)


def _breast_cancer() -> Columns:
    """Wisconsin diagnostic breast cancer: 569 tumours, 30 features, y = 1 for malignant.

    It is read from scikit-learn's file, since importing that library takes longer than the fit.
    """
    file = distribution("scikit-learn").locate_file("sklearn/datasets/data/breast_cancer.csv")
    *features, benign = np.loadtxt(str(file), delimiter=",", skiprows=1).T
    names = [form.format(name) for form in ("mean_{}", "{}_error", "worst_{}") for name in NUCLEUS]
    return dict(zip(names, features, strict=True)) | {"y": 1 - benign.astype(int)}


EXAMPLES: dict[str, Callable[[], Columns]] = {"breast-cancer": _breast_cancer}


def load_example(name: str) -> Columns:
    """An example table, with its target in the column "y"."""
    if name not in EXAMPLES:
        raise unknown_name("example", name, EXAMPLES)
    return EXAMPLES[name]()

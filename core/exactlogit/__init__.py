"""The provably best subset of features for a logistic regression.

The public names are listed in `__init__.pyi`. They load on first use, so that importing the package
costs nothing.
"""

import time

import lazy_loader

IMPORTED_AT = time.perf_counter()

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

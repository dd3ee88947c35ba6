"""The logistic loss, its fit and its bounds. Public: plugins may import the names in the stub.

Most of them load numba, so import them inside the method that needs them. The pieces of the fit
that a plugin's own kernels can call are in `exactlogit.numerics.kernels`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

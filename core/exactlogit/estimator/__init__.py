"""Best-subset selection as scikit-learn estimators."""

from exactlogit.estimator.classifier import BestSubsetLogit
from exactlogit.estimator.cross_validated import BestSubsetLogitCV

__all__ = ["BestSubsetLogit", "BestSubsetLogitCV"]

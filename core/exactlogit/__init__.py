"""The provably best subset of features for a logistic regression."""

import time
from importlib import import_module
from typing import TYPE_CHECKING, Any

IMPORTED_AT = time.perf_counter()

if TYPE_CHECKING:
    from exactlogit.api.evaluate import evaluate as evaluate
    from exactlogit.api.export import build_model as build_model
    from exactlogit.api.options import Options as Options
    from exactlogit.api.path import path as path
    from exactlogit.api.result import ModelWarning as ModelWarning
    from exactlogit.api.result import Result as Result
    from exactlogit.api.riskscore import RiskScore as RiskScore
    from exactlogit.api.riskscore import riskscore as riskscore
    from exactlogit.api.scorecard import Scorecard as Scorecard
    from exactlogit.api.scorecard import scorecard as scorecard
    from exactlogit.api.select import select as select
    from exactlogit.api.stability import stability as stability
    from exactlogit.api.validate import validate as validate
    from exactlogit.api.worth import worth as worth
    from exactlogit.deploy.model import ScoringModel as ScoringModel
    from exactlogit.deploy.model import load_model as load_model
    from exactlogit.deploy.scoring import Scores as Scores
    from exactlogit.deploy.scoring import ScoringWarning as ScoringWarning
    from exactlogit.errors import ExactLogitError as ExactLogitError
    from exactlogit.errors import InputError as InputError
    from exactlogit.errors import PluginError as PluginError
    from exactlogit.errors import RuleConflict as RuleConflict
    from exactlogit.estimator import BestSubsetLogit as BestSubsetLogit
    from exactlogit.estimator import BestSubsetLogitCV as BestSubsetLogitCV
    from exactlogit.problem.rules.base import Rule as Rule
    from exactlogit.problem.rules.coefficients import Bounds as Bounds
    from exactlogit.problem.rules.coefficients import SameSign as SameSign
    from exactlogit.problem.rules.coefficients import Sign as Sign
    from exactlogit.problem.rules.correlation import MaxCorrelation as MaxCorrelation
    from exactlogit.problem.rules.fitted import MaxP as MaxP
    from exactlogit.problem.rules.fitted import MaxVIF as MaxVIF
    from exactlogit.problem.rules.selection import AtLeast as AtLeast
    from exactlogit.problem.rules.selection import AtMost as AtMost
    from exactlogit.problem.rules.selection import AtMostOne as AtMostOne
    from exactlogit.problem.rules.selection import Budget as Budget
    from exactlogit.problem.rules.selection import Exclude as Exclude
    from exactlogit.problem.rules.selection import Include as Include
    from exactlogit.problem.rules.selection import Linear as Linear
    from exactlogit.problem.rules.selection import MinSize as MinSize
    from exactlogit.problem.rules.selection import Requires as Requires
    from exactlogit.problem.rules.selection import Together as Together

# Names load on first use, so that importing the package costs nothing.
_HOMES = {
    "select": "api.select",
    "build_model": "api.export",
    "path": "api.path",
    "stability": "api.stability",
    "scorecard": "api.scorecard",
    "Scorecard": "api.scorecard",
    "evaluate": "api.evaluate",
    "validate": "api.validate",
    "worth": "api.worth",
    "riskscore": "api.riskscore",
    "RiskScore": "api.riskscore",
    "BestSubsetLogit": "estimator",
    "BestSubsetLogitCV": "estimator",
    "ScoringModel": "deploy.model",
    "load_model": "deploy.model",
    "Scores": "deploy.scoring",
    "ScoringWarning": "deploy.scoring",
    "ExactLogitError": "errors",
    "InputError": "errors",
    "PluginError": "errors",
    "RuleConflict": "errors",
    "Options": "api.options",
    "Result": "api.result",
    "ModelWarning": "api.result",
    "Rule": "problem.rules.base",
    "Bounds": "problem.rules.coefficients",
    "SameSign": "problem.rules.coefficients",
    "Sign": "problem.rules.coefficients",
    "MaxCorrelation": "problem.rules.correlation",
    "MaxP": "problem.rules.fitted",
    "MaxVIF": "problem.rules.fitted",
    "AtLeast": "problem.rules.selection",
    "AtMost": "problem.rules.selection",
    "AtMostOne": "problem.rules.selection",
    "Budget": "problem.rules.selection",
    "Exclude": "problem.rules.selection",
    "Include": "problem.rules.selection",
    "Linear": "problem.rules.selection",
    "MinSize": "problem.rules.selection",
    "Requires": "problem.rules.selection",
    "Together": "problem.rules.selection",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'exactlogit' has no attribute {name!r}")
    return getattr(import_module(f"exactlogit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)

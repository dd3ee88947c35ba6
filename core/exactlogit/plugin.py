"""Everything that a plugin needs from the core. The fit itself is in `exactlogit.numerics`."""

from exactlogit.arrays import Bools, Floats, Ints, SparseRows
from exactlogit.backend import Backend, Capability, Progress, Settings, Solution, Termination
from exactlogit.errors import InputError, PluginError
from exactlogit.formulation import Formulated, Formulation, exact_model, selection_model
from exactlogit.hooks import hookimpl
from exactlogit.ir.builder import ModelBuilder
from exactlogit.ir.model import Block, Construct, Links, LogisticLoss, Model, OrderedSets
from exactlogit.problem import Problem

__all__ = [
    "Backend",
    "Block",
    "Bools",
    "Capability",
    "Construct",
    "Floats",
    "Formulated",
    "Formulation",
    "InputError",
    "Ints",
    "Links",
    "LogisticLoss",
    "Model",
    "ModelBuilder",
    "OrderedSets",
    "PluginError",
    "Problem",
    "Progress",
    "Settings",
    "Solution",
    "SparseRows",
    "Termination",
    "exact_model",
    "hookimpl",
    "selection_model",
]

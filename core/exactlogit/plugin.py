"""Everything that a plugin needs from the core. The fit itself is in `exactlogit.numerics`."""

from exactlogit.arrays import Bools, Floats, Ints, SparseRows
from exactlogit.backend import (
    ABSOLUTE_GAP,
    Backend,
    Capability,
    MilpBackend,
    Progress,
    Settings,
    Solution,
    Solver,
    Termination,
)
from exactlogit.errors import InputError, PluginError
from exactlogit.formulation import Formulated, Formulation, exact_model, selection_model
from exactlogit.hooks import hookimpl
from exactlogit.ir.builder import ModelBuilder
from exactlogit.ir.model import Block, Construct, Links, LogisticLoss, Model, OrderedSets
from exactlogit.lowering.links import links_to_sos1
from exactlogit.problem import Problem
from exactlogit.running import run_stoppably, stdout_to_stderr, typed_options

__all__ = [
    "ABSOLUTE_GAP",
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
    "MilpBackend",
    "Model",
    "ModelBuilder",
    "OrderedSets",
    "PluginError",
    "Problem",
    "Progress",
    "Settings",
    "Solution",
    "Solver",
    "SparseRows",
    "Termination",
    "exact_model",
    "hookimpl",
    "links_to_sos1",
    "run_stoppably",
    "selection_model",
    "stdout_to_stderr",
    "typed_options",
]

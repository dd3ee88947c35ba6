"""Everything that a plugin needs from the core. The fit itself is in `exactlogit.numerics`."""

from exactlogit.arrays import Bools, Floats, Ints, SparseRows
from exactlogit.data.dataset import Dataset
from exactlogit.errors import InputError, PluginError
from exactlogit.ir.builder import ModelBuilder
from exactlogit.ir.cones import ExponentialCones, RotatedCones, cones_to_cuts
from exactlogit.ir.constructs import SOS1, SOS2, Construct, Links, LogisticLoss
from exactlogit.ir.cuts import Cuts, LazyCuts
from exactlogit.ir.model import Model
from exactlogit.ir.names import column_names
from exactlogit.ir.rows import entries, one_sided_rows
from exactlogit.ir.separator import Separator
from exactlogit.plugins.backend import (
    ABSOLUTE_GAP,
    DUAL_TOLERANCE,
    Backend,
    Capability,
    MilpBackend,
    Progress,
    Settings,
    Solution,
    Solver,
    Termination,
)
from exactlogit.plugins.formulation import (
    Formulated,
    Formulation,
    exact_model,
    selection_model,
    selection_start,
    subset_model,
)
from exactlogit.plugins.hooks import API_VERSION, hookimpl, require_api
from exactlogit.plugins.lowering import Loop, Rewrite
from exactlogit.plugins.piecewise import curve
from exactlogit.plugins.piecewise.formulation import PiecewiseFormulation, split_commas
from exactlogit.plugins.piecewise.function import Piecewise, Windows, margins
from exactlogit.plugins.piecewise.size import require_room
from exactlogit.plugins.subsets import subset_problem
from exactlogit.problem.problem import Problem
from exactlogit.problem.rules.base import CoefficientBound, CoefficientRow, Row, Rule
from exactlogit.runtime.installing import install_command
from exactlogit.runtime.interrupts import interruptible, signals_held
from exactlogit.runtime.memory import require_memory
from exactlogit.runtime.outputs import require_writable, write_text
from exactlogit.runtime.solver_calls import (
    collector_paused,
    run_stoppably,
    stdout_to_stderr,
    typed_options,
)

__all__ = [
    "ABSOLUTE_GAP",
    "API_VERSION",
    "DUAL_TOLERANCE",
    "SOS1",
    "SOS2",
    "Backend",
    "Bools",
    "Capability",
    "CoefficientBound",
    "CoefficientRow",
    "Construct",
    "Cuts",
    "Dataset",
    "ExponentialCones",
    "Floats",
    "Formulated",
    "Formulation",
    "InputError",
    "Ints",
    "LazyCuts",
    "Links",
    "LogisticLoss",
    "Loop",
    "MilpBackend",
    "Model",
    "ModelBuilder",
    "Piecewise",
    "PiecewiseFormulation",
    "PluginError",
    "Problem",
    "Progress",
    "Rewrite",
    "RotatedCones",
    "Row",
    "Rule",
    "Separator",
    "Settings",
    "Solution",
    "Solver",
    "SparseRows",
    "Termination",
    "Windows",
    "collector_paused",
    "column_names",
    "cones_to_cuts",
    "curve",
    "entries",
    "exact_model",
    "hookimpl",
    "install_command",
    "interruptible",
    "margins",
    "one_sided_rows",
    "require_api",
    "require_memory",
    "require_room",
    "require_writable",
    "run_stoppably",
    "selection_model",
    "selection_start",
    "signals_held",
    "split_commas",
    "stdout_to_stderr",
    "subset_model",
    "subset_problem",
    "typed_options",
    "write_text",
]

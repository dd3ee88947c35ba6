"""The options that say how a problem is solved."""

import math
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from exactlogit.plugins.backend import Backend
from exactlogit.plugins.formulation import Formulation
from exactlogit.presolve.aids import Aids
from exactlogit.runtime.optionset import Flag, OptionSet

MOST_WITHIN_MARGIN = 1000  # under separation, countless subsets tie
SWITCHES = ("warm_start", "proven_big_m", "fixing", "merged_rows")


def _address_or_client(value: Any) -> Any:
    if value is None or (isinstance(value, str) and value) or hasattr(value, "scheduler_info"):
        return value
    raise ValueError("Give a Dask scheduler's address, 'local', or a distributed.Client")


class SolveOptions(OptionSet):
    formulation: Annotated[str | Formulation, Flag("NAME")] = Field(
        "exact", description="How the loss is written: exact, venter, sato, or a plugin's."
    )
    backend: Annotated[str | Backend | None, Flag("NAME")] = Field(
        None, description="native, highs, pulp, pyomo, mip, or a plugin's. The formulation picks."
    )
    solver: Annotated[str | None, Flag("NAME")] = Field(
        None, description="The solver, for a back end that reaches several."
    )
    time_limit: Annotated[float | None, Flag("SECONDS")] = Field(
        None, ge=0, description="Stop after this long, with the best model and its bound."
    )
    node_limit: Annotated[int | None, Flag("N")] = Field(
        None, ge=0, description="Stop after this many branch-and-bound nodes."
    )
    gap: Annotated[float, Flag("G")] = Field(
        0.0, ge=0, lt=1, description="Stop at this relative gap: 0.05 is 5%."
    )
    top: Annotated[int | None, Flag("N")] = Field(
        None, ge=1, description="List the N best subsets, with their Akaike weights."
    )
    margin: Annotated[float | None, Flag("D")] = Field(
        None, ge=0, description="List the subsets whose objective is within D of the best."
    )
    threads: Annotated[int | None, Flag("N")] = Field(
        None, ge=1, description="Threads to use. All cores by default."
    )
    checkpoint: Annotated[str | Path | None, Flag("FILE")] = Field(
        None, description="Save the search here as it runs, and resume it if the file exists."
    )
    scheduler: Annotated[Any, AfterValidator(_address_or_client), Flag("ADDRESS|local")] = Field(
        None, description="Run on the Dask cluster at this address, or start one on this machine."
    )
    seed: Annotated[int, Flag("N")] = Field(
        0, ge=0, lt=2**31, description="The seed for a solver's random choices."
    )
    presolve: bool = Field(
        True,
        description="Shrink the problem before a MILP back end sees it. The optimum stays. "
        "It is the default of the four switches that follow.",
    )
    warm_start: bool | None = Field(
        None, description="Start the solver from the model that local search finds."
    )
    proven_big_m: bool | None = Field(
        None, description="Prove ranges for the coefficients and the rows' margins."
    )
    fixing: bool | None = Field(
        None, description="Force in or remove the variables that probing decides, and add covers."
    )
    merged_rows: bool | None = Field(None, description="Join equal rows into one.")
    lookahead: Annotated[float, Flag("EFFORT")] = Field(
        1.0,
        ge=0,
        description="Work that presolve may spend on a search of its own: "
        "1 is up to about a minute, and 0 leaves all branching to the solver.",
    )
    formulation_options: Annotated[dict[str, Any], Flag(short="-F", name="formulation-option")] = (
        Field({}, description="An option of the formulation.")
    )
    backend_options: Annotated[dict[str, Any], Flag(short="-B", name="backend-option")] = Field(
        {}, description="An option of the back end."
    )
    solver_options: Annotated[dict[str, Any], Flag(name="solver-option")] = Field(
        {}, description="A raw option, passed to the solver as it is."
    )
    progress: bool = Field(True, description="Show progress on work longer than 2 seconds.")
    log: bool = Field(False, description="Show the solver's own output.")

    @property
    def seconds_allowed(self) -> float:
        return math.inf if self.time_limit is None else self.time_limit

    @property
    def aids(self) -> Aids:
        """A switch that is not set follows `presolve`, without which there is no lookahead."""
        given = {name: getattr(self, name) for name in SWITCHES}
        switches = {name: self.presolve if on is None else on for name, on in given.items()}
        return Aids(lookahead=self.lookahead if self.presolve else 0.0, **switches)

    @property
    def ranks(self) -> bool:
        """Whether a list of the best subsets is asked for."""
        return self.top is not None or self.margin is not None

    @property
    def most_listed(self) -> int:
        return self.top or (MOST_WITHIN_MARGIN if self.ranks else 1)

"""Runs the CBC program on a file, and reads what it proved from its log."""

import re
import shutil
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from subprocess import DEVNULL, STDOUT
from typing import Any

import numpy as np

from exactlogit.plugin import (
    Floats,
    InputError,
    Model,
    PluginError,
    Settings,
    Solution,
    Termination,
)
from exactlogit_backends.processes import Child
from exactlogit_backends.solvers import cbc
from exactlogit_backends.solvers.common import gave_up, most_nodes

START, ANSWER = "start.txt", "answer.txt"
ROUNDING = 5e-4  # it prints its bound to three decimals

_COMPLAINT = re.compile(
    r"No match for|Short match|.* was provided for|<<.*>> is not"
    r"|Option for .* given as|String of .* is illegal"
)
_TERMINATIONS = {
    "Optimal": Termination.SOLVED,
    "Infeasible": Termination.INFEASIBLE,
    "Integer infeasible": Termination.INFEASIBLE,
    "Unbounded": Termination.UNBOUNDED,
    "Stopped on time": Termination.TIME_LIMIT,
    "Stopped on ctrl-c": Termination.INTERRUPTED,
    "Stopped on iterations": Termination.NODE_LIMIT,
}


def version() -> str:
    return cbc.version(_program())


def run(file: Path, names: Sequence[str], model: Model, settings: Settings) -> Solution:
    """`file` is an MPS file in a temporary folder of its own."""
    folder, command = file.parent, [_program(), file.name, *_options(settings)]
    if model.start is not None and model.integer.any():
        integers = np.flatnonzero(model.integer).tolist()
        lines = [f"{j} {names[j]} {model.start[j]}\n" for j in integers]
        (folder / START).write_text("".join(["Start\n", *lines]))
        command += ["-mips", START]
    began = time.perf_counter()
    command += ["-solve", "-solution", ANSWER]
    streams = {"stdin": DEVNULL, "stderr": STDOUT, "errors": "replace"}
    # CBC heeds neither its clock nor Ctrl-C inside the first LP.
    with closing(Child(command, folder, cwd=folder, **streams)) as child:
        log, stop = child.supervise(
            lambda: _read_log(child.process.stdout, settings), settings.time_limit
        )
    if not (folder / ANSWER).exists() or "Total time" not in log:
        return Solution(stop) if stop else gave_up("CBC", f"{log.strip()[-200:]!r} and died")
    headline, *values = (folder / ANSWER).read_text().splitlines()
    termination = _termination(headline, stop, cbc.is_late(began, settings))
    if termination is Termination.FAILED:
        return gave_up("CBC", repr(headline))
    x = _point(values, names) if _holds_a_point(headline, log) else None
    objective = np.inf if x is None else float(headline.split()[-1])
    bound = _bound(log, termination, objective - cbc.cutoff_increment(settings))
    return Solution(termination, x, bound, int(_number("Enumerated nodes:", log) or 0))


def _program() -> str:
    import pulp

    program = shutil.which(pulp.PULP_CBC_CMD.pulp_cbc_path) or shutil.which("cbc")
    if program is None:
        raise PluginError(
            "PuLP has no CBC for this platform. Put `cbc` on the PATH, or use the solver 'highs'."
        )
    return program


def _read_log(output: Any, settings: Settings) -> str:
    lines = []
    for line in output:
        lines.append(line)
        if settings.log:
            print(line, end="", file=sys.stderr)
        if _COMPLAINT.match(line):
            raise InputError(f"CBC refused an option: {line.strip()}")
    return "".join(lines)


def _termination(headline: str, stop: Termination | None, late: bool) -> Termination:
    """When CBC is stopped in preprocessing, it claims infeasibility."""
    meanings = (meaning for words, meaning in _TERMINATIONS.items() if headline.startswith(words))
    claimed = next(meanings, Termination.FAILED)
    if stop is not None and claimed is not Termination.SOLVED:
        return stop
    return Termination.TIME_LIMIT if late and claimed is Termination.INFEASIBLE else claimed


def _holds_a_point(headline: str, log: str) -> bool:
    """A stopped run writes values whether or not they are feasible."""
    searched = headline.startswith("Stopped") and "Result - " in log
    return headline.startswith("Optimal") or (searched and "no integer" not in headline)


def _options(settings: Settings) -> list[str]:
    options = {
        **cbc.ALWAYS_SET,
        "seconds": min(settings.time_limit, 1e9),
        "maxNodes": most_nodes(settings),
        "ratioGap": settings.gap,
        "integerTolerance": settings.tolerance,
        "threads": 0 if settings.threads == 1 else min(settings.threads, 99),
        "randomCbcSeed": cbc.seed(settings),
        **settings.solver_options,
    }
    return [word for name, value in options.items() for word in (f"-{name}", str(value))]


def _bound(log: str, termination: Termination, cutoff: float) -> float:
    if termination is Termination.SOLVED:
        gaps = re.findall(r"Exiting as integer gap of (\S+)", log)
        if "within gap tolerance" not in log and not gaps:
            return cutoff
        if gaps:
            return cutoff - float(gaps[-1]) * (1 + 1e-6)
    printed = _number("Lower bound:", log)
    return -np.inf if printed is None else min(printed - ROUNDING, cutoff)


def _number(label: str, log: str) -> float | None:
    match = re.search(rf"^{label}\s+(\S+)", log, re.MULTILINE)
    return float(match[1]) if match else None


def _point(lines: list[str], names: Sequence[str]) -> Floats:
    fields = (line.removeprefix("**").split() for line in lines)
    values = {field[1]: float(field[2]) for field in fields if field}
    return np.array([values.get(name, 0.0) for name in names])

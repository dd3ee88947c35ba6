"""Loads libraries and kernels before the clock starts, and says so when it must compile."""

import sys
from contextlib import ExitStack, closing

from exactlogit.plugins.backend import Backend
from exactlogit.presolve.aids import Aids
from exactlogit.presolve.lookahead import search_backend
from exactlogit.runtime.aside import Aside
from exactlogit.runtime.cores import usable_cores
from exactlogit.runtime.interrupts import interruptible
from exactlogit.runtime.solver_calls import collector_paused

NOTICE = (
    "exactlogit is compiling its kernels for this machine, which takes 10 to 20 seconds. "
    "They are cached for later runs."
)

_ready: set[type[Backend]] = set()
_versions: dict[tuple[type[Backend], str, str | None], str | None] = {}


def start_up(backend: Backend, announce: bool, aids: Aids | None = None) -> None:
    if aids and aids.lookahead:
        start_up(search_backend(), announce)
    if type(backend) not in _ready:
        with collector_paused(), interruptible():
            _load(backend, announce)
        _ready.add(type(backend))


def version_of(backend: Backend, solver: str | None) -> str | None:
    """A solver is asked once, since that may mean starting a program."""
    if (key := (type(backend), repr(backend), solver)) not in _versions:
        _versions[key] = backend.version(solver)
    return _versions[key]


def _load(backend: Backend, announce: bool) -> None:
    from exactlogit.numerics import load_kernels, load_propagation
    from exactlogit.numerics.compiling import at_first_compile

    with ExitStack() as stack:

        def share_the_work() -> None:
            if announce:
                print(NOTICE, file=sys.stderr, flush=True)
            if usable_cores() > 1:  # the fit is compiled there, and the back end's kernels here
                stack.enter_context(closing(Aside(load_kernels)))

        with at_first_compile(share_the_work):
            backend.prepare()
            if not backend.subsets_only:  # presolve will run
                load_propagation()
            load_kernels()
    usable_cores()  # it imports joblib

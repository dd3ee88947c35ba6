"""Resumes a search from its checkpoint, and decides when to save it there."""

import os
import signal
import threading
import time
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from exactlogit.numerics import Candidate, Fitter, SubsetProblem
from exactlogit.plugin import InputError, Settings, require_writable
from exactlogit_backends.native.proof.pool import NodeTable
from exactlogit_backends.native.proof.state import Counts, Snapshot
from exactlogit_backends.native.checkpoint.format import (
    Aim,
    Contents,
    PackedNodes,
    SavedSearch,
    read_checkpoint,
    refusal,
    write_checkpoint,
)

INTERVAL_RANGE = (0.5, 30.0)  # seconds; in between, a tenth of the time so far
MOST_TIME_SAVING = 0.01

STARTED_AGAIN = (
    "The checkpoint's search had a wider gap or a shorter list, and pruned subsets that this one "
    "needs. A new search began from its best models. The file keeps both."
)


class CheckpointWriter:
    """A run writes only the search of its own aim, so another gap or `top` destroys no work."""

    def __init__(self, problem: SubsetProblem, settings: Settings) -> None:
        assert settings.checkpoint is not None
        path, data, question = settings.checkpoint
        self.notes: list[str] = []
        self._problem, self._path = problem, os.path.expanduser(path)
        self._aim = Aim(gap=settings.gap, top=settings.top, margin=_finite(settings.margin))
        # Labels number the variables as they are after groups have been merged.
        question += f"-{zlib.crc32(problem.owner.astype('<i8').tobytes()):08x}"
        empty = Contents(data=data, problem=question, searches=[])
        self._saved = read_checkpoint(self._path) or empty
        if self._saved.data != data:
            raise refusal(self._path, "was written for other data")
        if self._saved.problem != question:
            raise refusal(self._path, "was written for another k, criterion, ridge or set of rules")
        require_writable([self._path])
        self._began = self._next_save = time.perf_counter()
        self._failure: str | None = None

    @property
    def all_notes(self) -> list[str]:
        return [*self.notes, *filter(None, [self._failure])]

    def resume(self, root: Snapshot) -> Snapshot:
        """Of the saved searches that serve this aim: a finished one, its own, or the furthest."""
        searches = self._saved.searches
        usable = [search for search in searches if search.aim.serves(self._aim)]
        if not usable:
            self.notes += [STARTED_AGAIN] if searches else []
            subsets = [subset for search in searches for subset in search.incumbents]
            return replace(root, incumbents=self._refitted(subsets))
        saved = max(usable, key=lambda s: (not s.open_nodes.count, s.aim == self._aim, s.nodes))
        self.notes.append(f"Resumed from the checkpoint, after {saved.nodes:,} nodes.")
        return Snapshot(
            saved.open_nodes.table(self._problem.n_variables).nodes(),
            self._refitted(saved.incumbents),
            np.inf if saved.settled is None else saved.settled,
            np.inf if saved.passed_over is None else saved.passed_over,
            Counts(saved.nodes, saved.fits, saved.tie_nodes),
            self._refitted(saved.first),
        )

    def is_due(self) -> bool:
        return time.perf_counter() >= self._next_save

    def save(self, snapshot: Snapshot) -> None:
        """A failure, such as a full disk, must not end the search: the next attempt may work."""
        began = time.perf_counter()
        others = [search for search in self._saved.searches if search.aim != self._aim]
        searches = [*others, self._record(snapshot)]
        try:
            write_checkpoint(self._path, self._saved.model_copy(update={"searches": searches}))
            self._failure = None
        except InputError as error:
            self._failure = f"The checkpoint is not up to date. {error}"
            warnings.warn(self._failure, RuntimeWarning, stacklevel=1)
        now = time.perf_counter()
        interval = float(np.clip((now - self._began) / 10, *INTERVAL_RANGE))
        self._next_save = now + max(interval, min((now - began) / MOST_TIME_SAVING, 10 * interval))

    def _record(self, snapshot: Snapshot) -> SavedSearch:
        return SavedSearch(
            aim=self._aim,
            **snapshot.counts._asdict(),
            settled=_finite(snapshot.settled),
            passed_over=_finite(snapshot.passed_over),
            incumbents=_subsets(snapshot.incumbents),
            first=_subsets(snapshot.first),
            open_nodes=PackedNodes.of(NodeTable.of(snapshot.open_nodes)),
        )

    def _refitted(self, subsets: list[list[int]]) -> list[Candidate]:
        fitter, variables = Fitter(self._problem.design), np.arange(self._problem.n_variables)
        return [self._problem.evaluate(fitter, np.isin(variables, each)) for each in subsets]


@contextmanager
def sigterm_deferred() -> Iterator[None]:
    """Let SIGTERM stop the search as Ctrl-C does, and end the process once the search is saved."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    received = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if received:
            signal.raise_signal(signal.SIGTERM)


def _subsets(found: list[Candidate]) -> list[list[int]]:
    return [np.flatnonzero(each.selected).tolist() for each in found]


def _finite(bound: float) -> float | None:
    return None if bound == np.inf else bound

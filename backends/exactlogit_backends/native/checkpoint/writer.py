"""Resumes a search from its checkpoint, and decides when to save it there."""

import os
import time
import warnings
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from filelock import FileLock, Timeout

from exactlogit.numerics import Candidate, Fitter, SubsetProblem
from exactlogit.plugin import InputError, Settings, require_writable
from exactlogit_backends.native.checkpoint.format import (
    Aim,
    Contents,
    PackedNodes,
    SavedSearch,
    read_checkpoint,
    refusal,
    write_checkpoint,
)
from exactlogit_backends.native.proof.pool import NodeTable
from exactlogit_backends.native.proof.state import Counts, Snapshot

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
        self._saved = Contents(data=data, problem=question, searches=[])
        # The file itself is replaced at each save, so it cannot carry the lock.
        file = Path(self._path).resolve()
        self._lock = FileLock(file.parent / f".{file.name}.lock")
        self._began = self._next_save = time.perf_counter()
        self._failure: str | None = None

    def __enter__(self) -> Self:
        """Take the file for this run alone. The system releases it if the process dies."""
        self._read()  # so that no lock is left beside a file that is refused
        require_writable([self._path])
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise refusal(self._path, "is in use by another run") from None
        except OSError as error:
            raise refusal(self._path, f"cannot be locked ({error.strerror})") from None
        try:
            self._saved = self._read()
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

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

    def _read(self) -> Contents:
        saved = read_checkpoint(self._path) or self._saved
        if saved.data != self._saved.data:
            raise refusal(self._path, "was written for other data")
        if saved.problem != self._saved.problem:
            raise refusal(self._path, "was written for another k, criterion, ridge or set of rules")
        return saved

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


def _subsets(found: list[Candidate]) -> list[list[int]]:
    return [np.flatnonzero(each.selected).tolist() for each in found]


def _finite(bound: float) -> float | None:
    return None if bound == np.inf else bound

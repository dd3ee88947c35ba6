"""Runs a study: plan it, do the jobs that have no row yet, and write the table and the report."""

import sys
import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

from exactlogit.compare.comparison import Comparison, with_distances
from exactlogit.compare.figures import Figures
from exactlogit.compare.folder import Folder
from exactlogit.compare.isolation import run_isolated
from exactlogit.compare.options import StudyOptions
from exactlogit.compare.paper import write_for_paper
from exactlogit.compare.plan import Job, plan
from exactlogit.compare.report import write_report
from exactlogit.compare.row import FAILURES, Row
from exactlogit.compare.sources import located
from exactlogit.runtime.cores import usable_cores
from exactlogit.runtime.outputs import printable

TABLE_UPDATES = 50  # at most, while a study runs: each one writes every row again

Logged = tuple[Row, str]


def run(
    given: Mapping[str, Any], overrides: Mapping[str, Any], inputs: Sequence[object]
) -> Comparison:
    """`inputs` are the files that the study itself came from, which no output may replace."""
    study, jobs = plan(given, overrides)
    folder = Folder(study.out)
    tables = [source.get(key) for source in (dict(study), *study.data) for key in ("file", "test")]
    folder.open(inputs=[*inputs, *(located(table, study) for table in tables)])
    done = _saved(folder, jobs, study.retry)
    folder.keep_earlier_study(job.row.key for job in jobs)
    reused = len(done)

    def rows() -> list[Row]:
        return with_distances([done[job.row.key] for job in jobs if job.row.key in done])

    waiting = [job for job in jobs if job.row.key not in done]
    with suppress(KeyboardInterrupt), closing(_outcomes(waiting, study)) as outcomes:
        for row, log in outcomes:
            row = replace(row, log=folder.save_log(row.key, log))
            folder.save(row)
            done[row.key] = row
            if len(done) % (1 + len(jobs) // TABLE_UPDATES) == 0:
                folder.write_table(rows())
            if study.log:
                print(log, end="", file=sys.stderr)
            if study.progress:
                _announce(row, len(done), len(jobs))
    comparison = Comparison(rows(), folder.path, reused, len(jobs) - len(done), study.clock)
    folder.write_table(comparison.rows)
    figures = Figures.of(comparison) if find_spec("matplotlib") else None
    write_report(folder.report, study.title, comparison, figures)
    write_for_paper(folder.paper, comparison, figures, study.figures)
    return comparison


def _saved(folder: Folder, jobs: Sequence[Job], retry: bool) -> dict[str, Row]:
    rows = (folder.load(job.row.key) for job in jobs)
    return {row.key: row for row in rows if row and not (retry and row.status in FAILURES)}


def _outcomes(jobs: Sequence[Job], study: StudyOptions) -> Generator[Logged]:
    yield from ((job.row, "") for job in jobs if job.row.status == "unsupported")
    yield from _execute([job for job in jobs if job.row.status != "unsupported"], study)


def _execute(jobs: Sequence[Job], study: StudyOptions) -> Generator[Logged]:
    """The one place where jobs meet an executor. Each thread only watches its job's process."""
    run_job, stop, cores = _place(study)
    threads = max((job.row.threads for job in jobs), default=1)
    executor = ThreadPoolExecutor(study.workers or max(cores // threads, 1))
    try:
        futures = [executor.submit(run_job, job, stop) for job in jobs]
        yield from (future.result() for future in as_completed(futures))
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        stop.set()
        executor.shutdown()


def _place(study: StudyOptions) -> tuple[Callable[[Job, Any], Logged], Any, int]:
    """How to run a job, the event that stops it, and the cores: here or on a cluster."""
    if study.scheduler is None:
        return run_isolated, threading.Event(), usable_cores()
    from exactlogit.runtime.cluster import call_on_worker, connect, shared_event, thread_count

    client = connect(study.scheduler, study.workers)
    return partial(call_on_worker, client, run_isolated), shared_event(client), thread_count(client)


def _announce(row: Row, done: int, total: int) -> None:
    took = "" if row.seconds is None else f" in {row.seconds:.2f} s"
    line = f"{done} of {total} | {row.problem} | {row.method} | {row.status}{took}"
    print(printable(line), file=sys.stderr, flush=True)

"""A study holds out the rows that `split` and `group` name, as `fit` does."""

import numpy as np
import pandas as pd

from exactlogit.compare.plan import plan


def visits():
    """Ten patients with six visits each. `x` tells the patient, so that rows can be traced."""
    random, patient = np.random.default_rng(0), np.repeat(np.arange(10), 6)
    x, y = patient + random.uniform(0, 0.9, 60), np.arange(60) % 2
    return pd.DataFrame({"x": x, "patient": patient, "month": np.tile(np.arange(6), 10), "y": y})


def first_job(**given):
    return plan({"file": visits(), "target": "y", "k": 1, "formulation": "exact", **given}, {})[1][
        0
    ]


def test_a_group_stays_on_one_side_and_is_no_candidate():
    job = first_job(holdout=0.3, group="patient")
    train, test = (set(rows.x[:, 0] // 1) for rows in (job.problem.dataset, job.test))
    assert (len(train), len(test), train & test) == (7, 3, set())
    assert "patient" not in job.problem.dataset.names


def test_an_entry_holds_out_the_rows_of_its_condition():
    job, table = first_job(data=[{"split": "month>=4"}]), visits()
    assert list(job.test.x[:, 0]) == list(table.x[table.month >= 4])
    assert list(job.problem.dataset.x[:, 0]) == list(table.x[table.month < 4])

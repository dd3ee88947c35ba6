import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from exactlogit import InputError, PluginError, select
from exactlogit.plugin import Settings, Termination, exact_model
from exactlogit.plugins.backend import Checkpoint
from exactlogit_backends.native import Native
from exactlogit_backends.native.checkpoint.format import read_checkpoint
from oracle import enumerate_subsets

VERSION_1 = Path(__file__).with_name("version_1.checkpoint")
BLIND = {"backend_options": {"heuristic": False}}  # so that only the tree can find the optimum


def fit(table, **options):
    return select(*table, **{"threads": 1, "progress": False} | options)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "search.checkpoint"


@pytest.fixture(scope="module")
def truth(small):
    return [objective for objective, _ in enumerate_subsets(*small, k=4)]


def saved_nodes(file):
    contents = read_checkpoint(str(file))
    return contents.searches[-1].nodes if contents else 0


def test_a_search_in_many_pieces_proves_the_enumerated_list(small, truth, file):
    for piece in range(1000):
        result = fit(
            small, k=4, top=5, checkpoint=file, node_limit=9, threads=1 + piece % 3, **BLIND
        )
        assert result.bound <= truth[0] + 1e-6
        if result.ranking.complete:
            break
    assert piece > 3
    assert result.status == "optimal"
    assert [model.objective for model in result.top] == pytest.approx(truth[:5], abs=1e-5)


def test_a_finished_search_is_not_done_again(small, file):
    first, again = (fit(small, k=4, checkpoint=file) for _ in range(2))
    assert (again.status, again.coef) == ("optimal", first.coef)
    assert again.run.nodes == first.run.nodes
    assert fit(small, k=4, checkpoint=file, gap=0.1).status == "optimal"


def test_a_file_of_version_1_resumes(small, truth, file):
    shutil.copy(VERSION_1, file)
    (saved,) = read_checkpoint(str(file)).searches
    assert saved.open_nodes.count > 0
    result = fit(small, k=4, checkpoint=file)
    assert f"Resumed from the checkpoint, after {saved.nodes} nodes." in result.notes
    assert result.status == "optimal"
    assert result.objective == pytest.approx(truth[0], abs=1e-5)


@pytest.mark.parametrize("loose", [{"gap": 0.2}, {"top": 2}, {"top": 6, "margin": 0.01}])
def test_a_stricter_run_does_not_trust_what_a_looser_one_pruned(small, truth, file, loose):
    fit(small, k=4, checkpoint=file, **loose, **BLIND)
    result = fit(small, k=4, checkpoint=file, top=6, **BLIND)
    assert result.ranking.complete
    assert [model.objective for model in result.top] == pytest.approx(truth[:6], abs=1e-5)


def test_a_looser_run_builds_on_a_stricter_one_and_leaves_it_whole(small, truth, file):
    fit(small, k=4, checkpoint=file, node_limit=8, **BLIND)
    (strict,) = read_checkpoint(str(file)).searches
    loose = fit(small, k=4, checkpoint=file, gap=0.05, **BLIND)
    assert "Resumed from the checkpoint, after 8 nodes." in loose.notes
    assert loose.bound <= truth[0] + 1e-6
    assert strict in read_checkpoint(str(file)).searches
    assert fit(small, k=4, checkpoint=file).objective == pytest.approx(truth[0], abs=1e-5)


@pytest.mark.parametrize(
    "other",
    [{"k": 5}, {"criterion": "aic"}, {"ridge": 0.1}, {"exclude": ["x1"]}, {"sign": ["x1:+"]}],
)
def test_another_problem_is_refused(small, file, other):
    shutil.copy(VERSION_1, file)
    with pytest.raises(InputError, match="another k, criterion, ridge or set of rules"):
        fit(small, **{"k": 4, "checkpoint": file} | other)
    assert file.read_bytes() == VERSION_1.read_bytes()


def test_one_changed_cell_is_other_data(small, file):
    shutil.copy(VERSION_1, file)
    x = small[0].astype(float)
    x[-1, -1] += 1e-9
    with pytest.raises(InputError, match="other data"):
        fit((x, small[1]), k=4, checkpoint=file)
    assert file.read_bytes() == VERSION_1.read_bytes()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "is damaged"),
        (lambda text: text.replace('"nodes": ', '"nodes": 1'), "is damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "has version 2"),
        (lambda text: "", "another kind of file"),
        (lambda text: "x,y\n1,0\n", "another kind of file"),
    ],
)
def test_a_spoilt_file_is_refused(small, file, spoil, message):
    file.write_text(text := spoil(VERSION_1.read_text()))
    with pytest.raises(InputError, match=message):
        fit(small, k=4, checkpoint=file)
    assert file.read_text() == text


def test_what_cannot_be_saved_is_refused_before_the_search(endless, tmp_path, file):
    with pytest.raises(InputError, match="no folder"):
        fit(endless, k=25, checkpoint=tmp_path / "missing" / "file")
    with pytest.raises(InputError, match="not a regular file"):
        fit(endless, k=25, checkpoint=tmp_path)
    with pytest.raises(PluginError, match="has no checkpoint"):
        fit(endless, k=25, checkpoint=file, backend="highs")


def test_a_failed_save_does_not_cost_the_result(medium, tmp_path):
    folder = tmp_path / "vanishing"
    folder.mkdir()
    problem = fit(medium, k=3).problem
    checkpoint = Checkpoint(str(folder / "file"), "data", "problem")
    settings = Settings(checkpoint=checkpoint, report=lambda _: shutil.rmtree(folder, True))
    with pytest.warns(RuntimeWarning, match="not up to date"):
        solution = Native().solve(exact_model(problem), settings)
    assert solution.termination is Termination.SOLVED
    assert "not up to date" in solution.notes[0]


def test_a_file_in_use_is_refused_under_any_name(small, tmp_path, file):
    (link := tmp_path / "link").symlink_to(file)
    model = exact_model(fit(small, k=3).problem)

    def run(name, **settings):
        checkpoint = Checkpoint(str(name), "data", "problem")
        return Native().solve(model, Settings(checkpoint=checkpoint, **settings))

    for name in (file, link):
        with pytest.raises(InputError, match="in use by another run"):
            run(file, report=lambda _, name=name: run(name))
    assert run(link).termination is Termination.SOLVED


def start(table, folder, *command):
    """Start a process on the table, and wait until it has saved more than there was."""
    names = ",".join([*(f"x{j + 1}" for j in range(table[0].shape[1])), "y"])
    np.savetxt(folder / "t.csv", np.column_stack(table), "%d", ",", header=names, comments="")
    file = folder / "search.checkpoint"
    before = saved_nodes(file)
    process = subprocess.Popen([sys.executable, *command], cwd=folder, stdout=subprocess.PIPE)
    while process.poll() is None and saved_nodes(file) == before:
        time.sleep(0.02)
    return process


def command(k):
    flags = f"-k {k} --threads 2 --checkpoint search.checkpoint --json --no-progress"
    return f"-m exactlogit fit t.csv --target y --time-limit 300 {flags}".split()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
class TestSignals:
    def test_sigkill_leaves_a_file_that_resumes_to_the_optimum(self, medium, tmp_path, file):
        with start(medium, tmp_path, *command(9)) as process:
            process.kill()
        resumed, whole = fit(medium, k=9, checkpoint=file), fit(medium, k=9)
        assert any(note.startswith("Resumed") for note in resumed.notes)
        assert (resumed.status, resumed.coef) == ("optimal", whole.coef)

    @pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
    def test_the_command_saves_and_prints_its_best(self, endless, tmp_path, file, number):
        with start(endless, tmp_path, *command(25)) as process:
            before = saved_nodes(file)
            process.send_signal(number)
            result = json.loads(process.communicate()[0])
        assert (process.returncode, result["status"]) == (0, "interrupted")
        assert before <= saved_nodes(file) <= result["nodes"]

    def test_sigterm_still_ends_a_python_program(self, endless, tmp_path, file):
        call = "select('t.csv', 'y', k=25, checkpoint='search.checkpoint', time_limit=300)"
        with start(endless, tmp_path, "-c", f"from exactlogit import select; {call}") as process:
            before = file.stat().st_mtime_ns
            process.terminate()
        assert process.returncode == -signal.SIGTERM
        assert file.stat().st_mtime_ns > before

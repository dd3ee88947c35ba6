"""`exactlogit fit` as a user meets it."""

import json
import signal
import subprocess
import sys

import numba
import numpy as np
import pytest

import awkward
from exactlogit import InputError, select
from exactlogit.cli import main
from exactlogit_backends.native import Native
from oracle import enumerate_subsets


def write(path, x, y):
    header = ",".join([*(f"v{j}" for j in range(x.shape[1])), "y"])
    np.savetxt(path, np.column_stack([x, y]), delimiter=",", header=header, comments="")
    return str(path)


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["exactlogit", "fit", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_json_is_one_strict_object_with_the_documented_keys(run, tmp_path):
    x, y = awkward.plain(np.random.default_rng(0))
    code, out, _ = run(write(tmp_path / "t.csv", x, y), "--target", "y", "-k", 2, "--json")
    result = json.loads(out, parse_constant=pytest.fail)
    optimum, subset = enumerate_subsets(x, y, k=2)[0]
    assert (code, result["status"]) == (0, "optimal")
    assert result["selected"] == list(result["coef"]) == [f"v{j}" for j in subset]
    assert result["objective"] == -result["loglik"] == pytest.approx(optimum)
    assert result.keys() >= {
        *("intercept", "bound", "gap", "seconds", "startup_seconds", "workers"),
        *("formulation", "backend", "surrogate", "notes", "nodes", "fits"),
    }


def test_the_bundled_example_needs_no_file(run):
    code, out, _ = run("--example", "breast-cancer", "-k", 2)
    assert code == 0
    assert "optimal (proven best)" in out


def test_a_flag_overrides_the_config_file(run, tmp_path):
    table = write(tmp_path / "t.csv", *awkward.plain(np.random.default_rng(0)))
    config = tmp_path / "run.toml"
    config.write_text(
        'target = "y"\nk = 1\ntime-limit = 60\n[backend_options]\norder = "best-bound"'
    )
    assert len(json.loads(run(table, "--config", config, "--json")[1])["selected"]) == 1
    assert len(json.loads(run(table, "--config", config, "--json", "-k", 2)[1])["selected"]) == 2


@pytest.mark.parametrize(
    ("text", "words", "cause"),
    [
        ("a,y\n1,1\n2,1\n", [], "one"),
        ("a,y\n1,1\ninf,0\n3,0\n", [], "'a'"),
        ("a,y\n1,1\n2,0\n", ["-k", "-1"], "'k'"),
        ("a,y\n1,1\n2,0\n", ["-k", "1.5"], "'k'"),
        ("a,label\n1,1\n2,0\n", [], "'y'"),
        ("a,y\n1,1\n2,0\n", ["--backend", "nativ"], "Did you mean 'native'"),
        ("a,y\n1,1\n2,0\n", ["--criterion", "cp"], "'aic', 'aicc', 'bic'"),
        ("a,y\n1,1\n2,0\n", ["-B", "ordr=depth"], "Did you mean 'order'"),
        ("a,y\n1,1\n2,0\n", ["--config", "absent.toml"], "absent.toml"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(run, tmp_path, text, words, cause):
    (tmp_path / "t.csv").write_text(text)
    code, out, err = run(tmp_path / "t.csv", "--target", "y", *words)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_mismatched_lengths_are_named():
    with pytest.raises(InputError, match=r"5.*4|4.*5"):
        select(np.eye(5), [0, 1, 0, 1])


def test_a_compile_says_so(capsys):
    class Compiling(Native):
        def prepare(self):
            super().prepare()
            numba.njit(lambda: 1)()

    select(*awkward.plain(np.random.default_rng(0)), backend=Compiling())
    assert capsys.readouterr().err.count("compiling") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_a_long_search_shows_progress_and_ctrl_c_returns_its_best_model(tmp_path):
    rng = np.random.default_rng(0)
    table = write(tmp_path / "t.csv", rng.standard_normal((600, 120)), rng.random(600) < 0.5)
    command = [
        sys.executable,
        "-m",
        "exactlogit",
        "fit",
        table,
        "--target",
        "y",
        "-k",
        "25",
        "--json",
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A test runner in the background may have left the signal ignored.
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen([*command, "--time-limit", "60"], **pipes, **restore) as process:
        line = next(line for line in process.stderr if "gap" in line)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate()[0])
    assert all(word in line for word in (" s", "incumbent", "bound"))
    assert (process.returncode, result["status"], len(result["selected"])) == (0, "interrupted", 25)
    assert 0 < result["bound"] < result["objective"]

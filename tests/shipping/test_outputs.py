import os
import subprocess
import sys
from pathlib import Path

import pytest

from exactlogit import InputError, select
from exactlogit.runtime.outputs import require_writable, write_text

FIT = "loans.csv --target y -k 1 --config s.toml"

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and /dev/fd")


@pytest.fixture
def inputs(command, loans):
    loans.to_csv("loans.csv", index=False)
    select(loans, "y", k=1).save("m.json")
    Path("s.toml").write_text("header = 1\n")
    return {path: path.read_bytes() for path in Path().iterdir()}


@posix_only
@pytest.mark.parametrize(
    ("words", "sources"),
    [
        (f"fit {FIT} --save", "loans.csv s.toml"),
        (f"fit {FIT} --report", "loans.csv s.toml"),
        (f"fit {FIT} --checkpoint", "loans.csv s.toml"),
        (f"export {FIT} -o", "loans.csv s.toml"),
        ("predict m.json loans.csv --config s.toml -o", "m.json loans.csv s.toml"),
        ("sql m.json -o", "m.json"),
    ],
)
def test_no_output_overwrites_an_input(command, inputs, words, sources):
    for source in sources.split():
        soft, hard = Path(f"soft-{source}.lp"), Path(f"hard-{source}.lp")
        soft.symlink_to(source)
        hard.hardlink_to(source)
        spellings = [] if words.startswith("export") else [source, f"../{Path.cwd().name}/{source}"]
        for output in [soft, hard, *spellings]:
            with pytest.raises(InputError, match="uses that file"):
                command(*words.split(), output)
    assert {path: path.read_bytes() for path in inputs} == inputs


def test_a_model_does_not_overwrite_the_checkpoint(command, inputs):
    with pytest.raises(InputError, match="uses that file"):
        command("fit", *FIT.split(), "--checkpoint", "run", "--save", "./run")


def test_a_study_does_not_overwrite_its_table(command, inputs):
    Path("study/out/runs").mkdir(parents=True)
    Path("study/out/runs/FORMAT").write_text("1\n")
    Path("loans.csv").rename("study/out/results.csv")
    Path("study/s.toml").write_text('file = "out/results.csv"\ntarget = "y"\nk = 1\n')
    with pytest.raises(InputError, match="uses that file"):
        command("compare", "study/s.toml", "--out", "study/out")


@posix_only
def test_stdout_is_added_to_and_not_truncated(inputs):
    Path("log").write_text("earlier\n")
    with open("log", "a") as log:
        words = ["sql", "m.json", "-o", "/dev/stdout"]
        subprocess.run([sys.executable, "-m", "exactlogit", *words], stdout=log, check=True)
        log.write("later\n")
    earlier, first, *_, later = Path("log").read_text().splitlines()
    assert (earlier, first[:18], later) == ("earlier", "-- The probability", "later")


@posix_only
def test_an_open_file_keeps_its_place_and_is_no_way_into_an_input(tmp_path):
    with open(tmp_path / "log", "w", buffering=1) as log:
        stream = f"/dev/fd/{log.fileno()}"
        log.write("one\n")
        write_text(stream, "two\n")
        log.write("three\n")
        require_writable([stream, stream, os.devnull], [os.devnull])
        with pytest.raises(InputError, match="uses that file"):
            require_writable([stream], [tmp_path / "log"])
    assert (tmp_path / "log").read_text() == "one\ntwo\nthree\n"

"""What we rely on in numba's private parts, and a cache that costs a compile at the worst."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from exactlogit.numerics.kernels import jit, kernel
from exactlogit.testing.logistic_cases import QUESTIONS, enumerated

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")

SOURCE = """
from exactlogit.numerics.kernels import entry_kernel
@entry_kernel
def twice(x):
    return 2 * x
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Gives the kernel as a new process would find it."""
    (tmp_path / "doubling.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def fresh():
        sys.modules.pop("doubling", None)
        return __import__("doubling").twice

    return fresh


def is_read_from_the_cache(twice):
    assert twice(21) == 42
    return bool(twice.stats.cache_hits)


def wipe_machine_code(saved):
    start = saved.index(b"\x7fELF") + 64 if b"\x7fELF" in saved else len(saved) // 8
    return saved[:start] + bytes(256) + saved[start + 256 :]


@pytest.mark.parametrize(
    ("files", "damage"),
    [("*.nbi", lambda _: b""), ("*.nbc", lambda saved: saved[:99]), ("*.nbc", wipe_machine_code)],
)
def test_a_damaged_cache_costs_one_compile(load, files, damage):
    twice = load()
    assert not is_read_from_the_cache(twice)
    (file,) = Path(twice.stats.cache_path).glob(files)
    file.write_bytes(damage(file.read_bytes()))
    assert not is_read_from_the_cache(load())
    assert is_read_from_the_cache(load())


def test_a_cache_that_cannot_be_written_costs_a_compile(load):
    folder = Path((twice := load()).stats.cache_path)
    shutil.rmtree(folder)
    folder.write_text("a file is in the way")
    assert not is_read_from_the_cache(twice)


def test_a_kernel_is_compiled_once_for_all_constants():
    inner = kernel(lambda x: x + 1)
    assert numba.njit(lambda: inner(1) + inner(2))() == 5
    assert len(inner.signatures) == 1


def test_kernels_run_without_numbas_runtime():
    allocating = kernel(lambda n: np.empty(n).size)
    with pytest.raises(Exception, match="NRT required"):
        numba.njit(lambda: allocating(3))()


def test_the_bounds_check_reaches_an_inner_kernel(load, tmp_path, monkeypatch):
    inner = "from exactlogit.numerics.kernels import kernel\nsixth = kernel(lambda x: x[5])\n"
    (tmp_path / "doubling.py").write_text(inner + SOURCE.replace("2 * x", "2 * sixth(x)"))
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    with pytest.raises(IndexError):
        load()(np.zeros(9)[:3])


def test_an_edit_to_a_callee_in_another_folder_is_noticed(load, tmp_path):
    (tmp_path / "far").mkdir()
    calling = SOURCE.replace("@", "from far.away import factor\n@").replace("2 *", "factor() *")
    (tmp_path / "doubling.py").write_text(calling)
    for factor in (2, 30):
        callee = f"import numba\n@numba.njit\ndef factor(): return {factor}"
        (tmp_path / "far" / "away.py").write_text(callee)
        sys.modules.pop("far.away", None)
        jit._digest.cache_clear()
        assert load()(1) == factor


def test_the_kernels_also_run_as_plain_python():
    program = (
        "from exactlogit.testing.logistic_cases import QUESTIONS\n"
        "for question in QUESTIONS.values(): print(question.answer().objective)"
    )
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", program]
    printed = subprocess.check_output(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    best = [min(enumerated(question).values()) for question in QUESTIONS.values()]
    assert list(map(float, printed.split())) == pytest.approx(best, abs=1e-4)

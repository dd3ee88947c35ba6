"""Our shortcuts through numba's compiler give what numba gives, and processes share the work."""

import itertools
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pytest
from filelock import FileLock

from exactlogit.numerics import LateKernel
from exactlogit.numerics.kernels import bundle, kernel
from exactlogit.numerics.kernels.numba_internals import cache
from exactlogit.runtime.aside import Aside

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")

SOURCE = """
from exactlogit.numerics.kernels import entry_kernel, kernel
@entry_kernel
def half(x) -> float:
    return x / 2
@entry_kernel
def checked(x) -> None:
    if x < 0:
        raise ValueError("negative")
@kernel
def between(x):
    return half(x)
@entry_kernel
def outer(x):
    checked(x)
    return between(x) + 1
@entry_kernel
def mistaken(x) -> int:
    return x / 2
@entry_kernel
def misled(x):
    return mistaken(x)
def load():
    half(1.0)
"""


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Gives the kernels as a new process would find them."""
    (tmp_path / "sharing.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def load():
        sys.modules.pop("sharing", None)
        return __import__("sharing")

    return load


def test_entry_kernels_call_each_other_also_from_the_cache(fresh):
    assert fresh().outer(5) == 3.5
    kernels = fresh()
    assert kernels.outer(5) == 3.5
    assert all(each.stats.cache_hits for each in (kernels.outer, kernels.half, kernels.checked))
    with pytest.raises(ValueError, match="negative"):
        kernels.outer(-1)
    between = kernels.between
    assert numba.njit(lambda: between(3.0))() == 1.5


def test_a_wrong_annotation_is_refused(fresh):
    with pytest.raises(TypeError, match="mistaken returns float64"):
        fresh().misled(1)


def test_python_cannot_call_an_inner_kernel():
    with pytest.raises(TypeError, match="Only a kernel"):
        kernel(lambda x: x)(1)


def test_what_another_process_compiles_is_left_for_last(fresh, monkeypatch):
    monkeypatch.setattr(cache, "LONGEST_WAIT", 0.01)
    kernels = fresh()
    folder = Path(kernels.outer.stats.cache_path)
    with FileLock(folder / "checked.lock"):
        kernels.outer.fetch_unclaimed((numba.int64,))
        assert list(folder.glob("*half*.nbc"))
        assert not list(folder.glob("*checked*.nbc"))
        assert kernels.outer(5) == 3.5  # the other process took too long


def test_a_late_kernel_comes_from_another_process(fresh, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    kernels = fresh()
    late = LateKernel(kernels.load)
    assert not late.is_ready()
    while not late.is_ready():
        time.sleep(0.01)
    assert kernels.half.stats.cache_hits
    assert LateKernel(fresh().load).is_ready()


@bundle
class Inner(NamedTuple):
    flags: np.ndarray
    scale: float


@bundle
class Outer(NamedTuple):
    is_on: bool
    inner: Inner
    cube: np.ndarray
    strided: np.ndarray


def shuffle(outer, i, j, k):
    cube, inner = outer.cube, outer.inner
    cube[i, j, k] += inner.scale * inner.flags[k] + outer.strided[i, j]
    inner.flags[np.uint64(1)] = cube[k, j][i] > 12 and outer.is_on
    return cube[-1, np.uint64(2), np.int32(k)]


def test_bundles_and_entries_are_read_and_written_as_python_does():
    def made():
        cube, strided = np.arange(24.0).reshape(2, 3, 4), np.arange(24).reshape(4, 6)[::2, ::2]
        return Outer(True, Inner(np.array([True, False, True]), 0.5), cube, strided)

    inner, ours, theirs = kernel(shuffle), made(), made()
    compiled = numba.njit(lambda outer, i, j, k: inner(outer, i, j, k))
    for index in itertools.product(range(-2, 2), range(-3, 3), range(-2, 2)):
        assert compiled(ours, *index) == shuffle(theirs, *index)
        assert np.array_equal(ours.cube, theirs.cube)
        assert np.array_equal(ours.inner.flags, theirs.inner.flags)


def test_a_process_aside_ends_when_it_is_closed():
    with closing(Aside(time.time)) as aside:
        assert aside.is_running
    assert not aside.is_running

import numpy as np
import psutil
import pytest

from exactlogit.errors import TooLarge
from exactlogit.runtime import memory


def test_what_cannot_fit_is_refused_in_words():
    memory.require_memory(2 * memory.ALWAYS_FITS, "A small table")
    with pytest.raises(TooLarge, match=r"The table would need about 1,048,576.0 GB .* Drop some\."):
        memory.require_memory(2**50, "The table", "Drop some.")


@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/unseen", "memory/memory.limit_in_bytes")],
)
def test_a_container_limit_counts(line, file, tmp_path, monkeypatch):
    (tmp_path / "own").write_text(f"1:cpu:/\n{line}\n")
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text(f"{psutil.Process().memory_info().rss + 10**8}\n")
    monkeypatch.setattr(memory, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "ALL_GROUPS", tmp_path)
    assert memory.free_memory() == pytest.approx(10**8, rel=0.2)


def test_a_failed_allocation_is_explained():
    with pytest.raises(TooLarge, match="memory ran out"), memory.memory_errors_explained():
        np.empty(2**58)

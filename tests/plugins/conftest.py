import sys

import pytest

from exactlogit.plugins.registry import registry


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a module as a package with a real entry point."""

    def install(source, name="guest"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.py").write_text(source)
        info = tmp_path / name / f"{name}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[exactlogit]\n{name} = {name}\n")
        monkeypatch.syspath_prepend(tmp_path / name)
        registry.cache_clear()

    yield install
    for folder in tmp_path.iterdir():
        sys.modules.pop(folder.name, None)
    registry.cache_clear()

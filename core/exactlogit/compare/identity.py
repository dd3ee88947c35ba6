"""Everything that a run's outcome depends on, so that a rerun can tell what has changed."""

import hashlib
import inspect
import json
import platform
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from pathlib import Path

import numpy as np

from exactlogit.data.dataset import Dataset
from exactlogit.optionset import OptionSet

ALWAYS_USED = ("exactlogit", "numpy", "numba")
DIGEST_LENGTH = 20

_distributions = cache(packages_distributions)


def digest(*parts: object) -> str:
    text = json.dumps(parts, sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_LENGTH]


def content_of(dataset: Dataset | None) -> str | None:
    """A digest of the numbers themselves: a table may move, and must not change unnoticed."""
    if dataset is None:
        return None
    hashed = hashlib.sha256(repr(dataset.variables).encode())
    for array in (dataset.x, dataset.y, dataset.weights, dataset.offset):
        hashed.update(np.ascontiguousarray(array).data)
    return hashed.hexdigest()


def plugin_state(plugin: OptionSet) -> tuple[str, str | None]:
    """A plugin's options, and the source of its module, which its author edits between runs."""
    source = None
    # A script or a notebook changes for other reasons too, so there only the class counts.
    with suppress(TypeError, OSError):
        kind = type(plugin)
        in_script = kind.__module__ == "__main__"
        source = inspect.getsource(kind) if in_script else _text_of(inspect.getfile(kind))
    return repr(plugin), source


def versions_of(modules: Iterable[str]) -> dict[str, str]:
    """The versions of Python and of the packages that provide these modules."""
    versions = {"python": platform.python_version()}
    for module in (*ALWAYS_USED, *modules):
        top = module.partition(".")[0]
        for package in _distributions().get(top, [top]):
            if found := _version(package):
                versions[package] = found
    return versions


@cache
def _version(package: str) -> str | None:
    with suppress(PackageNotFoundError):
        return version(package)
    return None


def _text_of(path: str) -> str:
    return Path(path).read_text(encoding="utf-8", errors="replace")

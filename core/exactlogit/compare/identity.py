"""Everything that a run's outcome depends on, so that a rerun can tell what has changed."""

import hashlib
import json
import platform
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from pathlib import Path

from joblib.externals.loky.backend import reduction

from exactlogit.data.dataset import Dataset
from exactlogit.runtime.optionset import OptionSet
from exactlogit.solve.fingerprint import data_fingerprint

ALWAYS_USED = ("exactlogit", "numpy", "numba")
DIGEST_LENGTH = 20

_distributions = cache(packages_distributions)


def digest(*parts: object) -> str:
    text = json.dumps(parts, sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_LENGTH]


def content_of(dataset: Dataset | None) -> tuple[str, str] | None:
    """The numbers themselves: a table may move, and must not change unnoticed."""
    return None if dataset is None else (repr(dataset.variables), data_fingerprint(dataset))


def plugin_state(plugin: OptionSet) -> tuple[str, object]:
    """A plugin's options, and the code that its author edits between runs."""
    home = sys.modules.get(type(plugin).__module__.partition(".")[0])
    folders = map(Path, getattr(home, "__path__", ()))
    files = sorted(file for folder in folders for file in folder.rglob("*.py"))
    files = files or [Path(getattr(home, "__file__", None) or "")]
    if not files[0].is_file():  # in a notebook, where a class pickles with all the code it uses
        return repr(plugin), digest(bytes(reduction.dumps(type(plugin))))
    return repr(plugin), digest(*(file.read_bytes() for file in files))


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

"""What a validator needs to repeat a run: its data, options and versions."""

from __future__ import annotations

import platform
import re
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import TYPE_CHECKING, Any

import numpy as np

from exactlogit.data.reading.notation import is_number
from exactlogit.errors import ExactLogitError
from exactlogit.plugins.registry import registry
from exactlogit.solve.fingerprint import data_fingerprint

if TYPE_CHECKING:
    from exactlogit.analysis.shippable import Shippable

_SECRET = re.compile("secret|pass|token|key|licen[cs]e|access", re.IGNORECASE)
_SWITCHES = ("on", "off", "true", "false")


def data_facts(result: Shippable) -> dict[str, str]:
    data = result.problem.dataset
    facts = {"rows": f"{len(data.y):,}, of which {data.y.sum():,} are events"}
    facts["fingerprint"] = data_fingerprint(data)
    if test := result.test:
        facts["held-out rows"] = f"{len(test.data.y):,}, {test.source}"
        facts["their fingerprint"] = data_fingerprint(test.data)
    if not np.allclose(data.counts, 1):
        facts["weights"] = f"frequencies that sum to {data.observations:,.10g}"
    if data.sampling is not None:
        ratio = data.sampling.max() / data.sampling.min()
        facts["sampling weights"] = f"the largest is {ratio:.4g} times the smallest"
    if data.event_rate is not None:
        facts["event rate"] = f"{data.event_rate:g} in the population"
    if (offset := data.offset - data.rate_offset).any():
        facts["offset"] = f"from {offset.min():.6g} to {offset.max():.6g}"
    facts["not selected"] = ", ".join(n for n in data.names if n not in result.selected)
    if data.encoder is not None:
        encoder = result.model.encoder
        fills: list[tuple[str, object]] = [(s.name, s.fill) for s in encoder.numbers]
        fills += [(s.name, s.fill) for s in encoder.categories]
        own_bin = {bins.name for bins in encoder.bins if bins.takes_gaps}
        fills = [(name, fill) for name, fill in fills if name not in own_bin]
        facts["if missing"] = ", ".join(f"{name} = {v}" for name, v in fills if v is not None)
    return {name: text for name, text in facts.items() if text}


def option_facts(result: Shippable, stated: Mapping[str, Any]) -> dict[str, str]:
    """What the result itself records, and what else the caller says was set."""
    known = {
        **{name: getattr(result.problem, name) for name in ("k", "criterion", "ridge")},
        **{
            name: getattr(result.run, name)
            for name in ("formulation", "backend", "solver", "threads")
        },
    }
    options = known | {name: value for name, value in stated.items() if known.get(name) is None}
    if raw := options.get("solver_options"):
        options["solver_options"] = {key: _unless_secret(key, value) for key, value in raw.items()}
    return {name: _shown(value) for name, value in options.items() if value is not None}


def versions(result: Shippable) -> dict[str, str]:
    found = {"Python": platform.python_version()}
    libraries: tuple[str, ...] = ()
    with suppress(ExactLogitError):  # a back end need not be registered
        libraries = registry().backends[result.run.backend].requires
    for package in ("exactlogit", "numpy", "scipy", "numba", *libraries):
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


def _unless_secret(key: str, value: Any) -> Any:
    """A commercial solver takes its licence as options, and a report is passed around."""
    setting = is_number(str(value)) or str(value).lower() in _SWITCHES
    return value if setting and not _SECRET.search(key) else "(hidden)"


def _shown(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key}={_shown(entry)}" for key, entry in value.items())
    return "; ".join(map(_shown, value)) if isinstance(value, list | tuple) else str(value)

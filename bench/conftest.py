"""Benchmarks run on simulated and bundled data; `--data FOLDER` adds the public tables."""

from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="the folder of public tables")
    parser.addoption("--long", action="store_true", help="also run searches of minutes")


def pytest_configure(config):
    config.addinivalue_line("markers", "long: a search of minutes, which runs only with --long")


def pytest_runtest_setup(item):
    if item.get_closest_marker("long") and not item.config.getoption("--long"):
        pytest.skip("needs --long")


@pytest.fixture(scope="session")
def tables(request):
    if request.config.getoption("--data") is None:
        pytest.skip("needs --data FOLDER")
    return request.config.getoption("--data")


def pytest_terminal_summary(terminalreporter, config):
    """pytest-benchmark's table has only the clock, so list what else each run recorded."""
    for benchmark in config._benchmarksession.benchmarks:
        facts = (
            f"{name}={value:.7g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in benchmark.extra_info.items()
        )
        terminalreporter.write_line(f"{benchmark.name}: {' '.join(facts)}")

"""Run exactlogit or its tests from a clone, on a machine that has only Python.

    python run.py fit --example breast-cancer -k 5    any `exactlogit` command
    python run.py test                                the tests; further words go to pytest

The first call installs what it needs into `.venv`, beside this file.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = ENVIRONMENT / "installed-from"
OLDEST_PYTHON = (3, 11)
# Each takes whole files, whose tests share their fixtures, in the order of tests/conftest.py.
TWO_WORKERS = ["-n", "2", "--dist", "loadfile", "--no-loadscope-reorder"]


def install(extras: str) -> None:
    """Install the project, unless it was installed from this very pyproject.toml, in this place."""
    wanted = f"{ROOT}\n{(ROOT / 'pyproject.toml').read_text('utf-8')}{extras}"
    if STAMP.exists() and STAMP.read_text("utf-8").startswith(wanted):
        return
    print(f"Installing exactlogit{extras} into {ENVIRONMENT} ...", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    command = [str(PYTHON), "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed: see pip's message above.")
    STAMP.write_text(wanted, "utf-8")


def main(words: list[str]) -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("exactlogit needs Python 3.11 or newer.")
    testing = words[:1] == ["test"]
    install("[dev]" if testing else "")
    # Ctrl-C is for the child, which answers it with the best model so far.
    signal.signal(signal.SIGINT, lambda *_: None)
    if testing:
        return subprocess.call([str(PYTHON), "-m", "pytest", *TWO_WORKERS, *words[1:]], cwd=ROOT)
    return subprocess.call([str(PYTHON), "-P", "-m", "exactlogit", *words])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

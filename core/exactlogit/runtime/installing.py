"""The command that a message offers when an optional library is missing."""

import sys


def install_command(*requirements: str) -> str:
    """It works from any folder, and for the running Python, which may be one that run.py made.

    It names the libraries and not our extras, since on PyPI our name could be a stranger's.
    """
    words = (sys.executable, "-m", "pip", "install", *requirements)
    return " ".join(f'"{word}"' if set(word) & set(" <>()&") else word for word in words)

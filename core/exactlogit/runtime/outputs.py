"""Writes files whole or not at all, and finds out beforehand whether it can."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from exactlogit.errors import InputError

PathLike = str | os.PathLike[str]

MOST_LINKS = 40  # as many as Linux follows


def printable(text: str) -> str:
    """A user's text with control characters spelled out, so that a terminal only shows it."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def write_text(path: PathLike, text: str) -> None:
    """Replace a file by UTF-8 text in one step. On a failure, the old file stays as it was."""
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_bytes(path: PathLike, content: bytes) -> None:
    with _explained(path):
        if _is_stream(path):
            _append(path, content)
            return
        with _draft_beside(path) as draft:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(_resolved(path))


def require_writable(outputs: Iterable[PathLike | None], inputs: Iterable[object] = ()) -> None:
    """Refuse outputs that cannot be written, or that would overwrite an input or each other."""
    taken = [_resolved(path) for path in inputs if isinstance(path, str | os.PathLike)]
    for path in (path for path in outputs if path is not None):
        with _explained(path):
            target = _resolved(path)
            if not _is_device(path) and any(_same_file(target, other) for other in taken):
                raise OSError("this run uses that file for something else. Choose another name")
            if not _is_stream(path):
                with _draft_beside(path):
                    taken.append(target)


def _append(path: PathLike, content: bytes) -> None:
    """Opening /dev/stdout anew would empty the file behind it, or write over earlier output."""
    descriptor = _descriptor(path)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    with open(_resolved(path) if descriptor is None else os.dup(descriptor), "wb") as file:
        file.write(content)


@contextmanager
def _draft_beside(path: PathLike) -> Iterator[Path]:
    """An empty file in the same folder, with the permissions of the one that it will replace."""
    target = _resolved(path)
    if target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise OSError("it is a folder")
    if not target.parent.is_dir():
        raise OSError(f"there is no folder {str(target.parent)!r}")
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError("it is read-only")
    draft = target.with_name(f".exactlogit-{secrets.token_hex(8)}")
    draft.touch(exist_ok=False)
    try:
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _explained(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)!r}: {error.strerror or error}.") from None


def _resolved(path: PathLike) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _same_file(first: Path, second: Path) -> bool:
    return first.samefile(second) if first.exists() and second.exists() else first == second


def _is_stream(path: PathLike) -> bool:
    """Whether the path is written to, and never replaced."""
    return _is_device(path) or _descriptor(path) is not None


def _is_device(path: PathLike) -> bool:
    """Whether the path leads to a pipe, a terminal or the like, which holds nothing to lose."""
    path = os.path.expanduser(path)
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def _descriptor(path: PathLike) -> int | None:
    """The open file of this process that the path names, as /dev/stdout and /dev/fd/3 do."""
    link = Path(os.path.expanduser(path))
    for _ in range(MOST_LINKS):
        if link.name.isdecimal() and _resolved(link.parent) == _resolved("/dev/fd"):
            return int(link.name)
        if not link.is_symlink():
            break
        link = link.parent / link.readlink()
    return None

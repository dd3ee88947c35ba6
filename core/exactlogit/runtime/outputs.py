"""Writes files whole or not at all, and finds out beforehand whether it can."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from exactlogit.errors import InputError

PathLike = str | os.PathLike[str]


def write_text(path: PathLike, text: str) -> None:
    """Replace a file by UTF-8 text in one step. On a failure, the old file stays as it was."""
    content = text.encode(errors="backslashreplace")
    with _explained(path):
        if _is_stream(path):
            Path(path).write_bytes(content)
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
    for path in (path for path in outputs if path is not None and not _is_stream(path)):
        with _explained(path), _draft_beside(path):
            if any(_same_file(_resolved(path), other) for other in taken):
                raise InputError(
                    f"Cannot write {os.fspath(path)!r}: this run uses that file for something "
                    "else. Choose another name."
                )
        taken.append(_resolved(path))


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
    """A pipe or a device, such as /dev/stdout, is written to and never replaced."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))

"""The checkpoint file: JSON with a version and a checksum, and with the node arrays compressed."""

import hashlib
import json
import os
import zlib
from base64 import b64decode, b64encode
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from exactlogit.plugin import InputError, write_text
from exactlogit_backends.native.proof.pool import NodeTable

FORMAT, VERSION = "exactlogit checkpoint", 1
OPENING = json.dumps({"format": FORMAT}).removesuffix("}").encode()


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Aim(_Record):
    """The settings that decide what a search may prune."""

    gap: float
    top: int
    margin: float | None

    def serves(self, other: Self) -> bool:
        """Whether a search with the other aim would want nothing that this one has pruned."""
        wide = self.margin is None or (other.margin is not None and self.margin >= other.margin)
        return self.gap <= other.gap and self.top >= other.top and wide


class PackedNodes(_Record):
    count: int
    labels: str
    bounds: str

    @classmethod
    def of(cls, table: NodeTable) -> Self:
        labels, bounds = _packed(table.labels, "<i4"), _packed(table.bounds, "<f8")
        return cls(count=len(table.labels), labels=labels, bounds=bounds)

    def table(self, variables: int) -> NodeTable:
        labels = _unpacked(self.labels, "<i4").reshape(self.count, variables)
        return NodeTable(labels, _unpacked(self.bounds, "<f8").reshape(3, self.count))


class SavedSearch(_Record):
    """A `Snapshot`, with each incumbent as the numbers of its variables and None for infinity."""

    aim: Aim
    nodes: int
    fits: int
    tie_nodes: int
    settled: float | None
    passed_over: float | None
    incumbents: list[list[int]]
    first: list[list[int]]
    open_nodes: PackedNodes


class Contents(_Record):
    data: str  # these two are fingerprints
    problem: str
    searches: list[SavedSearch]  # one for each aim that was tried


def write_checkpoint(path: str, contents: Contents) -> None:
    body = contents.model_dump()
    whole = {"format": FORMAT, "version": VERSION, "sha256": _checksum(body), "contents": body}
    write_text(path, json.dumps(whole, allow_nan=False) + "\n")


def read_checkpoint(path: str) -> Contents | None:
    """None if there is no such file yet."""
    if not os.path.exists(path):
        return None
    try:
        whole = json.loads(_text(path))
        if whole["version"] != VERSION:
            raise refusal(path, f"has version {whole['version']}, and this release reads {VERSION}")
        if whole["sha256"] != _checksum(whole["contents"]):
            raise refusal(path, "is damaged")
        return Contents.model_validate(whole["contents"])
    except InputError:
        raise
    except OSError as error:
        raise refusal(path, f"cannot be read ({error.strerror})") from None
    except (ValueError, KeyError, RecursionError):
        raise refusal(path, "is damaged") from None


def refusal(path: str, fault: str) -> InputError:
    return InputError(
        f"The checkpoint {path!r} {fault}. It was left as it is. "
        "Name another file to start a new search."
    )


def _text(path: str) -> bytes:
    if not os.path.isfile(path):
        raise refusal(path, "is not a regular file")
    with open(path, "rb") as file:
        if file.read(len(OPENING)) != OPENING:
            raise refusal(path, "is another kind of file, or is damaged")
        return OPENING + file.read()


def _checksum(body: Any) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()


def _packed(values: np.ndarray, dtype: str) -> str:
    return b64encode(zlib.compress(values.astype(dtype).tobytes(), 1)).decode()


def _unpacked(text: str, dtype: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(b64decode(text)), dtype)

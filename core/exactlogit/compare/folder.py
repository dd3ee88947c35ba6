"""A study's folder: a file for each finished run, and the table and report made from them."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import NoReturn

from exactlogit.compare.identity import DIGEST_LENGTH
from exactlogit.compare.row import COLUMNS, FORMAT_VERSION, Row
from exactlogit.deploy.sheet import to_csv
from exactlogit.errors import InputError
from exactlogit.runtime.outputs import require_writable, write_text

KEY_CELLS = rf"(?<![\w.])[0-9a-f]{{{DIGEST_LENGTH}}}\b"  # whatever a spreadsheet did to the rest


class Folder:
    """No row is ever deleted, so those of an earlier study come back when it is run again."""

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser()
        self.runs = self.path / "runs"
        self.table, self.report = self.path / "results.csv", self.path / "report.html"
        self.paper = self.path / "for-paper"

    def open(self, inputs: Iterable[object]) -> None:
        """Create the folder, unless that would mean writing over files that are not a study's."""
        marker = self.runs / "FORMAT"
        for file in (self.table, self.report, self.paper):
            if file.exists() and not marker.exists():
                raise InputError(
                    f"{str(file)!r} is not from a study, and would be replaced. "
                    "Choose another folder with --out."
                )
        try:
            self.runs.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot create {str(self.runs)!r}: {error.strerror}.") from None
        require_writable([self.table, self.report], inputs)
        if not marker.exists():
            write_text(marker, f"{FORMAT_VERSION}\n")
        self._require_format()

    def rows(self) -> list[Row]:
        """Those of the latest study, in the order of its table."""
        if not (self.table.is_file() and (self.runs / "FORMAT").is_file()):
            raise InputError(f"There is no study in {str(self.path)!r}.")
        self._require_format()
        with self.table.open(encoding="utf-8", errors="replace", newline="") as file:
            keys = [line.get("key") or "" for line in csv.DictReader(file)]
        return [self.load(key) or self._lost(key) for key in keys]

    def _lost(self, key: str) -> NoReturn:
        raise InputError(
            f"{str(self.table)!r} shows the run {key!r}, which is not saved. Run the study again."
        )

    def _require_format(self) -> None:
        found = (self.runs / "FORMAT").read_text(errors="replace").strip()
        if found != str(FORMAT_VERSION):
            raise InputError(
                f"The study in {str(self.path)!r} has format {found!r}, and this version of "
                f"exactlogit reads {FORMAT_VERSION}. Choose another folder with --out."
            )

    def keep_earlier_study(self, keys: Iterable[str]) -> None:
        """Move a study's outputs aside if they show runs that the new study will not."""
        if not self.table.exists():
            return
        shown = set(re.findall(KEY_CELLS, self.table.read_text("utf-8", errors="replace")))
        if not shown or shown.issubset(keys):
            return
        places = (self.path / "earlier" / str(number) for number in count(1))
        place = next(place for place in places if not place.exists())
        place.mkdir(parents=True)
        for file in (self.paper, self.report, self.table):
            if file.exists():
                file.rename(place / file.name)

    def load(self, key: str) -> Row | None:
        path = self._file(key)
        try:
            return Row(**json.loads(path.read_text(encoding="utf-8")))
        except FileNotFoundError:
            return None
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"Cannot read the saved run {str(path)!r}: {error}. Remove it to run it again."
            ) from None

    def save(self, row: Row) -> None:
        write_text(self._file(row.key), json.dumps(asdict(row)) + "\n")

    def save_log(self, key: str, log: str) -> str | None:
        """Its path within the folder, or None if the run printed nothing."""
        if not log:
            return None
        write_text(self.runs / f"{key}.log", log)
        return f"{self.runs.name}/{key}.log"

    def write_table(self, rows: Sequence[Row]) -> None:
        cells = ([_cell(getattr(row, name)) for name in COLUMNS] for row in rows)
        write_text(self.table, to_csv([COLUMNS, *cells]))

    def _file(self, key: str) -> Path:
        return self.runs / f"{key}.json"


def _cell(value: object) -> object:
    """Lists and mappings are JSON, so that any name survives."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return value

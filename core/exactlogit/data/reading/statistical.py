"""The files of Stata, SAS and SPSS, read by ReadStat. It makes their missing codes missing."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from exactlogit.data.limits import require_room
from exactlogit.data.options import DataOptions, named_categories
from exactlogit.data.reading.cells import as_coded
from exactlogit.data.reading.columns import listed_cells
from exactlogit.data.reading.notation import Notation
from exactlogit.data.reading.table import Cells, Coded, Table, Written, as_text, plain_text

READERS: dict[str, Any] = {
    ".dta": pyreadstat.read_dta,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".por": pyreadstat.read_por,
}
BYTES_PER_CELL = 48  # a Python float in a list, and its copy in an array


def read_statistical(path: Path, options: DataOptions, notation: Notation) -> Table:
    _, about = _read(path, options.encoding, metadataonly=True)
    rows, names = about.number_rows or 0, about.column_names
    require_room(path, rows, len(names), BYTES_PER_CELL)
    values, about = _read(path, options.encoding, metadataonly=False)
    columns = [
        _column(
            values.pop(name),
            about.readstat_variable_types[name],
            about.variable_value_labels.get(name, {}),
            categorical,
        )
        for name, categorical in zip(names, named_categories(names, options), strict=True)
    ]
    cells, written = zip(*columns, strict=True)
    numbers = np.arange(len(cells[0])) + 1
    return Table.of(
        names, cells, numbers, written, row_phrase="row {}", first_row=1, notation=notation
    )


def _read(path: Path, encoding: str, metadataonly: bool) -> Any:
    suffix = path.suffix.lower()
    stated = {} if encoding == "utf-8" or suffix == ".por" else {"encoding": encoding}
    try:
        return READERS[suffix](path, metadataonly=metadataonly, output_format="dict", **stated)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
        raise ValueError(error) from None


def _column(
    values: list[Any], kind: str, labels: dict[Any, str], categorical: bool
) -> tuple[Cells, Written]:
    """A variable whose every value has a label is categorical. One label, on 99, is a remark."""
    if kind == "string" or not set(map(type, values)) <= {int, float, type(None)}:
        return listed_cells(list(values)), Written()
    numbers = np.array(values, np.float32 if kind == "float" else float)
    if not labels:
        return numbers, Written()
    coded = as_coded(numbers)
    if not (categorical or all(value in labels for value in coded.values)):
        return numbers, Written()
    names = _level_names(labels)
    levels = [names.get(code, as_text(code)) for code in coded.values]
    codes = dict(zip(levels, map(float, coded.values), strict=True))
    return Coded(coded.codes, levels, declared=True, ordered=True), Written(codes=codes)


def _level_names(labels: dict[Any, str]) -> dict[Any, str]:
    """Codes that share a label stay apart, as they do in those programs."""
    texts = {code: plain_text(label) or as_text(code) for code, label in labels.items()}
    uses = Counter(text.casefold() for text in texts.values())
    return {
        code: text if uses[text.casefold()] == 1 else f"{text} ({as_text(code)})"
        for code, text in texts.items()
    }

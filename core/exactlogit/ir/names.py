"""Names for columns and rows that a person can read and every solver accepts."""

import re
import unicodedata
from collections.abc import Mapping
from itertools import product

from exactlogit.ir.model import Block, Model

LONGEST_PART = 40


def column_names(model: Model) -> list[str]:
    """`beta_age` where a block has labels, and `lambda_3_7` where it has only positions."""
    return _names(model.columns, model.n_columns, "column")


def row_names(model: Model) -> list[str]:
    return _names(model.rows, model.n_rows, "row")


def identifier(text: str) -> str:
    """Text cut down to ASCII letters, digits and underscores, with a letter first."""
    word = _plain(text)
    # LP readers take a leading "e1" for an exponent, and "inf" or "nan" for a number.
    return word if re.match(r"(?!e\d|inf|nan)[a-z]", word, re.IGNORECASE) else f"x{word}"


def _names(blocks: Mapping[str, Block], count: int, unnamed: str) -> list[str]:
    names = [""] * count
    for name, block in blocks.items():
        prefix = identifier(name)
        if block.labels:
            suffixes = [_plain(label) or str(i) for i, label in enumerate(block.labels)]
        else:
            axes = [[str(i) for i in range(size)] for size in block.shape]
            suffixes = list(map("_".join, product(*axes)))
        names[block.span] = [f"{prefix}_{suffix}" for suffix in suffixes]
    names = [name or f"{unnamed}_{i}" for i, name in enumerate(names)]
    return names if len(set(names)) == count else _made_unique(names)


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"\W+", "_", folded).strip("_")[:LONGEST_PART]


def _made_unique(names: list[str]) -> list[str]:
    taken: dict[str, None] = {}
    for position, name in enumerate(names):
        while name in taken:
            name = f"{name}_{position}"
        taken[name] = None
    return list(taken)

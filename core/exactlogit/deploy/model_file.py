"""The model file: versioned JSON that holds no code and no training rows."""

import json
import os
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError

from exactlogit.data.encoding.encoder import Encoder
from exactlogit.deploy.card import Card, Scale
from exactlogit.deploy.points import Points
from exactlogit.errors import InputError
from exactlogit.runtime.outputs import PathLike

FORMAT = "exactlogit model"
VERSION = 1


class Parts(NamedTuple):
    intercept: float
    coef: dict[str, float]
    encoder: Encoder
    origin: dict[str, Any]
    points: Scale | Points | None = None


class _Points(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    base: float
    per_column: dict[str, float]


class _Contents(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    intercept: float
    coef: dict[str, float]
    origin: dict[str, Any]
    encoding: dict[str, Any]
    points: _Points | None = None
    scale: Scale | None = None
    card: list[dict[str, Any]] = []


def to_json(model: Parts) -> str:
    saved = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"exactlogit {version('exactlogit')}",
        "intercept": model.intercept,
        "coef": model.coef,
        **_points_entries(model),
        "origin": model.origin,
        "encoding": model.encoder.to_dict(),
    }
    return json.dumps(saved, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _points_entries(model: Parts) -> dict[str, Any]:
    if isinstance(model.points, Scale):
        card = Card.of(model.points, model.intercept, model.coef, model.encoder)
        return {"scale": model.points.model_dump(), "card": card.table()}
    return {"points": asdict(model.points)} if model.points else {}


def read_parts(path: PathLike) -> Parts:
    try:
        return _from_dict(json.loads(Path(path).expanduser().read_bytes()))
    except OSError as error:
        reason = error.strerror or str(error)
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        reason = f"it is not valid JSON ({error})"
    except ValidationError as error:
        fault = error.errors()[0]
        reason = f"its entry {'.'.join(map(str, fault['loc']))!r} is damaged ({fault['msg']})"
    except ValueError as error:
        reason = str(error).rstrip(".")
    raise InputError(f"Cannot load the model {os.fspath(path)!r}: {reason}.")


def _from_dict(saved: Any) -> Parts:
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise ValueError("it is not a file that `exactlogit fit --save` wrote")
    if saved.get("version") != VERSION:
        raise ValueError(
            f"it has format version {saved.get('version')!r}, and this exactlogit reads version "
            f"{VERSION}. Upgrade exactlogit"
        )
    contents = _Contents.model_validate(saved)
    encoder = Encoder.from_dict(contents.encoding)
    columns = [name for recipe in encoder.recipes for name in recipe.columns]
    if sorted(columns) != sorted(contents.coef):
        raise ValueError("its coefficients are not those of the columns in its encoding")
    coef = {name: contents.coef[name] for name in columns}
    points = Points(**vars(contents.points)) if contents.points else contents.scale
    model = Parts(contents.intercept, coef, encoder, contents.origin, points)
    if isinstance(points, Points) and points.per_column.keys() != coef.keys():
        raise ValueError("its points are not those of the columns in its encoding")
    if _points_on(contents.card) != _points_on(_points_entries(model).get("card", [])):
        raise ValueError("the points on its card do not follow from its coefficients and bins")
    return model


def _points_on(card: list[dict[str, Any]]) -> list[tuple[Any, ...]]:
    return [(row.get("variable"), row.get("bin"), row.get("points")) for row in card]

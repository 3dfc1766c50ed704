"""Calibrating a scene that is too blank to match, from points that a person clicks in both pictures."""

import base64
import json
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, ValidationError

from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.pictures import jpeg
from edge.ptz.calibration.fit import Overlap, first_fit
from edge.ptz.calibration.survey import PLACES, WORST_ERROR, wide_picture, zoom_picture
from edge.ptz.calibration_file import Calibration
from edge.ptz.geometry import Mapping, Pose, to_points
from edge.ptz.matching import Pairs
from edge.ptz.rig import PtzRig
from edge.section import Section

_LEAST_PAIRS, _LEAST_VIEWS = 12, 5
_LARGEST_FILE = 256 * 1024

_Fraction = Annotated[float, Field(ge=0, le=1)]
_Angle = Annotated[float, Field(ge=-360, le=360)]


class ClickedPair(Section):
    wide: tuple[_Fraction, _Fraction]
    zoom: tuple[_Fraction, _Fraction]
    pose: tuple[_Angle, _Angle, Annotated[float, Field(ge=1, le=100)]]


class ClickedPairs(Section):
    version: Literal[1]
    aspects: tuple[Annotated[float, Field(ge=0.2, le=5)], Annotated[float, Field(ge=0.2, le=5)]]
    pairs: tuple[ClickedPair, ...] = Field(max_length=500)

    @classmethod
    def read(cls, path: Path) -> "ClickedPairs":
        try:
            if path.stat().st_size > _LARGEST_FILE:
                raise FlamewatchError(f"{path} is too large to be a file of clicked pairs")
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise FlamewatchError(f"{path}: {error.strerror}") from None
        except (UnicodeError, ValidationError):
            raise FlamewatchError(
                f"{path} is not a file saved by the page of `flamewatch calibrate --by-hand`"
            ) from None


def clicking_page(rig: PtzRig, say: Callable[[str], None]) -> str:
    """Take zoom pictures all over the wide one, and put them in a page that needs no server."""
    wide, views = wide_picture(rig), []
    for number, place in enumerate(PLACES, 1):
        say(f"Taking picture {number} of {len(PLACES)}.")
        ray = rig.aimer.mapping.wide_rays(to_points(place, rig.aimer.aspects[0]))
        frame, pose = zoom_picture(rig, rig.aimer.mapping.towards(ray, 1.0))
        views.append({"pose": pose, "picture": _inline(frame)})
    session = {"wide": _inline(wide), "views": views, "aspects": rig.aimer.aspects}
    page = Path(__file__).with_name("by_hand.html").read_text(encoding="utf-8")
    return page.replace("SESSION_JSON", json.dumps(session))


def fit_clicked(clicked: ClickedPairs, nominal: Mapping) -> Calibration:
    if len(clicked.pairs) < _LEAST_PAIRS or len({pair.pose for pair in clicked.pairs}) < _LEAST_VIEWS:
        raise FlamewatchError(
            f"calibration needs at least {_LEAST_PAIRS} pairs, from at least {_LEAST_VIEWS} zoom pictures"
        )
    overlaps = [
        Overlap(Pairs(np.array([pair.wide]), np.array([pair.zoom])), Pose(*pair.pose))
        for pair in clicked.pairs
    ]
    fit = first_fit(nominal.with_aspects(*clicked.aspects), overlaps)
    if not fit.mapping.plausible:
        raise FlamewatchError(
            "refused: no camera sees as these pairs say. Click the same spot in both pictures"
        )
    worst = int(fit.errors.argmax())
    if fit.error > WORST_ERROR or fit.errors[worst] > 2 * WORST_ERROR:
        raise FlamewatchError(
            f"refused: the pairs disagree. Pair {worst + 1} is the worst, {fit.errors[worst]:.1f}° off"
        )
    return Calibration(made=datetime.now(UTC), error=float(np.median(fit.errors)), mapping=fit.mapping)


def _inline(frame: Frame) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg(frame)).decode()}"

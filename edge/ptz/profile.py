"""What differs from one head to the next. Profiles are the files in firmware_config/heads."""

from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from edge.errors import FlamewatchError
from edge.section import Section
from edge.settings_file import read_tables

_SHIPPED = Path(str(files("firmware_config"))) / "heads"

_Angle = Annotated[float, Field(ge=-360, le=360)]
_WireValue = Annotated[float, Field(ge=0, le=65535)]


class Profile(Section):
    absolute_moves: bool = True
    """Whether the head goes to a given position."""
    reports_position: bool = True
    """Whether it answers position queries."""
    pan_limits: tuple[_Angle, _Angle] | None = None
    """Degrees. By default endless, and `[-170, 170]` for VISCA. For ONVIF, also the ends of its range."""
    tilt_limits: tuple[_Angle, _Angle] = (-90, 90)
    """Likewise. ONVIF has `[-90, 30]`."""
    reverse_pan: bool = False
    """Used until it is calibrated."""
    reverse_tilt: bool = False
    """Likewise."""
    pan_speed: float = Field(60, ge=1, le=1000)
    """Degrees a second. It sets how long a move may take."""
    tilt_speed: float = Field(40, ge=1, le=1000)
    """Likewise."""
    zoom_seconds: float = Field(3, gt=0, le=30)
    """For the zoom's whole travel."""
    field_of_view: float = Field(60, ge=5, le=130)
    """Degrees from side to side at 1×."""
    zoom_table: tuple[tuple[Annotated[float, Field(le=100)], _WireValue], ...] = Field(min_length=2)
    """Rising pairs of magnification and wire value (ONVIF: 0 to 1), from 1×. By default, to 10×."""
    frame_gap: float = Field(0.06, ge=0, le=1)
    """Seconds between frames. VISCA has 0.02."""
    reply_timeout: float = Field(0.25, gt=0, le=3)
    """Seconds. ONVIF has 2.5."""
    special_presets: bool = False
    """Allows Pelco presets 33, 34 and 65 to 99, which flip, open menus or scan."""
    pelco_zoom: Literal["position", "magnification"] = "position"
    """Opcodes 4F and 55, or 5F and 61."""
    visca_counts_per_degree: float = Field(14.4, gt=0, le=2000)
    """The scale of pan and tilt on the wire."""
    visca_pan_nibbles: Literal[4, 5] = 4
    """The length of a pan position."""
    visca_envelope: bool = True
    """`false` sends bare VISCA over UDP."""
    visca_local_port: int = Field(0, ge=0, le=65535)
    """0 is any. Some cameras answer only to 52381."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.zoom_table[0][0] != 1 or any(
            a[0] >= b[0] or a[1] >= b[1] for a, b in pairwise(self.zoom_table)
        ):
            raise ValueError("zoom_table must start at magnification 1, and both its columns must rise")
        if any(limits[0] >= limits[1] for limits in (self.pan_limits, self.tilt_limits) if limits):
            raise ValueError("pan_limits and tilt_limits must give the lower limit first")
        return self

    @property
    def longest_zoom(self) -> float:
        return self.zoom_table[-1][0]


def load_profile(protocol: str, name: str | None = None) -> Profile:
    """The protocol's own profile, with the keys of a shipped profile or a .toml file laid over it."""
    path = Path(name) if name and is_file_name(name) else _shipped(name or protocol)
    try:
        return Profile.model_validate(_read(_shipped(protocol)) | _read(path))
    except ValidationError as error:
        first = error.errors()[0]
        key = f"{first['loc'][0]}: " if first["loc"] else ""
        why = "not a key of a head profile" if first["type"] == "extra_forbidden" else first["msg"]
        raise FlamewatchError(f"{path}: {key}{why.removeprefix('Value error, ')}") from None


def is_file_name(profile: str) -> bool:
    return profile.lower().endswith(".toml")


def _shipped(name: str) -> Path:
    known = sorted(path.stem for path in _SHIPPED.glob("*.toml"))
    if name not in known:
        raise FlamewatchError(f"no head profile is called {name!r}: give a .toml file or {', '.join(known)}")
    return _SHIPPED / f"{name}.toml"


def _read(path: Path) -> dict[str, Any]:
    try:
        keys = read_tables(path)
    except (FlamewatchError, RecursionError) as error:
        raise FlamewatchError(f"{path}: {error}") from None
    if not keys:
        raise FlamewatchError(f"{path}: the head profile is empty")
    return keys

"""The [ptz] and [mount] tables of unit.toml."""

from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, model_validator

from edge.ptz.profile import Profile, is_file_name, load_profile
from edge.section import Section

_SERIAL = ("", "socket", "rfc2217")
_SCHEMES = {"pelco-d": _SERIAL, "pelco-p": _SERIAL, "visca": (*_SERIAL, "udp"), "onvif": ("http", "https")}


class PtzSettings(Section):
    protocol: Literal["pelco-d", "pelco-p", "visca", "onvif"] = "pelco-d"
    """What the head speaks."""
    port: str = Field(min_length=1)
    """A serial device, `socket://HOST:PORT` or `rfc2217://HOST:PORT`. For VISCA over IP, `udp://HOST` (port
    52381). For ONVIF, `http://HOST`, or `https://` with a trusted certificate."""
    baud: int = Field(9600, ge=300, le=921600)
    """Always 8N1."""
    address: int = Field(1, ge=1, le=255)
    """The head's number. Pelco-P sends one less. VISCA stops at 7."""
    username: str = ""
    """ONVIF's login."""
    password: SecretStr = SecretStr("")
    """Sent as a token or by HTTP digest."""
    profile: str | None = None
    """A [shipped profile](configure.md#the-zoom-camera), or the path of [your own](#head-profile)."""
    centre_pan: float = Field(0, ge=-360, le=360)
    """The head's pan when it faces as the wide camera does, until it is calibrated."""
    video_delay: float = Field(0.25, ge=0, le=5)
    """Seconds by which the zoom stream is late. Up to 1.5 s more is waited out."""
    operator_timeout: float = Field(30, ge=1, le=3600)
    """Seconds from an operator's last move until the unit takes the head back."""
    look_closer: bool = True
    """Whether the zoom camera verifies suspects."""
    dismiss_for: float = Field(600, ge=10, le=86400)
    """Seconds for which it leaves a dismissed suspect alone."""

    @model_validator(mode="after")
    def _port_suits_protocol(self) -> Self:
        if "://" in self.port and "@" in self.port:
            raise ValueError("port must not hold a login: use username and password")
        url, schemes = urlsplit(self.port), _SCHEMES[self.protocol]
        if url.scheme not in schemes or (url.scheme and not url.hostname):
            forms = " or ".join(
                f"{scheme}://HOST:PORT" if scheme else "a serial device" for scheme in schemes
            )
            raise ValueError(f"port must be {forms} for {self.protocol}")
        if url.port is None and url.scheme in ("socket", "rfc2217"):
            raise ValueError("port must end with the serial server's port number")
        if self.protocol == "visca" and self.address > 7:
            raise ValueError("address must be from 1 to 7 for visca")
        return self

    def resolved(self, folder: Path) -> Self:
        """With a profile's path anchored at `folder`. Raises FlamewatchError if the profile is wrong."""
        own_file = self.profile and is_file_name(self.profile)
        settings = self.model_copy(update={"profile": str(folder / str(self.profile))}) if own_file else self
        settings.head_profile()
        return settings

    def head_profile(self) -> Profile:
        return load_profile(self.protocol, self.profile)


class MountSettings(Section):
    """Where the wide camera hangs and how it faces, in degrees and metres."""

    field_of_view: float = Field(90, ge=5, le=150)
    """Degrees from side to side. Calibration replaces it."""
    heading: float | None = Field(None, ge=0, le=360)
    """The compass bearing of the picture's middle."""
    tilt: float | None = Field(None, ge=-90, le=90)
    """Degrees, negative looking down."""
    roll: float = Field(0, ge=-180, le=180)
    """Degrees, positive with the right side lower."""
    height: float | None = Field(None, gt=0, le=1000)
    """Metres. With `tilt`, it gives a fire's distance."""
    latitude: float | None = Field(None, ge=-89, le=89)
    """With all the above, it puts a fire on the map."""
    longitude: float | None = Field(None, ge=-180, le=180)
    """Likewise."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.height is not None and self.tilt is None:
            raise ValueError("height gives a distance only together with tilt (negative looks down)")
        position = (self.latitude, self.longitude)
        if position != (None, None) and None in (*position, self.heading, self.height):
            raise ValueError("a place on the map needs all of latitude, longitude, heading, height and tilt")
        return self

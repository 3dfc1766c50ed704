"""An ONVIF camera."""

import math
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from edge.ptz.errors import LinkError, MoveError, NoAnswer
from edge.ptz.geometry import Pose, wrap
from edge.ptz.heads.head import zoom_from_wire, zoom_to_wire
from edge.ptz.heads.soap import SoapSession
from edge.ptz.links import Trace
from edge.ptz.profile import Profile
from edge.ptz.settings import PtzSettings

_GENERIC = "PositionGenericSpace"
_DEGREES = "SphericalPositionSpaceDegrees"
_RUNAWAY_LIMIT = timedelta(seconds=10)  # if we die while driving; some cameras ignore it


@dataclass(frozen=True, slots=True)
class _Scale:
    """One axis: the range that the camera advertises, and what its two ends mean."""

    theirs: tuple[float, float]
    ours: tuple[float, float]

    def to_camera(self, value: float) -> float:
        # Smaller numbers would be written with an exponent, which some cameras cannot read.
        return round(float(np.interp(value, self.ours, self.theirs)), 4)

    def from_camera(self, value: float) -> float:
        return float(np.interp(value, self.theirs, self.ours))


def _space(spaces: Any, kind: str) -> Any:
    """The generic space of a kind, which every camera should have, or else the one in degrees."""
    offered = getattr(spaces, kind, None) or ()
    return next((s for name in (_GENERIC, _DEGREES) for s in offered if str(s.URI).endswith(name)), None)


def _range(space: Any, axis: str, default: tuple[float, float]) -> tuple[float, float]:
    limits = getattr(space, axis, None)
    low, high = getattr(limits, "Min", None), getattr(limits, "Max", None)
    return (low, high) if low is not None and high is not None and -1e6 < low < high < 1e6 else default


class OnvifHead:
    def __init__(self, ptz: PtzSettings, profile: Profile, trace: Trace) -> None:
        self._session = SoapSession(ptz, profile.reply_timeout, trace)
        self._profile, self._host = profile, urlsplit(ptz.port).hostname or ""
        self._media_profiles: list[Any] = []
        self._token = ""
        self._takes_timeout = True
        self._adopt(None)
        self.close = self._session.close

    def open(self) -> None:
        self._session.open()
        self._media_profiles = self._session.call("media", "GetProfiles") or []
        steerable = next((p for p in self._media_profiles if getattr(p, "PTZConfiguration", None)), None)
        if steerable is None:
            raise LinkError("none of the camera's media profiles has a PTZ configuration")
        self._token = steerable.token
        nodes = self._session.call("ptz", "GetNodes") or [None]
        node = next((n for n in nodes if n and n.token == steerable.PTZConfiguration.NodeToken), nodes[0])
        self._adopt(getattr(node, "SupportedPTZSpaces", None))

    def move_to(self, pose: Pose) -> None:
        middle = sum(self._pan.ours) / 2
        place = {
            "x": self._pan.to_camera(middle + wrap(pose.pan - middle)),
            "y": self._tilt.to_camera(pose.tilt),
        }
        zoom = self._zoom.to_camera(zoom_to_wire(self._profile, pose.zoom))
        self._ptz("AbsoluteMove", Position={"PanTilt": place | self._space, "Zoom": {"x": zoom}})

    def drive(self, pan: float, tilt: float, zoom: float) -> None:
        velocity = {"PanTilt": {"x": round(pan, 3), "y": round(tilt, 3)}, "Zoom": {"x": round(zoom, 3)}}
        if self._takes_timeout:
            try:
                self._ptz("ContinuousMove", Velocity=velocity, Timeout=_RUNAWAY_LIMIT)
                return
            except MoveError:
                self._takes_timeout = False
        self._ptz("ContinuousMove", Velocity=velocity)

    def stop(self) -> None:
        try:
            self._ptz("Stop", PanTilt=True, Zoom=True)
        except (MoveError, NoAnswer):
            self.drive(0, 0, 0)

    def position(self) -> Pose:
        """MoveStatus is never read: cameras leave it at MOVING, or at IDLE, for ever."""
        try:
            place = self._ptz("GetStatus").Position
            pan, tilt, zoom = float(place.PanTilt.x), float(place.PanTilt.y), float(place.Zoom.x)
        except (AttributeError, TypeError):
            pan = tilt = zoom = math.nan
        if not math.isfinite(pan + tilt + zoom):
            raise NoAnswer(
                "the camera does not report its position: set reports_position = false in its profile"
            )
        if not str(place.PanTilt.space).endswith(_DEGREES):
            pan, tilt = self._pan.from_camera(pan), self._tilt.from_camera(tilt)
        return Pose(wrap(pan), tilt, zoom_from_wire(self._profile, self._zoom.from_camera(zoom)))

    def preset(self, number: int, store: bool) -> None:
        self._ptz("SetPreset" if store else "GotoPreset", PresetToken=str(number))

    def streams(self, rtsp_port: int | None = None) -> dict[str, str]:
        """Each media profile's RTSP address, on the host we reach the camera at, and without any login."""
        setup = {"Stream": "RTP-Unicast", "Transport": {"Protocol": "RTSP"}}
        host = f"[{self._host}]" if ":" in self._host else self._host
        addresses = {}
        for media in self._media_profiles:
            answer = self._session.call("media", "GetStreamUri", StreamSetup=setup, ProfileToken=media.token)
            url = urlsplit(answer.Uri)
            addresses[media.Name] = url._replace(netloc=f"{host}:{rtsp_port or url.port or 554}").geturl()
        return addresses

    def _adopt(self, spaces: Any) -> None:
        place, zoom = (
            _space(spaces, "AbsolutePanTiltPositionSpace"),
            _space(spaces, "AbsoluteZoomPositionSpace"),
        )
        across, up = _range(place, "XRange", (-1, 1)), _range(place, "YRange", (-1, 1))
        in_degrees = place is not None and place.URI.endswith(_DEGREES)
        self._space = {} if place is None else {"space": place.URI}
        self._pan = _Scale(across, across if in_degrees else self._profile.pan_limits or (-180, 180))
        self._tilt = _Scale(up, up if in_degrees else self._profile.tilt_limits)
        self._zoom = _Scale(_range(zoom, "XRange", (0, 1)), (0, 1))

    def _ptz(self, operation: str, **arguments: Any) -> Any:
        return self._session.call("ptz", operation, ProfileToken=self._token, **arguments)

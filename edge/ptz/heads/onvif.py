"""An ONVIF camera, of Profile S or Profile T."""

import contextlib
import math
from dataclasses import dataclass, replace
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element

import numpy as np

from edge.ptz.errors import LinkError, MoveError, NoAnswer
from edge.ptz.geometry import Pose, wrap
from edge.ptz.heads.head import Reach, Span, zoom_from_wire, zoom_to_wire
from edge.ptz.heads.onvif_session import OnvifSession
from edge.ptz.links import Trace
from edge.ptz.profile import Profile
from edge.ptz.protocols.soap import Content
from edge.ptz.settings import PtzSettings

_GENERIC = "PositionGenericSpace"
_DEGREES = "SphericalPositionSpaceDegrees"
_RUNAWAY_LIMIT = "PT10S"  # if we die while driving; some cameras ignore it
_STEPS = 10_000  # numbers are sent to four places
_NOTHING = Element("nothing")


@dataclass(frozen=True, slots=True)
class _Scale:
    """One axis: the range that the camera advertises, what its two ends mean, and the part that it allows."""

    theirs: Span
    ours: Span
    allowed: Span

    @property
    def reach(self) -> Span:
        return self.from_camera(self.allowed[0]), self.from_camera(self.allowed[1])

    def to_camera(self, value: float) -> float:
        return float(np.clip(np.interp(value, self.ours, self.theirs), *self.allowed))

    def from_camera(self, value: float) -> float:
        return float(np.interp(value, self.theirs, self.ours))


def _number(text: str | None) -> float:
    try:
        return float(text or "")
    except ValueError:
        return math.nan


def _first(parent: Element, *paths: str) -> Element:
    return next((found for path in paths for found in parent.iterfind(path)), _NOTHING)


def _space(node: Element, kind: str) -> Element:
    """The generic space of a kind, which every camera should have, or else the one in degrees."""
    offered = node.findall(f"SupportedPTZSpaces/{kind}")
    return next(
        (s for name in (_GENERIC, _DEGREES) for s in offered if s.findtext("URI", "").endswith(name)),
        _NOTHING,
    )


def _scale(space: Element, limits: Element, axis: str, default: Span, ours: Span) -> _Scale:
    low, high = (_number(space.findtext(f"{axis}/{end}")) for end in ("Min", "Max"))
    low, high = theirs = (low, high) if -1e6 < low < high < 1e6 else default
    least, most = (_number(limits.findtext(f"{axis}/{end}")) for end in ("Min", "Max"))
    least, most = low if least == -math.inf else least, high if most == math.inf else most
    uri = space.findtext("URI", "")
    # Limits of no width, or outside the range, are placeholders that the camera does not keep to.
    if low <= least < most <= high and (not uri or limits.findtext("URI") in (uri, "", None)):
        # Rounded inwards, as a number just outside them has the whole move refused.
        low, high = math.ceil(least * _STEPS - 1e-6) / _STEPS, math.floor(most * _STEPS + 1e-6) / _STEPS
    return _Scale(theirs, theirs if uri.endswith(_DEGREES) else ours, (low, high))


def _narrowed(span: Span, limits: Span) -> Span:
    low, high = np.clip(span, *limits).tolist()
    return low, high


class OnvifHead:
    def __init__(self, ptz: PtzSettings, profile: Profile, trace: Trace) -> None:
        self._session = OnvifSession(ptz, profile.reply_timeout, trace)
        self._profile, self._host = profile, urlsplit(ptz.port).hostname or ""
        self._media, self._token = "media", ""
        self._media_profiles: list[Element] = []
        self._takes_timeout = True
        self._adopt(_NOTHING, _NOTHING)
        self.close = self._session.close

    @property
    def reach(self) -> Reach:
        whole, pan, (widest, longest) = Reach.of(self._profile), self._pan.reach, self._zoom.reach
        return Reach(
            whole.pan if pan == self._pan.ours else _narrowed(whole.pan or pan, pan),
            _narrowed(whole.tilt, self._tilt.reach),
            (zoom_from_wire(self._profile, widest), zoom_from_wire(self._profile, longest)),
        )

    def open(self) -> None:
        self._session.open()
        self._read_configuration()

    def move_to(self, pose: Pose) -> None:
        zoom = zoom_to_wire(self._profile, pose.zoom)
        if not self._accepts(pose, self._zoom.to_camera(zoom)):
            self._read_configuration()  # someone may have set new limits
            if not self._accepts(pose, self._zoom.to_camera(zoom)):
                self._find_zoom_limit(pose, self._zoom.to_camera(zoom))

    def drive(self, pan: float, tilt: float, zoom: float) -> None:
        velocity = {"PanTilt": {"x": pan, "y": tilt}, "Zoom": {"x": zoom}}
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
        status = self._ptz("GetStatus")
        place, lens = _first(status, ".//Position/PanTilt"), _first(status, ".//Position/Zoom")
        pan, tilt, zoom = map(_number, (place.get("x"), place.get("y"), lens.get("x")))
        if not math.isfinite(pan + tilt + zoom):
            raise NoAnswer(
                "the camera does not report its position: set reports_position = false in its profile"
            )
        if not place.get("space", "").endswith(_DEGREES):
            pan, tilt = self._pan.from_camera(pan), self._tilt.from_camera(tilt)
        return Pose(wrap(pan), tilt, zoom_from_wire(self._profile, self._zoom.from_camera(zoom)))

    def preset(self, number: int, store: bool) -> None:
        self._ptz("SetPreset" if store else "GotoPreset", PresetToken=str(number))

    def streams(self, rtsp_port: int | None = None) -> dict[str, str]:
        """Each media profile's RTSP address, on the host we reach the camera at, and without any login."""
        setup: dict[str, Content] = {"Protocol": "RTSP"}
        if self._media == "media":
            setup = {"StreamSetup": {"Stream": "RTP-Unicast", "Transport": setup}}
        host = f"[{self._host}]" if ":" in self._host else self._host
        addresses = {}
        for media in self._media_profiles:
            token = media.get("token", "")
            answer = self._session.call(self._media, "GetStreamUri", **setup, ProfileToken=token)
            with contextlib.suppress(ValueError):
                if (url := urlsplit(answer.findtext(".//Uri", ""))).scheme:
                    address = url._replace(netloc=f"{host}:{rtsp_port or url.port or 554}").geturl()
                    addresses[media.findtext("Name") or token] = address
        return addresses

    def _read_configuration(self) -> None:
        configuration = self._choose_media_profile()
        nodes = self._session.call("ptz", "GetNodes").findall("*/PTZNode") or [_NOTHING]
        ours = (node for node in nodes if node.get("token") == configuration.findtext("NodeToken"))
        self._adopt(next(ours, nodes[0]), configuration)

    def _choose_media_profile(self) -> Element:
        """Returns its PTZ configuration."""
        why = "the camera offers neither of ONVIF's Media services"
        for media in filter(self._session.offers, ("media", "media2")):
            wanted = {"Type": "All"} if media == "media2" else {}  # or it lists no configurations
            try:
                profiles = self._session.call(media, "GetProfiles", **wanted).findall("*/Profiles")
            except (MoveError, NoAnswer) as error:
                why = str(error)
                continue
            why = "none of the camera's media profiles has a PTZ configuration"
            for profile in profiles:
                if len(configuration := _first(profile, "PTZConfiguration", "Configurations/PTZ")):
                    self._media, self._media_profiles, self._token = media, profiles, profile.get("token", "")
                    return configuration
        raise LinkError(why)

    def _adopt(self, node: Element, configuration: Element) -> None:
        whole = Reach.of(self._profile)
        place, lens = _space(node, "AbsolutePanTiltPositionSpace"), _space(node, "AbsoluteZoomPositionSpace")
        turning, zooming = (_first(configuration, f"{axes}Limits/Range") for axes in ("PanTilt", "Zoom"))
        self._space = {} if place is _NOTHING else {"space": place.findtext("URI", "")}
        self._pan = _scale(place, turning, "XRange", (-1, 1), whole.pan or (-180, 180))
        self._tilt = _scale(place, turning, "YRange", (-1, 1), whole.tilt)
        self._zoom = _scale(lens, zooming, "XRange", (0, 1), (0, 1))

    def _move(self, pose: Pose, zoom: float) -> None:
        middle = sum(self._pan.ours) / 2
        pan, tilt = self._pan.to_camera(middle + wrap(pose.pan - middle)), self._tilt.to_camera(pose.tilt)
        self._ptz(
            "AbsoluteMove", Position={"PanTilt": {"x": pan, "y": tilt, **self._space}, "Zoom": {"x": zoom}}
        )

    def _accepts(self, pose: Pose, zoom: float) -> bool:
        try:
            self._move(pose, zoom)
        except MoveError:
            return False
        return True

    def _find_zoom_limit(self, pose: Pose, wanted: float) -> None:
        """For a limit that the camera keeps to itself. It carries out the last move that it accepted."""
        widest = accepted = self._zoom.allowed[0]
        refused = wanted
        self._move(pose, widest)  # if even this is refused, the zoom is not to blame
        for _ in range(6):
            halfway = round((accepted + refused) / 2, 4)
            accepted, refused = (halfway, refused) if self._accepts(pose, halfway) else (accepted, halfway)
        if refused < wanted:  # or else it was only busy
            self._zoom = replace(self._zoom, allowed=(widest, accepted))

    def _ptz(self, operation: str, **arguments: Content) -> Element:
        return self._session.call("ptz", operation, ProfileToken=self._token, **arguments)

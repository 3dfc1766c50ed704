"""An ONVIF PTZ camera, from request bytes to response bytes, with the quirks that real ones have."""

import base64
import hashlib
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import numpy as np

from hw_sim.head import LONGEST_ZOOM, SimHead, magnification, travel_for

_SPACES = "http://www.onvif.org/ver10/tptz"
_PAN, _TILT, _ZOOM = (-180.0, 180.0), (-90.0, 30.0), (1.0, LONGEST_ZOOM)
_REALM, _NONCE = "camera", "4e4f4e4345"
_PATHS = {"tds": "/onvif/device_service", "trt": "/onvif/Media", "tr2": "/onvif/Media2", "tptz": "/onvif/PTZ"}
_NAMESPACES = {
    "s": "http://www.w3.org/2003/05/soap-envelope",
    "tt": "http://www.onvif.org/ver10/schema",
    "ter": "http://www.onvif.org/ver10/error",
    "tds": "http://www.onvif.org/ver10/device/wsdl",
    "trt": "http://www.onvif.org/ver10/media/wsdl",
    "tr2": "http://www.onvif.org/ver20/media/wsdl",
    "tptz": "http://www.onvif.org/ver20/ptz/wsdl",
}


@dataclass(slots=True)
class Quirks:
    move_status: str | None = "IDLE"  # whatever the head does; None leaves it out
    ignores_absolute_move: bool = False
    lacks_stop: bool = False
    refuses_timeout: bool = False
    reports_position: bool = True
    http_digest: bool = False  # instead of the token
    clock_error: timedelta = timedelta()
    generic_range: tuple[float, float] = (-1.0, 1.0)
    media2_only: bool = False  # Profile T without Profile S
    hangs_up: bool = False  # after each reply, without saying so
    zoom_first: bool = False  # in a position, against the schema, as Dahua does
    zoom_limits: tuple[float, float] = (0.0, 1.0)
    tilt_limits: tuple[float, float] | None = None  # within generic_range
    hides_limits: bool = False


class _Fault(Exception):
    pass


class OnvifCamera:
    """A ContinuousMove lasts until it is stopped, whatever its Timeout says."""

    def __init__(self, head: SimHead) -> None:
        self.username, self.password = "admin", "p@ss:/#?%&<1"
        self.advertised_host = "127.0.0.1"
        self.quirks = Quirks()
        self._head = head

    def answer(
        self, path: str, authorization: str, request: bytes, t: float
    ) -> tuple[int, dict[str, str], bytes]:
        envelope = ElementTree.fromstring(request)
        call = envelope.findall("{*}Body/*")[0]
        namespace, operation = call.tag[1:].split("}")
        prefix = next(prefix for prefix, uri in _NAMESPACES.items() if uri == namespace)
        if path != _PATHS[prefix] or prefix not in self._services():
            return 404, {"Content-Type": "text/html"}, b"<html><body>Not Found</body></html>"
        needs_login = operation != "GetSystemDateAndTime"
        if needs_login and self.quirks.http_digest and not self._digest_fits(path, authorization):
            challenge = f'Digest realm="{_REALM}", nonce="{_NONCE}", qop="auth"'
            page = b"<!DOCTYPE html><html><body><h2>Access Error: 401 -- Unauthorized</h2></body></html>"
            return 401, {"WWW-Authenticate": challenge, "Content-Type": "text/html"}, page
        try:
            if needs_login and not self.quirks.http_digest and not self._token_fits(envelope):
                raise _Fault("NotAuthorized")
            content = (
                self._command(operation, call, t) if prefix == "tptz" else self._description(operation, call)
            )
            status, body = 200, f"<{prefix}:{operation}Response>{content}</{prefix}:{operation}Response>"
        except _Fault as fault:
            code = f"<s:Value>s:Sender</s:Value><s:Subcode><s:Value>ter:{fault}</s:Value></s:Subcode>"
            reason = '<s:Reason><s:Text xml:lang="en">The request was not carried out</s:Text></s:Reason>'
            status, body = 400, f"<s:Fault><s:Code>{code}</s:Code>{reason}</s:Fault>"
        names = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in _NAMESPACES.items())
        text = (
            f'<?xml version="1.0" encoding="UTF-8"?><s:Envelope {names}><s:Body>{body}</s:Body></s:Envelope>'
        )
        return status, {"Content-Type": "application/soap+xml; charset=utf-8"}, text.encode()

    def _services(self) -> tuple[str, ...]:
        return "tds", "tr2" if self.quirks.media2_only else "trt", "tptz"

    def _now(self) -> datetime:
        return datetime.now(UTC) + self.quirks.clock_error

    def _token_fits(self, envelope: ElementTree.Element) -> bool:
        user, digest, nonce, created = (
            envelope.findtext(f".//{{*}}UsernameToken/{{*}}{name}", "")
            for name in ("Username", "Password", "Nonce", "Created")
        )
        expected = hashlib.sha1(base64.b64decode(nonce) + (created + self.password).encode()).digest()
        if user != self.username or base64.b64decode(digest) != expected:
            return False
        return abs(datetime.fromisoformat(created) - self._now()) <= timedelta(seconds=5)

    def _digest_fits(self, path: str, authorization: str) -> bool:
        def md5(*parts: str) -> str:
            return hashlib.md5(":".join(parts).encode()).hexdigest()

        given = dict(re.findall(r'(\w+)="?([^",]*)', authorization))
        secret = md5(self.username, _REALM, self.password)
        expected = md5(
            secret, _NONCE, given.get("nc", ""), given.get("cnonce", ""), "auth", md5("POST", path)
        )
        return given.get("response") == expected

    def _description(self, operation: str, call: ElementTree.Element) -> str:
        host, now, media2 = self.advertised_host, self._now(), self.quirks.media2_only
        match operation:
            case "GetSystemDateAndTime":
                time = _tt(Hour=now.hour, Minute=now.minute, Second=now.second)
                utc = _tt(Time=time, Date=_tt(Year=now.year, Month=now.month, Day=now.day))
                clock = _tt(DateTimeType="Manual", DaylightSavings="false", UTCDateTime=utc)
                return f"<tds:SystemDateAndTime>{clock}</tds:SystemDateAndTime>"
            case "GetServices":
                return "".join(
                    f"<tds:Service><tds:Namespace>{_NAMESPACES[prefix]}</tds:Namespace>"
                    f"<tds:XAddr>http://{host}{_PATHS[prefix]}</tds:XAddr>"
                    f"<tds:Version>{_tt(Major=2, Minor=60)}</tds:Version></tds:Service>"
                    for prefix in self._services()
                )
            case "GetCapabilities" if not media2:
                media = _tt(
                    XAddr=f"http://{host}{_PATHS['trt']}", StreamingCapabilities=_tt(RTP_RTSP_TCP="true")
                )
                services = _tt(Media=media, PTZ=_tt(XAddr=f"http://{host}{_PATHS['tptz']}"))
                return f"<tds:Capabilities>{services}</tds:Capabilities>"
            case "GetProfiles" if media2:
                asked = {kind.text for kind in call.iterfind("{*}Type")} & {"All", "PTZ"}
                ptz = f'<tr2:PTZ token="c">{self._configuration()}</tr2:PTZ>' if asked else ""
                return (
                    '<tr2:Profiles token="fixed"><tr2:Name>sub</tr2:Name></tr2:Profiles>'
                    '<tr2:Profiles token="main"><tr2:Name>main</tr2:Name>'
                    f"<tr2:Configurations>{ptz}</tr2:Configurations></tr2:Profiles>"
                )
            case "GetStreamUri" if media2:
                if call.findtext("{*}Protocol") not in ("RTSP", "RtspUnicast"):
                    raise _Fault("InvalidStreamSetup")
                return f"<tr2:Uri>rtsp://{host}/live?channel=1</tr2:Uri>"
            case "GetProfiles":
                ptz = f'<tt:PTZConfiguration token="c">{self._configuration()}</tt:PTZConfiguration>'
                return (
                    f'<trt:Profiles token="fixed">{_tt(Name="sub")}</trt:Profiles>'
                    f'<trt:Profiles token="main">{_tt(Name="main")}{ptz}</trt:Profiles>'
                )
            case "GetStreamUri":
                uri = _tt(
                    Uri=f"rtsp://{host}/live?channel=1",
                    InvalidAfterConnect="false",
                    InvalidAfterReboot="false",
                    Timeout="PT0S",
                )
                return f"<trt:MediaUri>{uri}</trt:MediaUri>"
        raise _Fault("ActionNotSupported")

    def _command(self, operation: str, call: ElementTree.Element, t: float) -> str:
        head, quirks = self._head, self.quirks
        if operation == "GetNodes":
            return self._node()
        if call.findtext("{*}ProfileToken") != "main":
            raise _Fault("NoPTZProfile")
        given = [
            float(part.attrib[axis]) for part in call.iterfind("*/*") for axis in "xy" if axis in part.attrib
        ]
        ranges = list(
            zip((quirks.generic_range, quirks.generic_range, (0, 1)), (_PAN, _TILT, _ZOOM), strict=True)
        )
        match operation:
            case "GetStatus":
                values = (
                    (head.pan.reading(t) + 180) % 360 - 180,
                    head.tilt.reading(t),
                    magnification(head.zoom.reading(t)),
                )
                x, y, z = (
                    np.interp(v, ours, theirs) for v, (theirs, ours) in zip(values, ranges, strict=True)
                )
                parts = f'<tt:PanTilt x="{x:.6f}" y="{y:.6f}"/>', f'<tt:Zoom x="{z:.6f}"/>'
                place = _tt(Position="".join(reversed(parts) if quirks.zoom_first else parts))
                moving = _tt(MoveStatus=_tt(PanTilt=quirks.move_status)) if quirks.move_status else ""
                status = place * quirks.reports_position + moving + _tt(UtcTime=self._now().isoformat())
                return f"<tptz:PTZStatus>{status}</tptz:PTZStatus>"
            case "AbsoluteMove":
                if any(not low <= v <= high for v, (low, high) in zip(given, self._limits(), strict=False)):
                    raise _Fault("InvalidPosition")
                goals = [float(np.interp(v, *both)) for v, both in zip(given, ranges, strict=False)]
                if not quirks.ignores_absolute_move:
                    for axis, goal in zip(head.axes, goals, strict=False):  # the zoom may be left out
                        axis.go(travel_for(goal) if axis is head.zoom else goal, t)
            case "ContinuousMove" | "Stop":
                if (
                    quirks.lacks_stop
                    if operation == "Stop"
                    else quirks.refuses_timeout and call.findtext("{*}Timeout")
                ):
                    raise _Fault("ActionNotSupported")
                for axis, speed in zip(head.axes, given or (0, 0, 0), strict=True):
                    axis.run(speed, t)
            case "SetPreset":
                head.store(number := int(call.findtext("{*}PresetToken", "")), t)
                return f"<tptz:PresetToken>{number}</tptz:PresetToken>"
            case "GotoPreset":
                head.recall(int(call.findtext("{*}PresetToken", "")), t)
            case _:
                raise _Fault("ActionNotSupported")
        return ""

    def _configuration(self) -> str:
        quirks = self.quirks
        pan, tilt, zoom = (_tt(Min=low, Max=high) for low, high in self._limits())
        turning = _tt(URI=f"{_SPACES}/PanTiltSpaces/PositionGenericSpace", XRange=pan, YRange=tilt)
        zooming = _tt(URI=f"{_SPACES}/ZoomSpaces/PositionGenericSpace", XRange=zoom)
        limits = _tt(PanTiltLimits=_tt(Range=turning), ZoomLimits=_tt(Range=zooming))
        return _tt(Name="ptz", UseCount=1, NodeToken="n") + ("" if quirks.hides_limits else limits)

    def _limits(self) -> tuple[tuple[float, float], ...]:
        quirks = self.quirks
        return quirks.generic_range, quirks.tilt_limits or quirks.generic_range, quirks.zoom_limits

    def _node(self) -> str:
        both = _tt(Min=self.quirks.generic_range[0], Max=self.quirks.generic_range[1])
        spaces = _tt(
            AbsolutePanTiltPositionSpace=_tt(
                URI=f"{_SPACES}/PanTiltSpaces/PositionGenericSpace", XRange=both, YRange=both
            ),
            AbsoluteZoomPositionSpace=_tt(
                URI=f"{_SPACES}/ZoomSpaces/PositionGenericSpace", XRange=_tt(Min=0, Max=1)
            ),
        )
        node = _tt(SupportedPTZSpaces=spaces, MaximumNumberOfPresets=32, HomeSupported="false")
        return f'<tptz:PTZNode token="n">{node}</tptz:PTZNode>'


def _tt(**elements: object) -> str:
    return "".join(f"<tt:{name}>{content}</tt:{name}>" for name, content in elements.items())

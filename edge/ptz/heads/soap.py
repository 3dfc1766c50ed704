"""A logged-in conversation with an ONVIF camera, which survives its wrong clock and wrong addresses."""

import logging
import re
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from zeep.exceptions import Fault, TransportError
from zeep.transports import Transport

from edge.ptz.errors import LinkError, LoginRefused, MoveError, NoAnswer
from edge.ptz.links import Trace
from edge.ptz.settings import PtzSettings

_handlers, _level = logging.root.handlers[:], logging.root.level
import onvif  # noqa: E402

logging.root.handlers = _handlers  # importing onvif configures the root logger
logging.root.setLevel(_level)

_SERVICES = {
    "device": ("devicemgmt.wsdl", "{http://www.onvif.org/ver10/device/wsdl}DeviceBinding"),
    "media": ("media.wsdl", "{http://www.onvif.org/ver10/media/wsdl}MediaBinding"),
    "ptz": ("ptz.wsdl", "{http://www.onvif.org/ver20/ptz/wsdl}PTZBinding"),
}


class SoapSession:
    def __init__(self, ptz: PtzSettings, timeout: float, trace: Trace) -> None:
        self._ptz, self._show = ptz, trace
        self._url = urlsplit(ptz.port)
        self._transport = Transport(operation_timeout=timeout)  # type: ignore[no-untyped-call]
        self._http: requests.Session = self._transport.session
        self._http.trust_env = False
        self._http.max_redirects = 0
        self._paths = {"device": self._url.path if self._url.path.strip("/") else "/onvif/device_service"}
        self._clients: dict[str, Any] = {}  # kept across reconnections, as each takes long to build
        self._skew = timedelta()

    def open(self) -> None:
        # Some cameras take only HTTP digest and some only the token, so both are always on offer.
        self._http.auth = requests.auth.HTTPDigestAuth(
            self._ptz.username, self._ptz.password.get_secret_value()
        )
        self._read_clock()
        offered = self.call("device", "GetCapabilities", Category="All")
        for service, capability in (("media", "Media"), ("ptz", "PTZ")):
            address = getattr(getattr(offered, capability, None), "XAddr", None)
            if not address:
                raise LinkError(f"the camera at {self._url.netloc} offers no ONVIF {capability} service")
            # Behind NAT the host it advertises is one that only it can reach.
            self._paths[service] = urlsplit(address)._replace(scheme="", netloc="").geturl()

    def call(self, service: str, operation: str, **arguments: Any) -> Any:
        try:
            return self._call(service, operation, arguments)
        except LoginRefused:
            # A camera that has rebooted and lost its clock refuses the token as if the password were wrong.
            if not self._read_clock():
                raise
            return self._call(service, operation, arguments)

    def close(self) -> None:
        self._http.close()

    def _read_clock(self) -> bool:
        """Whether the camera's clock is no longer where it was."""
        try:
            try:
                answer = self._call("device", "GetSystemDateAndTime", {}, signed=False)
            except (LoginRefused, MoveError):
                answer = self._call("device", "GetSystemDateAndTime", {})
            date, time = answer.UTCDateTime.Date, answer.UTCDateTime.Time
            theirs = datetime(
                date.Year, date.Month, date.Day, time.Hour, time.Minute, time.Second, tzinfo=UTC
            )
        except (MoveError, AttributeError, TypeError, ValueError):
            return False  # it does not tell, so our own time has to do
        before, self._skew = self._skew, theirs - datetime.now(UTC)
        return abs(self._skew - before) > timedelta(seconds=2)

    def _call(self, service: str, operation: str, arguments: dict[str, Any], signed: bool = True) -> Any:
        client, token = self._client(service)
        token.dt_diff = self._skew
        client.wsse = token if signed and self._ptz.username else None
        address = f"{self._url.scheme}://{self._url.netloc}{self._paths[service]}"
        camera = f"the camera at {self._url.netloc}"
        self._trace(f"> {operation} {arguments or ''}")
        try:
            answer = client.create_service(_SERVICES[service][1], address)[operation](**arguments)
        except requests.Timeout:
            raise LinkError(f"{camera} does not answer {operation}") from None
        except requests.exceptions.SSLError:
            raise LinkError(f"{camera} has a certificate that this unit does not trust") from None
        except requests.RequestException:
            raise LinkError(f"{camera} cannot be reached: check its power, address and port") from None
        except Exception as error:  # zeep meets a malformed answer with errors of every kind
            self._trace(f"< {type(error).__name__}: {error}")
            if _is_refused_login(error):
                raise LoginRefused(f"{camera} refused the login: check username and password") from None
            if isinstance(error, Fault) and error.code:
                raise MoveError(
                    f"{camera} refused {operation}: {' '.join(str(error).split())[:100]}"
                ) from None
            raise NoAnswer(f"{camera} answers {operation} with something that is not ONVIF") from None
        self._trace(f"< {answer or 'done'}")
        return answer

    def _trace(self, text: str) -> None:
        """Some cameras write a login into the stream addresses that they give."""
        line = re.sub(r"(?<=://)\S*@", "", " ".join(text.split()))
        password = self._ptz.password.get_secret_value()
        self._show((line.replace(password, "***") if password else line)[:400])

    def _client(self, service: str) -> tuple[Any, Any]:
        if service not in self._clients:
            wsdl, binding = _SERVICES[service]
            login = self._ptz.username, self._ptz.password.get_secret_value()
            client = onvif.ONVIFService(
                self._ptz.port,
                *login,
                _find(wsdl),
                binding_name=binding,
                transport=self._transport,
                no_cache=True,
            ).zeep_client
            self._clients[service] = client, client.wsse
        return self._clients[service]  # type: ignore[no-any-return]


def _is_refused_login(error: Exception) -> bool:
    if isinstance(error, TransportError):
        return error.status_code in (401, 403)
    if not isinstance(error, Fault):
        return False
    detail = error.detail if isinstance(error.detail, bytes) else b""  # zeep puts an HTML page here
    said = f"{error.message} {error.code} {[str(code) for code in error.subcodes or ()]} {detail!r}".lower()
    return any(
        words in said.replace(" ", "") for words in ("notauthorized", "unauthorized", "failedauthentication")
    )


def _find(wsdl: str) -> str:
    """onvif-zeep's WSDL files land in different places with different installers."""
    folders = Path(onvif.__file__).parents[1], Path(sys.prefix), Path(sys.prefix, "Lib", "site-packages")
    for folder in (*folders, *Path(sys.prefix).glob("lib/python*/site-packages")):
        if (folder / "wsdl" / wsdl).is_file():
            return str(folder / "wsdl" / wsdl)
    raise LinkError(f"{wsdl} is missing: reinstall the onvif-zeep package")

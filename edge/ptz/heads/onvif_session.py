"""A logged-in conversation with an ONVIF camera, which survives its wrong clock and wrong addresses."""

import contextlib
import logging
import os
import re
import ssl
import time
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element

import httpx

from edge.ptz.errors import LinkError, LoginRefused, MoveError, NoAnswer
from edge.ptz.links import Trace
from edge.ptz.protocols import soap
from edge.ptz.protocols.soap import NAMESPACES, Content, SoapFault, UsernameToken
from edge.ptz.settings import PtzSettings

_LARGEST_ANSWER = 2 * 1024 * 1024  # a recorder with 64 channels lists its profiles in a quarter of this

logging.getLogger("httpx").setLevel(logging.WARNING)  # or every poll is a line in the log


class OnvifSession:
    def __init__(self, ptz: PtzSettings, timeout: float, trace: Trace) -> None:
        self._ptz, self._timeout, self._show = ptz, timeout, trace
        self._url = urlsplit(ptz.port)
        self._camera = f"the camera at {self._url.netloc}"
        self._http: httpx.Client | None = None
        self._paths = {"device": self._url.path if self._url.path.strip("/") else "/onvif/device_service"}
        self._skew = timedelta()

    def open(self) -> None:
        self._http = httpx.Client(
            # Some cameras take only HTTP digest and some only the token, so both are always on offer.
            auth=httpx.DigestAuth(self._ptz.username, self._ptz.password.get_secret_value()),
            # Many close the connection after each reply without saying so, and a call sent on it is lost.
            headers={"Connection": "close", "Accept-Encoding": "identity"},
            timeout=self._timeout,
            verify=self._url.scheme == "https" and _system_trust(),
            trust_env=False,
        )
        self._paths = {"device": self._paths["device"]}
        self._read_clock()
        with contextlib.suppress(MoveError):  # a camera of Profile T alone need not know this call
            offered = self.call("device", "GetCapabilities", Category="All")
            for service, name in (("media", "Media"), ("ptz", "PTZ")):
                self._note_address(service, offered.findtext(f"*/Capabilities/{name}/XAddr"))

    def offers(self, service: str) -> bool:
        if service not in self._paths:
            with contextlib.suppress(MoveError):  # nor an old camera this one
                for listed in self.call("device", "GetServices", IncludeCapability=False).iterfind(
                    "*/Service"
                ):
                    if listed.findtext("Namespace") == NAMESPACES[service]:
                        self._note_address(service, listed.findtext("XAddr"))
        return service in self._paths

    def call(self, service: str, operation: str, **arguments: Content) -> Element:
        """The body of the answer. A refusal is a MoveError."""
        if not self.offers(service):
            raise LinkError(f"{self._camera} offers no ONVIF {service.upper()} service")
        try:
            return self._call(service, operation, arguments)
        except LoginRefused:
            # A camera that has rebooted and lost its clock refuses the token as if the password were wrong.
            if not self._read_clock():
                raise
            return self._call(service, operation, arguments)

    def close(self) -> None:
        http, self._http = self._http, None
        if http:
            http.close()

    def _note_address(self, service: str, address: str | None) -> None:
        """Behind NAT the host that it advertises is one that only it can reach."""
        with contextlib.suppress(ValueError):
            if address and (url := urlsplit(address)).path.startswith("/"):
                self._paths[service] = url._replace(scheme="", netloc="").geturl()

    def _read_clock(self) -> bool:
        """Whether the camera's clock is no longer where it was."""
        try:
            try:
                answer = self._call("device", "GetSystemDateAndTime", {}, signed=False)
            except (LoginRefused, MoveError):
                answer = self._call("device", "GetSystemDateAndTime", {})
            year, month, day, hour, minute, second = (
                int(answer.findtext(f".//UTCDateTime/*/{part}", ""))
                for part in ("Year", "Month", "Day", "Hour", "Minute", "Second")
            )
            theirs = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        except (MoveError, ValueError, OverflowError):
            return False  # it does not tell, so our own time has to do
        before, self._skew = self._skew, theirs - datetime.now(UTC)
        return abs(self._skew - before) > timedelta(seconds=2)

    def _call(
        self, service: str, operation: str, arguments: Mapping[str, Content], signed: bool = True
    ) -> Element:
        login = self._ptz.username, self._ptz.password.get_secret_value()
        token = UsernameToken(*login, os.urandom(16), datetime.now(UTC) + self._skew)
        self._trace(f"> {operation} {arguments or ''}")
        message = soap.request(service, operation, arguments, token if signed and login[0] else None)
        status, data = self._post(service, operation, message)
        answer = soap.read_answer(data)
        self._trace(f"< {status} {_outline(answer) if isinstance(answer, Element) else answer or 'not SOAP'}")
        if status in (401, 403) or (isinstance(answer, SoapFault) and answer.refuses_login):
            raise LoginRefused(f"{self._camera} refused the login: check username and password")
        if isinstance(answer, SoapFault):
            raise MoveError(f"{self._camera} refused {operation}: {answer.reason}")
        if answer is None and (data.strip() or status >= 300):  # some answer a command with nothing
            raise NoAnswer(f"{self._camera} answers {operation} with something that is not ONVIF")
        return Element("Body") if answer is None else answer

    def _post(self, service: str, operation: str, message: bytes) -> tuple[int, bytes]:
        if self._http is None:
            raise LinkError(f"{self._camera} is not connected")
        address = f"{self._url.scheme}://{self._url.netloc}{self._paths[service]}"
        action = f'"{NAMESPACES[service]}/{operation}"'
        headers = {
            "Content-Type": f"application/soap+xml; charset=utf-8; action={action}",
            "SOAPAction": action,
        }
        data = b""
        try:
            with self._http.stream("POST", address, content=message, headers=headers) as response:
                deadline = time.monotonic() + self._timeout
                for part in response.iter_bytes():
                    data += part
                    if len(data) > _LARGEST_ANSWER or time.monotonic() > deadline:
                        raise LinkError(f"{self._camera} never finishes its answer to {operation}")
        except httpx.TimeoutException:
            raise LinkError(f"{self._camera} does not answer {operation}") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise LinkError(f"{self._camera} has a certificate that this unit does not trust") from None
            raise LinkError(f"{self._camera} cannot be reached: check its power, address and port") from None
        except (LookupError, ValueError, NotImplementedError):  # from httpx, on an odd digest challenge
            raise LoginRefused(f"{self._camera} asks for a kind of login that this unit lacks") from None
        return response.status_code, data

    def _trace(self, text: str) -> None:
        """Some cameras write a login into the stream addresses that they give."""
        line = re.sub(r"(?<=://)\S*@", "", " ".join(text.split()))
        password = self._ptz.password.get_secret_value()
        self._show((line.replace(password, "***") if password else line)[:400])


def _system_trust() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.verify_flags &= (
        ~ssl.VERIFY_X509_STRICT
    )  # on since Python 3.13; it refuses most home-made authorities
    return context


def _outline(answer: Element) -> str:
    leaves = (element for element in answer.iter() if element.text or element.attrib)
    return ", ".join(f"{leaf.tag} {leaf.text or ' '.join(leaf.attrib.values())}" for leaf in leaves) or "done"

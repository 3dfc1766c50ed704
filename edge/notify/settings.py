"""The [[notify]] tables of unit.toml."""

import base64
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias
from urllib.parse import SplitResult, urlsplit

from pydantic import Field, IPvAnyAddress, SecretStr, field_validator, model_validator

from edge.model.commands import LONGEST_PAUSE_MINUTES
from edge.model.event_type import EventType
from edge.model.events import Event, FireEvent
from edge.notify import template
from edge.section import Section

LAST_DC09_ZONE = 999
# What ends each standing condition.
RESTORES = {
    EventType.RESET: EventType.ALARM,
    EventType.TROUBLE_CLEARED: EventType.TROUBLE_RAISED,
    EventType.PAUSE_ENDED: EventType.PAUSE_STARTED,
}


def _address(url: str, *schemes: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        if parts.scheme in schemes and parts.hostname and parts.port != 0 and not re.search(r"\s", url):
            return parts
    except ValueError:  # its text may quote a password
        pass
    raise ValueError(f"must look like {' or '.join(f'{scheme}://host:port' for scheme in schemes)}")


class _Channel(Section):
    name: str | None = Field(None, min_length=1, max_length=60)
    """For troubles and listings. By default the kind: `webhook`, `webhook-2`."""
    events: frozenset[EventType] | None = None
    """The [event types to carry](integrate.md#channels). By default, all."""

    @field_validator("events", mode="before")
    @classmethod
    def _are_sent(cls, events: object) -> object:
        sent = [each.value for each in EventType if each.sent]
        listed = isinstance(events, list | tuple | set | frozenset) and all(each in sent for each in events)
        if not (listed or events is None):
            raise ValueError(f"should be a list in square brackets, of any of {', '.join(map(repr, sent))}")
        return events

    def lists(self, type: EventType) -> bool:
        return self.events is None or type in self.events

    def admits(self, event: Event) -> bool:
        # Those who were not told of a suspect are not told what became of it.
        of_a_suspect = isinstance(event, FireEvent) and event.alarmed is False
        return self.lists(event.type) and (self.lists(EventType.SUSPECT) or not of_a_suspect)

    def addresses(self) -> list[str | None]:
        """What tells each of its destinations from another's. They may hold secrets."""
        return [None]


class _Panel(_Channel):
    """Its receiver shows a condition until it ends, so no filter may part an end from its beginning."""

    @field_validator("events")
    @classmethod
    def _with_their_ends(cls, events: frozenset[EventType] | None) -> frozenset[EventType] | None:
        if events is None:
            return None
        for end, beginning in RESTORES.items():
            if end in events and beginning not in events:
                raise ValueError(f"{end} needs {beginning}")
        return events | {end for end, beginning in RESTORES.items() if beginning in events}


class WebhookSettings(_Channel):
    kind: Literal["webhook"] = "webhook"
    url: SecretStr  # many receivers put a token in the path, and others in a header or the body
    """`http://` or `https://`."""
    secret: SecretStr | None = None
    """Signs each request: `whsec_` and the output of `openssl rand -base64 24`."""
    method: Literal["POST", "PUT", "PATCH", "GET"] = "POST"
    """`GET` has no body."""
    headers: dict[str, SecretStr] = Field({}, max_length=50)
    """Such as `{ Authorization = "credential:token" }`."""
    username: str | None = None
    """An HTTP login."""
    password: SecretStr | None = None
    """For that login."""
    auth: Literal["basic", "digest"] = "basic"
    """Basic over `http://` shows the password to the network."""
    body: SecretStr | None = Field(None, max_length=20_000)
    """A [template](integrate.md#templates) of up to 20,000 characters, in place of the event."""
    camera_ids: dict[str, str] = Field({})
    """What the receiver calls each camera, by its name here. List them all."""
    failure_text: str | None = Field(None, min_length=1, max_length=200)
    """Words in the first 64 kB of a 2xx answer that mean a refusal."""
    format: Literal["json", "cap"] = "json"
    """`cap` is CAP 1.2."""
    pictures: bool = True
    """Whether to send them."""
    heartbeat: float | None = Field(None, ge=0)
    """Seconds; 0 sends none. By default 30, but none with a template, `GET`, or `events` that lack it."""
    timeout: float = Field(5, gt=0, le=120)
    """Seconds for the whole request and answer. Pictures add one for each 32 kB."""
    ca_file: Path | None = None
    """The authority that signed the receiver's certificate, if not the system's."""

    def addresses(self) -> list[str | None]:
        return [self.url.get_secret_value()]

    @property
    def content_type(self) -> str:
        given = (value for name, value in self.headers.items() if name.lower() == "content-type")
        usual = "application/cap+xml" if self.format == "cap" else "application/json"
        return next(given, SecretStr(usual)).get_secret_value()

    @property
    def heartbeat_interval(self) -> float:
        """Another maker's system would take a heartbeat for an event, so it gets none unasked."""
        if self.heartbeat is not None:
            return self.heartbeat
        foreign = (
            self.body is not None or self.method == "GET" or template.fields_in(self.url.get_secret_value())
        )
        return 30 if self.lists(EventType.HEARTBEAT) and (self.events or not foreign) else 0

    @field_validator("url")
    @classmethod
    def _is_http(cls, url: SecretStr) -> SecretStr:
        template.check_fields(text := url.get_secret_value())
        hosts = {
            _address(template.fill_url(text, values), "https", "http").netloc
            for values in (lambda _: "1", lambda _: "2")
        }
        if len(hosts) > 1:
            raise ValueError("a field may stand only in the path or the query")
        return url

    @field_validator("secret")
    @classmethod
    def _is_standard(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret is not None:
            signing_key(secret)
        return secret

    @field_validator("method", mode="before")
    @classmethod
    def _in_capitals(cls, method: object) -> object:
        return method.upper() if isinstance(method, str) else method

    @field_validator("headers")
    @classmethod
    def _are_headers(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        for name, value in headers.items():
            if not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
                raise ValueError("a header's name has only letters, digits and hyphens, with no colon")
            if re.fullmatch(r"(?i)content-length|transfer-encoding|webhook-(id|timestamp|signature)", name):
                raise ValueError(f"the unit sets {name} itself")
            if not re.fullmatch(r"[ -~]*", value.get_secret_value()):
                raise ValueError(f"{name} must be one line of ASCII")
            template.check_fields(value.get_secret_value())
        return headers

    @field_validator("body")
    @classmethod
    def _has_known_fields(cls, body: SecretStr | None) -> SecretStr | None:
        if body is not None:
            template.check_fields(body.get_secret_value(), (*template.FIELDS, *template.PICTURES))
        return body

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.username is None and (self.password is not None or self.auth != "basic"):
            raise ValueError("password and auth need username")
        if self.username is not None and "authorization" in map(str.lower, self.headers):
            raise ValueError("give username or an Authorization header, not both")
        if (self.body is not None) + (self.format == "cap") + (self.method == "GET") > 1:
            raise ValueError('give only one of body, format = "cap" and method = "GET"')
        if self.body:
            template.check_body(self.body.get_secret_value(), self.content_type)
        texts = (each.get_secret_value() for each in (self.url, self.body, *self.headers.values()) if each)
        if not self.camera_ids and any("camera_id" in template.fields_in(text) for text in texts):
            raise ValueError("the field camera_id needs camera_ids")
        return self


def signing_key(secret: SecretStr) -> bytes:
    text = secret.get_secret_value().removeprefix("whsec_").rstrip("=")
    if not re.fullmatch(r"[A-Za-z0-9+/]{22,}", text) or len(text) % 4 == 1:
        raise ValueError("must be whsec_ and at least 16 bytes in base64, as from `openssl rand -base64 24`")
    return base64.b64decode(text + "==")


class BrokerSettings(Section):
    url: str
    """`mqtts://HOST` (port 8883), or `mqtt://HOST` (1883) without TLS."""
    username: str | None = None
    """The broker's login."""
    password: SecretStr | None = None
    """For that login."""
    ca_file: Path | None = None
    """The authority that signed the broker's certificate, if not the system's."""
    cert_file: Path | None = None
    """A client certificate."""
    key_file: Path | None = None
    """Its key."""
    prefix: str = Field("flamewatch", pattern=r"^[\w.-]+(/[\w.-]+)*$")
    """The start of every topic."""
    timeout: float = Field(5, gt=0, le=120)
    """Seconds to connect, and as long again to confirm."""

    @field_validator("url")
    @classmethod
    def _is_broker(cls, url: str) -> str:
        if "@" in url:
            raise ValueError("must hold no login: use the keys username and password")
        _address(url, "mqtts", "mqtt")
        return url

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.ca_file or self.cert_file) and urlsplit(self.url).scheme != "mqtts":
            raise ValueError("certificates need a url that starts with mqtts://")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        if self.password and not self.username:
            raise ValueError("password needs username")
        return self


class MqttSettings(_Channel, BrokerSettings):
    kind: Literal["mqtt"] = "mqtt"
    pictures: bool = True
    """Whether to send them."""
    commands: bool = True
    """Whether to obey them."""
    home_assistant: bool = False
    """Announces the unit by discovery."""
    pause_minutes: float = Field(60, gt=0, le=LONGEST_PAUSE_MINUTES)
    """The length of a pause set from Home Assistant."""
    heartbeat: float = Field(10, gt=0)
    """Seconds between state messages."""

    def addresses(self) -> list[str | None]:
        return [f"{self.url} {self.prefix}"]


class Dc09Settings(_Panel):
    kind: Literal["dc09"] = "dc09"
    url: str
    """`tcp://HOST:PORT` or `udp://HOST:PORT`."""
    account: str = Field(pattern=r"^[0-9A-Fa-f]{3,16}$")
    """3 to 16 hex digits."""
    receiver: str = Field("0", pattern=r"^[0-9A-Fa-f]{1,6}$")
    """The `R` field."""
    line: str = Field("0", pattern=r"^[0-9A-Fa-f]{1,6}$")
    """The `L` field."""
    format: Literal["sia", "contact-id"] = "sia"
    """SIA-DCS or Contact ID."""
    area: int = Field(1, ge=0, le=99)
    """The partition."""
    zone: int = Field(1, ge=0, le=LAST_DC09_ZONE)
    """The zone of tests and of the whole unit's troubles. A camera's is this + its `number` − 1."""
    # Thirty-two hex digits would be a valid key either way, so the installer says which is meant.
    key_hex: SecretStr | None = None
    """An AES key as 32, 48 or 64 hex digits."""
    key_text: SecretStr | None = None
    """Or as 16, 24 or 32 characters, as Home Assistant has it."""
    heartbeat: float = Field(60, ge=0)
    """Seconds between link tests; 0 sends none."""
    timeout: float = Field(5, gt=0, le=120)
    """Seconds to connect, and as long again to confirm."""

    def addresses(self) -> list[str | None]:
        return [f"{self.url} {self.account}"]

    @field_validator("url")
    @classmethod
    def _is_receiver(cls, url: str) -> str:
        if not _address(url, "tcp", "udp").port:
            raise ValueError("needs the receiver's port, as in tcp://host:port")
        return url

    @model_validator(mode="after")
    def _has_a_good_key(self) -> Self:
        if self.key_hex is not None and self.key_text is not None:
            raise ValueError("give key_hex or key_text, not both")
        if self.key is not None and len(self.key) not in (16, 24, 32):
            raise ValueError("key_hex must be 32, 48 or 64 hex digits, and key_text 16, 24 or 32 characters")
        return self

    @property
    def key(self) -> bytes | None:
        if self.key_hex is not None:
            return bytes.fromhex(self.key_hex.get_secret_value())
        return None if self.key_text is None else self.key_text.get_secret_value().encode()


SerialLine: TypeAlias = Literal["rts", "dtr", "txd"]


class RelaySettings(_Panel):
    kind: Literal["relay"] = "relay"
    port: str | None = None
    """A serial adapter of its own, or `rfc2217://HOST:PORT`."""
    alarm_line: SerialLine = "rts"
    """The adapter's line for that relay. `txd` is held in break."""
    trouble_line: SerialLine = "dtr"
    """Likewise."""
    pause_line: SerialLine | None = None
    """Likewise."""
    chip: str | None = None
    """In place of `port`, a GPIO chip such as `/dev/gpiochip0`."""
    alarm_pin: int | None = Field(None, ge=0)
    """The chip's line for that relay."""
    trouble_pin: int | None = Field(None, ge=0)
    """Likewise."""
    pause_pin: int | None = Field(None, ge=0)
    """Likewise."""
    active_low: bool = False
    """For GPIO boards that energise on a low level."""
    test_closes_alarm: bool = False
    """A test moves the alarm relay too. Put the panel in test first."""

    @model_validator(mode="after")
    def _is_wired(self) -> Self:
        if bool(self.port) == bool(self.chip):
            raise ValueError("give either port (a serial line) or chip (GPIO)")
        if self.chip and self.alarm_pin is None:
            raise ValueError("chip needs alarm_pin")
        lines, pins = ("alarm_line", "trouble_line", "pause_line"), ("alarm_pin", "trouble_pin", "pause_pin")
        own, foreign = (pins, lines) if self.chip else (lines, (*pins, "active_low"))
        if given := sorted(
            key for key in foreign if getattr(self, key) != type(self).model_fields[key].default
        ):
            raise ValueError(f"{given[0]} does not go with {'chip' if self.chip else 'port'}")
        used = [line for key in own if (line := getattr(self, key)) is not None]
        if len(set(used)) < len(used):
            raise ValueError("the relays need a line each")
        return self


class ModbusSettings(_Panel):
    kind: Literal["modbus"] = "modbus"
    host: IPvAnyAddress = Field("127.0.0.1", validate_default=True)
    """Where it listens. Modbus has no login, so open it only to a trusted network."""
    port: int = Field(5020, ge=1, le=65535)
    """For 502, add `CAP_NET_BIND_SERVICE` to the service's `AmbientCapabilities` and
    `CapabilityBoundingSet`."""
    # Numbered here, so that drawing or removing a zone moves no other's address.
    zones: dict[str, Annotated[int, Field(ge=1, le=99, strict=True)]] = Field({})
    """A number from 1 to 99 for each zone to be read, such as `{ "Bay" = 1 }`. Zones that share one are read
    as one."""
    timeout: float = Field(60, ge=0)
    """Seconds without a read that are a trouble; 0 never."""


class AppriseSettings(_Channel):
    kind: Literal["apprise"] = "apprise"
    url: SecretStr
    """An [Apprise URL](https://github.com/caronc/apprise)."""
    events: frozenset[EventType] = frozenset(each for each in EventType if each.sent) - {
        EventType.SUSPECT,
        EventType.HEARTBEAT,
    }
    """By default, all but `fire.suspect` and `heartbeat`."""
    pictures: bool = True
    """The wide picture, and each alarm's first zoom picture."""
    repeat_minutes: float = Field(3, ge=0)
    """An alarm repeats until it is acknowledged or reset; 0 never."""

    @field_validator("url")
    @classmethod
    def _is_known(cls, url: SecretStr) -> SecretStr:
        from edge.notify.recipients import services_for  # Apprise is slow to import

        services_for(url)
        return url

    def addresses(self) -> list[str | None]:
        from edge.notify.recipients import addresses_for

        return [*addresses_for(self.url)]


@dataclass(frozen=True)
class UnusableSettings:
    """Stands in for a table with a mistake in it."""

    name: str
    why: str
    kind: Literal["unusable"] = "unusable"

    def lists(self, type: EventType) -> bool:
        return False  # nothing reaches anybody through it

    def admits(self, event: Event) -> bool:
        return True  # to wait until it is mended

    def addresses(self) -> list[str | None]:
        return [None]


ChannelSettings: TypeAlias = Annotated[
    WebhookSettings | MqttSettings | Dc09Settings | RelaySettings | ModbusSettings | AppriseSettings,
    Field(discriminator="kind"),
]
AnyChannelSettings: TypeAlias = ChannelSettings | UnusableSettings


def by_name(channels: Sequence[AnyChannelSettings]) -> dict[str, AnyChannelSettings]:
    """Those without a name get "webhook", "webhook-2" and so on."""
    named: dict[str, AnyChannelSettings] = {}
    seen: Counter[str] = Counter()
    for channel in channels:
        name = stem = channel.name or channel.kind
        while name in named:
            seen[stem] += 1
            name = f"{stem}-{seen[stem] + 1}"
        named[name] = channel
    return named

"""The [[notify]] tables of unit.toml."""

import base64
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias
from urllib.parse import SplitResult, urlsplit

from pydantic import Field, SecretStr, field_validator, model_validator

from edge.model.event_type import EventType
from edge.section import Section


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

    def addresses(self) -> list[str | None]:
        """What tells each of its destinations from another's. They may hold secrets."""
        return [None]


class WebhookSettings(_Channel):
    kind: Literal["webhook"] = "webhook"
    url: SecretStr  # many receivers put a token in the path
    secret: SecretStr
    format: Literal["json", "cap"] = "json"
    pictures: bool = True
    heartbeat: float = Field(30, ge=0)  # seconds; 0 sends none
    timeout: float = Field(5, gt=0, le=120)
    ca_file: Path | None = None

    def addresses(self) -> list[str | None]:
        return [self.url.get_secret_value()]

    @field_validator("url")
    @classmethod
    def _is_http(cls, url: SecretStr) -> SecretStr:
        _address(url.get_secret_value(), "https", "http")
        return url

    @field_validator("secret")
    @classmethod
    def _is_standard(cls, secret: SecretStr) -> SecretStr:
        signing_key(secret)
        return secret


def signing_key(secret: SecretStr) -> bytes:
    text = secret.get_secret_value().removeprefix("whsec_").rstrip("=")
    if not re.fullmatch(r"[A-Za-z0-9+/]{22,}", text) or len(text) % 4 == 1:
        raise ValueError("must be whsec_ and at least 16 bytes in base64, as from `openssl rand -base64 24`")
    return base64.b64decode(text + "==")


class BrokerSettings(Section):
    url: str
    username: str | None = None
    password: SecretStr | None = None
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    prefix: str = Field("flamewatch", pattern=r"^[\w.-]+(/[\w.-]+)*$")
    timeout: float = Field(5, gt=0, le=120)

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
    commands: bool = True
    home_assistant: bool = False
    heartbeat: float = Field(10, gt=0)

    def addresses(self) -> list[str | None]:
        return [f"{self.url} {self.prefix}"]


class Dc09Settings(_Channel):
    kind: Literal["dc09"] = "dc09"
    url: str
    account: str = Field(pattern=r"^[0-9A-Fa-f]{3,16}$")
    receiver: str = Field("0", pattern=r"^[0-9A-Fa-f]{1,6}$")
    line: str = Field("0", pattern=r"^[0-9A-Fa-f]{1,6}$")
    format: Literal["sia", "contact-id"] = "sia"
    area: int = Field(1, ge=0, le=99)
    zone: int = Field(1, ge=0, le=999)
    # Thirty-two hex digits would be a valid key either way, so the installer says which is meant.
    key_hex: SecretStr | None = None
    key_text: SecretStr | None = None
    heartbeat: float = Field(60, ge=0)
    timeout: float = Field(5, gt=0, le=120)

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


class RelaySettings(_Channel):
    kind: Literal["relay"] = "relay"
    port: str | None = None
    alarm_line: SerialLine = "rts"
    trouble_line: SerialLine = "dtr"
    chip: str | None = None
    alarm_pin: int | None = Field(None, ge=0)
    trouble_pin: int | None = Field(None, ge=0)
    active_low: bool = False
    test_closes_alarm: bool = False

    @model_validator(mode="after")
    def _is_wired(self) -> Self:
        if bool(self.port) == bool(self.chip):
            raise ValueError("give either port (a serial line) or chip (GPIO)")
        if self.chip and self.alarm_pin is None:
            raise ValueError("chip needs alarm_pin")
        foreign = {"alarm_line", "trouble_line"} if self.chip else {"alarm_pin", "trouble_pin", "active_low"}
        if given := sorted(
            key for key in foreign if getattr(self, key) != type(self).model_fields[key].default
        ):
            raise ValueError(f"{given[0]} does not go with {'chip' if self.chip else 'port'}")
        if self.alarm_line == self.trouble_line or (self.chip and self.alarm_pin == self.trouble_pin):
            raise ValueError("the alarm and the trouble need a line each")
        return self


class AppriseSettings(_Channel):
    kind: Literal["apprise"] = "apprise"
    url: SecretStr
    events: frozenset[EventType] = frozenset(EventType) - {EventType.SUSPECT, EventType.HEARTBEAT}
    pictures: bool = True
    repeat_minutes: float = Field(3, ge=0)  # 0 repeats nothing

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

    def addresses(self) -> list[str | None]:
        return [None]


ChannelSettings: TypeAlias = Annotated[
    WebhookSettings | MqttSettings | Dc09Settings | RelaySettings | AppriseSettings,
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

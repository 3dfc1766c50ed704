"""The [wide] and [zoom] tables."""

import re
from pathlib import Path
from typing import Literal, Self
from urllib.parse import quote

from pydantic import Field, SecretStr, ValidationInfo, field_validator, model_validator

from edge.schedule import Hours
from edge.section import Section

SCHEMES = ("rtsp", "rtsps", "http", "https")

_HOST = r"(?:[\w.-]+|\[[\w:.%]+\])(?::\d{1,5})?(?:[/?].*)?"
_BARE_URL = re.compile(rf"(?P<scheme>\w+)://(?P<rest>{_HOST})")
_LOGIN_URL = re.compile(rf"(?P<scheme>\w+)://(?P<user>[^:/]*)(?::(?P<password>.*))?@(?P<rest>{_HOST})")
_ENCODED = re.compile(r"(?:[\w.~!$&'()*+,;=:-]|%[0-9A-Fa-f]{2})*", re.ASCII)


def _split(url: str) -> re.Match[str] | None:
    return _BARE_URL.fullmatch(url) or _LOGIN_URL.fullmatch(url)


def _encode_once(part: str) -> str:
    """People paste logins into a URL both raw and percent-encoded."""
    return part if _ENCODED.fullmatch(part) else quote(part, safe="")


class CameraSettings(Section):
    source: SecretStr
    """`rtsp://` or `rtsps://` (H.264 or H.265), `http://` or `https://` (MJPEG), a V4L2 device, or a file,
    which is looped."""
    username: str | None = None
    """The camera's login."""
    password: SecretStr | None = None
    """Exactly as you would type it."""
    rotate: Literal[0, 90, 180, 270] = 0
    """Degrees clockwise. After a change, redraw the areas, calibrate, and run `flamewatch check
    --accept-view`."""
    size: str | None = Field(None, pattern=r"^\d{2,4}x\d{2,4}$")
    """V4L2 only, such as `"1280x720"`. What is left out stays as the device is set."""
    fps: int | None = Field(None, ge=5, le=60)
    """V4L2 only."""
    format: str | None = None
    """V4L2 only, such as `"mjpeg"`."""

    @field_validator("source")
    @classmethod
    def _check_source(cls, secret: SecretStr, info: ValidationInfo) -> SecretStr:
        source = secret.get_secret_value().strip()
        if "://" in source:
            url = _split(source)
            if not url or url["scheme"].lower() not in SCHEMES:
                raise ValueError(f"write it as rtsp://host[:port]/path; {', '.join(SCHEMES)} are understood")
            return SecretStr(url["scheme"].lower() + source[url.end("scheme") :])
        if not source or re.search(r":.*@", source):
            raise ValueError("give a URL that starts with rtsp:// or http://, a /dev/video device or a file")
        return SecretStr(str((info.context or {}).get("folder", Path()) / source))

    @model_validator(mode="after")
    def _check_login(self) -> Self:
        url = _split(self.source.get_secret_value())
        if self.password and not self.username:
            raise ValueError("a password needs a username")
        if self.username and url and url.re is _LOGIN_URL:
            raise ValueError("give the login in source, or as username and password, but not both")
        if url and (self.size or self.fps or self.format):
            raise ValueError("size, fps and format are for V4L2 devices; set a stream's in the camera")
        return self

    def address(self) -> str:
        """What to open. It holds the password, so it is never shown."""
        source = self.source.get_secret_value()
        url = _split(source)
        if url and url.re is _LOGIN_URL:
            login = f"{_encode_once(url['user'])}:{_encode_once(url['password'] or '')}"
        elif url and self.username:
            password = self.password.get_secret_value() if self.password else ""
            login = f"{quote(self.username, safe='')}:{quote(password, safe='')}"
        else:
            return source
        return f"{url['scheme']}://{login}@{url['rest']}"

    def shown(self) -> str:
        from edge.capture.source import redact  # reading the settings should not wait for FFmpeg

        return redact(self.address())

    def same_camera(self, other: "CameraSettings") -> bool:
        return all(getattr(self, key) == getattr(other, key) for key in CameraSettings.model_fields)

    def device_options(self) -> dict[str, str]:
        asked = {"video_size": self.size, "framerate": self.fps, "input_format": self.format}
        return {name: str(value) for name, value in asked.items() if value}


class WideSettings(CameraSettings):
    monochrome_hours: Hours | None = None
    """[Hours](configure.md#hours) in which a picture without colour is no trouble."""
    dark_hours: Hours | None = None
    """Hours in which an unlit picture is no trouble, provided that its noise shows the camera alive."""

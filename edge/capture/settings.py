"""The [wide] and [zoom] tables."""

import re
from pathlib import Path
from typing import Literal, Self
from urllib.parse import quote

from pydantic import Field, SecretStr, ValidationInfo, field_validator, model_validator

from edge.capture.address import split_url, with_login_encoded
from edge.schedule import Hours
from edge.section import Section

SCHEMES = ("rtsp", "rtsps", "http", "https")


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
            url = split_url(source)
            if not url or url["scheme"].lower() not in SCHEMES:
                raise ValueError(f"write it as rtsp://host[:port]/path; {', '.join(SCHEMES)} are understood")
            return SecretStr(url["scheme"].lower() + source[url.end("scheme") :])
        if not source or re.search(r":.*@", source):
            raise ValueError("give a URL that starts with rtsp:// or http://, a /dev/video device or a file")
        return SecretStr(str((info.context or {}).get("folder", Path()) / source))

    @model_validator(mode="after")
    def _check_login(self) -> Self:
        url = split_url(self.source.get_secret_value())
        if self.password and not self.username:
            raise ValueError("a password needs a username")
        if self.username and url and "user" in url.groupdict():
            raise ValueError("give the login in source, or as username and password, but not both")
        if url and (self.size or self.fps or self.format):
            raise ValueError("size, fps and format are for V4L2 devices; set a stream's in the camera")
        return self

    def address(self) -> str:
        """What to open. It holds the password, so it is never shown."""
        source = self.source.get_secret_value()
        url = split_url(source)
        if not (url and self.username):
            return with_login_encoded(source)
        password = self.password.get_secret_value() if self.password else ""
        return f"{url['scheme']}://{quote(self.username, safe='')}:{quote(password, safe='')}@{url['rest']}"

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

"""The [web] table."""

import socket
from pathlib import Path
from typing import Self

from pydantic import Field, IPvAnyAddress, SecretStr, model_validator

from edge.section import Section


class WebSettings(Section):
    host: IPvAnyAddress = Field("127.0.0.1", validate_default=True)
    """`"0.0.0.0"` listens on every address, once some user has a password."""
    port: int = Field(8750, ge=1, le=65535)
    """Where it listens."""
    tls: bool | None = None
    """By default on, unless `host` is loopback."""
    cert_file: Path | None = None
    """In PEM, read at the start. By default, self-signed."""
    key_file: Path | None = None
    """Its key."""

    @property
    def secure(self) -> bool:
        return self.tls if self.tls is not None else bool(self.cert_file) or not self.host.is_loopback

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if self.host.version == 6 else str(self.host)
        host = socket.gethostname() if self.host.is_unspecified else host
        return f"{'https' if self.secure else 'http'}://{host}:{self.port}/"

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        if self.cert_file and self.tls is False:
            raise ValueError("cert_file does not go with tls = false")
        return self


class ConsoleSettings(WebSettings):
    metrics_token: SecretStr | None = Field(None, min_length=16)
    """Opens [`/metrics`](api.md#monitoring). At least 16 characters."""

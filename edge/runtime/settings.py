"""The [web] table."""

from pydantic import Field, IPvAnyAddress, SecretStr

from edge.section import Section


class WebSettings(Section):
    host: IPvAnyAddress = Field("127.0.0.1", validate_default=True)
    port: int = Field(8750, ge=1, le=65535)
    metrics_token: SecretStr | None = Field(None, min_length=16)

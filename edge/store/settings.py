"""The [evidence] table of unit.toml, and the keys that room.toml shares with it."""

from pydantic import Field

from edge.section import Section


class RetentionSettings(Section):
    quota_mb: float = Field(2000, ge=1)
    media_days: float | None = Field(None, ge=1, le=36500)
    record_days: float | None = Field(None, ge=1, le=36500)


class EvidenceSettings(RetentionSettings):
    clip_before: float = Field(10, ge=0, le=60)  # seconds
    clip_after: float = Field(10, ge=0, le=60)

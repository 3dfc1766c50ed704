"""The [evidence] table of unit.toml, and the keys that room.toml shares with it."""

from pydantic import Field

from edge.section import Section


class RetentionSettings(Section):
    quota_mb: float = Field(2000, ge=1)
    """For [pictures and clips](operate.md#evidence-and-retention)."""
    media_days: float | None = Field(None, ge=1, le=36500)
    """Deletes older pictures and clips."""
    record_days: float | None = Field(None, ge=1, le=36500)
    """Deletes older incidents and log entries."""


class EvidenceSettings(RetentionSettings):
    clip_before: float = Field(10, ge=0, le=60)
    """Seconds of clip before an alarm."""
    clip_after: float = Field(10, ge=0, le=60)
    """Seconds after it."""

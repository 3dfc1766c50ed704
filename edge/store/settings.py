"""The [evidence] table of unit.toml."""

from pydantic import Field

from edge.section import Section


class EvidenceSettings(Section):
    quota_mb: float = Field(2000, ge=1)
    clip_before: float = Field(10, ge=0, le=60)  # seconds
    clip_after: float = Field(10, ge=0, le=60)

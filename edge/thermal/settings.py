"""The [thermal] table."""

from pathlib import Path

from pydantic import Field

from edge.section import Section


class ThermalSettings(Section):
    sensor: Path | None = None
    """A file of millidegrees. By default, the hottest CPU sensor."""
    hot: float = Field(75.0, ge=40, le=110)
    """°C at which [analysis slows](operate.md#heat). Keep it under the board's own throttling."""
    keep_days: int = Field(30, ge=1, le=366)
    """Days of thermal log to keep."""

"""room.toml."""

from pathlib import Path

from pydantic import Field

from edge.notify.settings import BrokerSettings
from edge.section import Section
from edge.store.settings import RetentionSettings
from edge.web.settings import WebSettings


class RoomSettings(RetentionSettings):
    state_dir: Path = Path("room-state")
    """For its history, pictures, users and list of units."""


class RoomWebSettings(WebSettings):
    port: int = Field(8760, ge=1, le=65535)
    """Where it listens."""


class RoomConfig(Section):
    broker: BrokerSettings
    room: RoomSettings = RoomSettings.model_construct()
    web: RoomWebSettings = Field(default_factory=lambda: RoomWebSettings.model_validate({}))

"""The [[privacy]] tables, as what each camera's pictures must hide."""

from edge.config import Config
from edge.pictures import Hidden, hidden_by


def hidden_in(config: Config, camera: str) -> Hidden | None:
    return hidden_by([each.area().points for each in config.areas_of(camera, config.privacy)])

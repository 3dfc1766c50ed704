"""The detector's options, apart from the detector so that naming them imports nothing heavy."""

from enum import StrEnum


class Method(StrEnum):
    FUSED = "fused"
    FOREST = "forest"
    FLOW = "flow"
    WORDS = "words"
    DYNAMICS = "dynamics"
    CORNERS = "corners"


class Sensitivity(StrEnum):
    LOW = "low"
    NORMAL = "normal"
    HIGH = "high"

"""The names of the stress trials, apart from their code so that `--help` imports nothing heavy."""

from enum import StrEnum


class Stress(StrEnum):
    ALL = "all"
    FIVE_FPS = "5fps"
    HALF_SIZE = "half-size"
    COMPRESSION = "compression"
    NOISE = "noise"
    BRIGHTER = "brighter"
    DARKER = "darker"
    SHAKE = "shake"
    MONOCHROME = "monochrome"
    LAMP = "lamp"
    BEACON = "beacon"
    PICTURE = "picture"
    SMALL = "small"
    IGNITION = "ignition"

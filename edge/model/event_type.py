"""The types of event. They stand apart so that the detector's users need not load the wire schema."""

from enum import StrEnum


class EventType(StrEnum):
    SUSPECT = "fire.suspect"
    ALARM = "fire.alarm"
    UPDATE = "fire.update"
    GONE = "fire.gone"
    ACKNOWLEDGED = "fire.acknowledged"
    RESET = "fire.reset"
    TROUBLE_RAISED = "trouble.raised"
    TROUBLE_CLEARED = "trouble.cleared"
    PAUSE_STARTED = "pause.started"
    PAUSE_ENDED = "pause.ended"
    TEST = "test"
    HEARTBEAT = "heartbeat"
    # These are recorded, and sent to no channel.
    PEAK = "fire.peak"
    HELD = "flame.held"

    @property
    def sent(self) -> bool:
        return self not in _RECORDED_ONLY


_RECORDED_ONLY = frozenset({EventType.PEAK, EventType.HELD})

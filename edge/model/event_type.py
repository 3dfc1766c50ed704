"""The types of event. They stand apart so that the detector's users need not load the wire schema."""

from enum import StrEnum

# What was done to the unit.
AUDIT_KINDS = ("unit", "settings", "zone", "mask", "memory", "login", "media")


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
    STARTED = "unit.started"
    STOPPED = "unit.stopped"
    BACKED_UP = "unit.backed_up"
    RESTORED = "unit.restored"
    SETTINGS_CHANGED = "settings.changed"
    ZONE_ADDED = "zone.added"
    ZONE_CHANGED = "zone.changed"
    ZONE_REMOVED = "zone.removed"
    MASK_ADDED = "mask.added"
    MASK_CHANGED = "mask.changed"
    MASK_REMOVED = "mask.removed"
    MEMORY_TAUGHT = "memory.taught"
    MEMORY_FORGOTTEN = "memory.forgotten"
    LOGIN_ACCEPTED = "login.accepted"
    LOGIN_REFUSED = "login.refused"
    MEDIA_KEPT = "media.kept"
    MEDIA_RELEASED = "media.released"
    MEDIA_DELETED = "media.deleted"
    MEDIA_EXPIRED = "media.expired"
    ABANDONED = "fire.abandoned"  # its unit was removed from a room

    @property
    def sent(self) -> bool:
        return self not in _RECORDED_ONLY and self.partition(".")[0] not in AUDIT_KINDS


_RECORDED_ONLY = frozenset({EventType.PEAK, EventType.HELD, EventType.ABANDONED})

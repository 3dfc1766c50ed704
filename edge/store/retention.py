"""Deleting media and records that have passed their age limits.

Age is the time for which the unit has run since. The wall clock has no say, so one that jumps to 1970 or 2099
ages nothing. Each hour, the table `ages` gets the running time and the newest event.
"""

from collections.abc import Iterable

from edge.store.database import KIND_OF_EVENT, Database
from edge.store.media import Media
from edge.store.settings import RetentionSettings

SWEEP_EVERY_S = 3600.0
_DAY_S = 86400.0


class Retention:
    def __init__(self, t: float) -> None:
        self.closing = False  # the running time must be noted now
        self.more_to_prune = False
        self._noted = t
        self._swept_for: RetentionSettings | None = None
        self._expired = 0  # the `seq` up to which records are still to be deleted

    def step(self, database: Database, media: Media, settings: RetentionSettings, t: float) -> int:
        """Every file's event must be in the database. Returns how many files went."""
        count = 0
        if self.closing or settings is not self._swept_for or t - self._noted >= SWEEP_EVERY_S:
            _note_running_time(database, t - self._noted)
            self._noted = t
            self._expired = _older_than(database, settings.record_days)
            # Media never outlive their record.
            count = _expire_media(
                database, media, max(_older_than(database, settings.media_days), self._expired)
            )
            self._swept_for = settings
        self.more_to_prune = database.prune((id for _, id in media.kept()), self._expired)
        self._expired = self._expired if self.more_to_prune else 0
        return count


def spare_unrecorded(database: Database, incident_ids: Iterable[str]) -> None:
    """Media without a record pass for older than the database. If it is a backup's, they may be newer."""
    if any(not database.rows("SELECT 1 FROM incidents WHERE id = ?", id) for id in incident_ids):
        database.rows("DELETE FROM ages")


def _note_running_time(database: Database, seconds: float) -> None:
    database.rows(
        """REPLACE INTO ages VALUES (
               (SELECT coalesce(max(ran), 0) + ? FROM ages), (SELECT coalesce(max(seq), 0) FROM events))""",
        seconds,
    )


def _older_than(database: Database, days: float | None) -> int:
    """The `seq` up to which events are older than that, or 0."""
    select = "SELECT seq FROM ages WHERE ran <= (SELECT max(ran) FROM ages) - ? ORDER BY ran DESC LIMIT 1"
    return next((int(seq) for (seq,) in database.rows(select, days * _DAY_S)), 0) if days else 0


def _expire_media(database: Database, media: Media, seq: int) -> int:
    """An incident is as young as its last event."""
    if not seq:
        return 0
    incidents = database.rows(
        """SELECT number, id FROM incidents WHERE state != 'closed'
           UNION SELECT incident, incident_id FROM events WHERE seq > ? AND +incident_id IS NOT NULL""",
        seq,
    )
    held = database.rows(f"SELECT id FROM events WHERE {KIND_OF_EVENT} = 'flame' AND seq > ?", seq)
    return media.delete_all_but(set(incidents), {id for (id,) in held})

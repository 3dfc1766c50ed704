"""Which settings have changed since they were last in use, also while the unit was stopped."""

import hmac
import json
import logging
import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field

from edge.errors import FlamewatchError
from edge.model.event_type import EventType
from edge.model.wording import place
from edge.record import Record
from edge.settings_file import with_credentials
from edge.store.writer import StoreWriter
from edge.unit.last_good import SettingsInUse

FILE_NAME = "settings-seen.json"
_AREAS = ("zone", "mask")

log = logging.getLogger(__name__)


class _Seen(Record):
    """Digests, as the tables hold secrets. They stay out of the database, which people pass around."""

    salt: str = Field(default_factory=lambda: secrets.token_hex(16))
    tables: dict[str, str] = Field({})
    areas: dict[str, str] = Field({})  # by the JSON of kind, camera and name


class SettingsAudit:
    def __init__(self, path: Path, store: StoreWriter) -> None:
        self._path = path
        self._store = store
        self._file = store.state_dir / FILE_NAME
        self._seen = _Seen()
        self._started = False
        with suppress(FlamewatchError):
            self._seen = _Seen.read(self._file)

    def note(self, settings: SettingsInUse) -> None:
        """Give those in use, at the start and at each reload."""
        config, tables, _ = settings
        with suppress(FlamewatchError):  # a credential that cannot be read is a trouble already
            tables = with_credentials(tables, self._path.absolute().parent, ())
        old, started, self._started = self._seen, self._started, True
        new = self._seen = _Seen(
            salt=old.salt,
            tables={name: self._digest(table) for name, table in tables.items()},
            areas={key: self._digest(table) for key, table in _areas(tables, next(iter(config.cameras)))},
        )
        if changed := tuple(_differences(old.tables, new.tables)):
            how = (
                "changed" if started else "changed while the unit was stopped" if old.tables else "first seen"
            )
            summary = f"Settings {how}: {', '.join(changed)}"
            self._store.audit(EventType.SETTINGS_CHANGED, summary, tables=changed)
        for key, how in _differences(old.areas, new.areas).items():
            kind, camera, name = json.loads(key)
            at = f" at {place(config.unit.name, str(camera), None)}"
            summary = f"{kind.capitalize()} {name!r}{at} {how} in {self._path.name}"
            self._store.audit(EventType(f"{kind}.{how}"), summary, camera=str(camera), name=str(name))
        try:
            if new != old:
                new.write(self._file)
        except FlamewatchError as error:
            log.warning("This change of settings will be logged again at the next start: %s", error)

    def _digest(self, table: object) -> str:
        text = json.dumps(table, sort_keys=True, default=str)
        return hmac.new(self._seen.salt.encode(), text.encode(), "sha256").hexdigest()


def _areas(tables: dict[str, Any], first_camera: str) -> Iterator[tuple[str, object]]:
    for kind in _AREAS:
        for table in tables[kind] if isinstance(tables.get(kind), list) else ():
            if isinstance(table, dict):
                yield (
                    json.dumps([kind, table.get("camera", first_camera), table.get("name")], default=str),
                    table,
                )


def _differences(old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    changed = (key for key in old | new if old.get(key) != new.get(key))
    return {key: "added" if key not in old else "changed" if key in new else "removed" for key in changed}

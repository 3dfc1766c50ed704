"""The units that the room knows, and which of them a message comes from."""

import secrets
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from pathlib import Path

from pydantic import Field

from edge.record import Record
from edge.room.continuity import Mark
from edge.room.remote_unit import RemoteUnit, twin_name


class RosterFile(Record):
    """So that a dead unit still shows as lost after the room and the broker have both restarted."""

    client_id: str = Field(default_factory=lambda: f"flamewatchroom{secrets.token_hex(4)}")
    began: datetime = Field(default_factory=lambda: datetime.now(UTC))
    units: frozenset[str] = frozenset()
    retired: frozenset[str] = frozenset()
    boards: dict[str, str] = Field({})
    marks: dict[str, Mark] = Field({})


class Roster:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._saved = saved = RosterFile.read(path)
        saved.write(path)
        self.client_id = saved.client_id
        self.retired = set(saved.retired)
        self.units: dict[str, RemoteUnit] = {}
        self._by_given_name: dict[str, list[RemoteUnit]] = {}
        for name in saved.units:
            self.unit(name).board = saved.boards.get(name)

    def __iter__(self) -> Iterator[RemoteUnit]:
        return iter(self.units.values())

    def unit(self, name: str) -> RemoteUnit:
        if name not in self.units:
            mark = self._saved.marks.get(name) or Mark(time=self._saved.began)
            self.retired.discard(name)
            unit = self.units[name] = RemoteUnit(name, mark)
            self._by_given_name.setdefault(unit.given_name, []).append(unit)
        return self.units[name]

    def named(self, given_name: str) -> list[RemoteUnit]:
        return self._by_given_name.get(given_name, [])

    def sender(self, name: str, board: str | None, incidents: Collection[str] = ()) -> RemoteUnit:
        """Another board takes a lost unit's place, unless that would hide an alarm unknown to it."""
        if board and twin_name(name, board) in self.units:
            return self.units[twin_name(name, board)]
        first = self.unit(name)
        if board and first.board not in (None, board):
            alarms = (each.id for each in first.state.incidents if each.in_alarm)
            if not (first.lost and all(id in incidents for id in alarms)):
                first = self.unit(twin_name(name, board))
        first.board = board or first.board
        return first

    def retire(self, unit: RemoteUnit) -> None:
        del self.units[unit.name]
        self._by_given_name[unit.given_name].remove(unit)
        self.retired.add(unit.name)

    def as_file(self) -> RosterFile:
        known = {
            "units": frozenset(self.units),
            "retired": frozenset(self.retired),
            "boards": {each.name: each.board for each in self if each.board},
            "marks": {each.name: each.continuity.mark for each in self if each.continuity.mark.event},
        }
        return self._saved.model_copy(update=known)

    def save(self, file: RosterFile) -> None:
        if file != self._saved:
            file.write(self._path)
            self._saved = file

"""All the pictures and clips on disk: incidents' evidence, false alarms' clips, and flame held back."""

from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path

from edge.errors import FlamewatchError
from edge.model.commands import MediaAction
from edge.model.incident import Incident
from edge.store import held
from edge.store.evidence import KEPT_SHARE, Evidence, folder_of, incident_of
from edge.store.negatives import delete_negatives


class Media:
    def __init__(self, state_dir: Path, seqs: Callable[[Iterable[str]], dict[str, int]]) -> None:
        self.evidence = Evidence(state_dir)
        self._held = held.HeldPictures(state_dir, seqs)
        self._state_dir = state_dir
        self._deleted: deque[Path] = deque(maxlen=100)  # folders, whose whole clip may be yet to come

    def save(self, file: Path, content: bytes, quota: float) -> None:
        if file.parent == self._state_dir / held.FOLDER:
            self._held.save(file, content, quota)
        elif file.parent not in self._deleted:
            self.evidence.make_room(len(content), quota)
            self.evidence.save(file, content)

    def act(self, incident: Incident, action: MediaAction) -> None:
        folder = folder_of(self._state_dir, incident.number, incident.id)
        if action == "keep":
            self.evidence.keep(folder)
        elif action == "release":
            self.evidence.release(folder)
        elif not incident.closed:
            raise FlamewatchError(f"incident {incident.number} is open: reset it first")
        elif folder in self.evidence.kept:
            raise FlamewatchError(f"incident {incident.number} is kept from deletion: release it first")
        else:
            self._deleted.append(folder)
            self.evidence.delete(folder)
            delete_negatives(self._state_dir, lambda number: number == incident.number)

    def kept(self) -> set[tuple[int, str]]:
        """Each incident's number and id."""
        return set(map(incident_of, self.evidence.kept))

    def kept_trouble(self, quota: float) -> str | None:
        if (size := self.evidence.kept_size()) <= KEPT_SHARE * quota:
            return None
        return (
            f"Kept media take {size / 1e6:.0f} MB of a quota of {quota / 1e6:.0f} MB, so other incidents "
            "soon lose theirs"
        )

    def delete_all_but(self, incidents: set[tuple[int, str]], held_events: set[str]) -> int:
        """What is kept stays too. Returns how many files went."""
        spared = incidents | self.kept()
        numbers = {number for number, _ in spared}
        return (
            self.evidence.delete_all_but({id for _, id in spared})
            + delete_negatives(self._state_dir, lambda number: number not in numbers)
            + self._held.delete_all_but(held_events)
        )

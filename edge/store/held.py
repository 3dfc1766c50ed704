"""The pictures of flame that a mask or a pause held back. They belong to no incident."""

from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import quote

from edge.files import write_whole
from edge.store.evidence import is_cramped

FOLDER = Path("held", "v1")
QUOTA_SHARE = 0.1  # of the evidence quota, and on top of it: permitted flame must not displace a fire


def picture_file(state_dir: Path, event_id: str) -> Path:
    return state_dir / FOLDER / f"{quote(event_id, safe='')}.jpg"


class HeldPictures:
    def __init__(self, state_dir: Path, seqs: Callable[[Iterable[str]], dict[str, int]]) -> None:
        """`seqs` gives events' order of arrival."""
        self._state_dir = state_dir
        self._seqs = seqs
        self._sizes = {file.stem: file.stat().st_size for file in (state_dir / FOLDER).glob("*.jpg")}

    def save(self, file: Path, content: bytes, quota: float) -> None:
        """The oldest make way."""
        size = len(content)
        excess = sum(self._sizes.values()) + size - QUOTA_SHARE * quota
        excess = max(excess, size * is_cramped(self._state_dir, size))
        seqs = self._seqs(self._sizes) if excess > 0 else {}
        for id in sorted(self._sizes, key=lambda id: seqs.get(id, 0)):
            if excess <= 0:
                break
            excess -= self._delete(id)
        write_whole(file, content, private=False)
        self._sizes[file.stem] = size

    def delete_all_but(self, ids: set[str]) -> int:
        """Returns how many files went."""
        return len([self._delete(id) for id in self._sizes.keys() - ids])

    def _delete(self, id: str) -> int:
        (self._state_dir / FOLDER / f"{id}.jpg").unlink(missing_ok=True)
        return self._sizes.pop(id)

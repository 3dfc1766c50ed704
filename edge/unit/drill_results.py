"""What the latest drills showed, kept for the acceptance record."""

from datetime import datetime
from pathlib import Path

from edge.model.wording import one_line
from edge.record import Record
from edge.region import Box
from edge.section import Section

FILE_NAME = "drills.json"
_KEPT = 64


class DrillStep(Section):
    name: str
    ok: bool
    seconds: float | None = None  # since the flame appeared
    text: str

    def __str__(self) -> str:
        after = "" if self.seconds is None else f"{self.seconds:.1f} s"
        return one_line(f"{'ok' if self.ok else 'FAIL':4}  {after:>6}  {self.name}: {self.text}")


class DrillResult(Section):
    time: datetime
    by: str
    camera: str
    box: Box
    steps: tuple[DrillStep, ...]

    @property
    def passed(self) -> bool:
        return all(step.ok for step in self.steps)


class DrillResults(Record):
    drills: tuple[DrillResult, ...] = ()  # oldest first


def read_drills(state_dir: Path) -> tuple[DrillResult, ...]:
    return DrillResults.read(state_dir / FILE_NAME).drills


def keep_drill(state_dir: Path, result: DrillResult) -> None:
    DrillResults(drills=(*read_drills(state_dir), result)[-_KEPT:]).write(state_dir / FILE_NAME)

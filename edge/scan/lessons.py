"""What a replay's alarms looked like. The report carries it, so that any of them can be called false."""

import base64
import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from edge.errors import FlamewatchError
from edge.model.wire import Text
from edge.record import Record
from edge.unit.site_memory_file import Lesson, View

_MOST_BYTES = 200_000_000
_EMBEDDED = re.compile(rb'data-lessons="([\w+/=]+)"')


class ReplayLessons(Record):
    camera: Text = ""
    views: tuple[View | None, ...] = ()
    alarms: tuple[tuple[Lesson | None, int], ...] = ()  # in the report's order, each with its view's index

    def embedded(self) -> str:
        return base64.b64encode(self.model_dump_json(exclude_none=True).encode()).decode()

    def called_false(
        self, numbers: Iterable[int], by: str, time: datetime
    ) -> list[tuple[Lesson, str | None]]:
        taught = []
        for number in numbers:
            lesson, view = self.alarms[number - 1] if 0 < number <= len(self.alarms) else (None, 0)
            if not lesson:
                raise FlamewatchError(f"the report has no alarm {number} to learn from")
            taught.append((lesson.model_copy(update={"by": by, "taught": time}), self.views[view]))
        return taught


def read_lessons(report: Path) -> ReplayLessons:
    try:
        with report.open("rb") as file:
            found = _EMBEDDED.search(file.read(_MOST_BYTES))
        return ReplayLessons.model_validate_json(base64.b64decode(found[1] if found else b""))
    except OSError as error:
        raise FlamewatchError(f"cannot read {report}: {error.strerror}") from None
    except ValueError:
        raise FlamewatchError(f"{report} is not a replay's report as this Flamewatch writes it") from None

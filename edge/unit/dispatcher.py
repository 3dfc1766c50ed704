"""Where the threads meet: each has the alarm manager in turn, and subscribers get its events in order."""

import logging
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from edge.clock import Instant, Now
from edge.frame import Frame
from edge.incident.manager import AlarmManager, Change
from edge.model.detection import Detection
from edge.model.event_type import EventType
from edge.model.events import Event, FireEvent, TroubleEvent
from edge.model.state import UnitState
from edge.pictures import WIDE_WIDTH, Hidden, Pictures, PictureSource, jpeg
from edge.ptz.targets import Target, ZoomOutcome, ZoomResult
from edge.region import Region

_PICTURED = (EventType.SUSPECT, EventType.ALARM, EventType.PEAK, EventType.HELD)
_WARNINGS = (EventType.ALARM, EventType.TROUBLE_RAISED, EventType.PAUSE_STARTED)

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, manager: AlarmManager, hidden: Callable[[str], Hidden | None], now: Now) -> None:
        # Each is called with the lock held, so it must not block.
        self.subscribers: list[Callable[[Change], None]] = [_log]
        self.on_targets: Callable[[str, Sequence[Target]], None] = lambda camera, targets: None
        self.frames: dict[str, Frame] = {}  # the last that each camera analysed
        self._manager = manager
        self._hidden = hidden
        self._now = now
        self._lock = threading.Lock()
        self._faults: queue.SimpleQueue[tuple[str, str | None]] = queue.SimpleQueue()

    @property
    def state(self) -> UnitState:
        return self._manager.state

    @contextmanager
    def manager(self) -> Iterator[AlarmManager]:
        with self._lock:
            try:
                yield self._manager
            finally:
                for change in self._manager.take_changes():
                    self._publish(change._replace(event=self._with_pictures(change.event)))

    def report(self, key: str, message: str | None) -> None:
        """A ReportTrouble. It takes no lock, so it is safe from anywhere."""
        self._faults.put((key, message))

    def forget_troubles(self, is_stale: Callable[[str], bool]) -> None:
        """For a part that is being replaced: what is still wrong, its successor reports."""
        self.tick()
        for key in filter(is_stale, self.state.troubles):
            self.report(key, None)

    def tick(self) -> None:
        with self.manager() as manager:
            now = self._now()
            for _ in range(self._faults.qsize()):
                manager.report(*self._faults.get(), now.t)
            manager.tick(now)
            for camera in manager.cameras:
                self.on_targets(camera, _targets(manager, camera))

    def observe(
        self,
        camera: str,
        frame: Frame,
        regions: Sequence[Region],
        clear_view: bool,
        outdated: Callable[[], bool],
    ) -> None:
        with self.manager() as manager:
            if outdated():  # by a command that came while the frame was analysed
                return
            self.frames[camera] = frame
            manager.observe(camera, regions, clear_view, Instant(frame.t, self._now().utc))
            self.on_targets(camera, _targets(manager, camera))

    def take_zoom_result(self, camera: str, result: ZoomResult) -> None:
        with self.manager() as manager:
            now, fires = self._now(), []
            match result.key, result.outcome:
                case _ if camera not in manager.cameras:
                    return
                case ("fire", int(number), _), _:
                    fires = [number]
                case ("suspect", _), ZoomOutcome.PROMOTED:
                    fires = manager.promote(camera, result.box, result.confidence, now)
                case ("suspect", int(suspect)), outcome:
                    manager.set_dismissed(camera, suspect, outcome is ZoomOutcome.DISMISSED, now)
            verified = result.outcome is not ZoomOutcome.UNVERIFIED
            for number in fires:
                manager.zoomed(camera, number, result.picture, verified, result.note, now)
            self.on_targets(camera, _targets(manager, camera))

    def _with_pictures(self, event: Event) -> Event:
        sources: dict[str, PictureSource] = dict(event.pictures)
        frame = self.frames.get(event.camera or "")
        if isinstance(event, Detection) and event.type in _PICTURED and frame:
            sources["wide"] = partial(jpeg, frame, WIDE_WIDTH, event.box, self._hidden(event.camera or ""))
        return event.model_copy(update={"pictures": Pictures(sources)})

    def _publish(self, change: Change) -> None:
        for subscriber in self.subscribers:
            try:
                subscriber(change)
            except Exception:  # the others must still hear it
                log.exception("Cannot pass on %s", change.event.type)


def _targets(manager: AlarmManager, camera: str) -> list[Target]:
    if not (incidents := manager.cameras.get(camera)):
        return []
    # An alarm that sounds again is a new target, and so gets a new picture at once.
    burning = [(number, track) for number, track in incidents.tracks.items() if not track.gone]
    return [
        *(Target(("fire", number, track.alarms), track.fire.box, True) for number, track in burning),
        *(Target(("suspect", each.id), each.region.box, False) for each in incidents.suspects.open.values()),
    ]


def _log(change: Change) -> None:
    event, about = change.event, ""
    if isinstance(event, FireEvent):
        about = f"incident {event.incident}{f' ({event.cause})' if event.cause else ''}: "
    elif isinstance(event, TroubleEvent):
        about = f"{event.key!r}: "
    level = logging.WARNING if event.type in _WARNINGS else logging.INFO
    log.log(level, "%s: %s%s", event.type, about, event.summary)

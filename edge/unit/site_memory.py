"""One camera's site memory: what teaches it, what undoes that, and which view it holds for."""

import math
import threading
import zlib
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from edge.capture.tamper import TamperReference
from edge.detect.site.busy import BusyPlace
from edge.detect.site.memory import SiteMemory
from edge.detect.site.nuisance import Nuisance
from edge.errors import FlamewatchError
from edge.model.event_type import EventType
from edge.model.events import FireEvent
from edge.model.trouble import ReportTrouble
from edge.model.wire import timestamp
from edge.region import Box, Region
from edge.unit.site_memory_file import FILE_NAME, MOST_SCENES, Lesson, MemoryFile, Scene, packed, unpacked

SAVE_EVERY_S = 3600.0  # the view and the counts of suspects; what an alarm looked like is saved at once
_TROUBLE = "memory.file"


class MemoryBook:
    """Any thread may call it, and only `save` waits for the disk."""

    def __init__(self, folder: Path, verifier: str, report: ReportTrouble) -> None:
        self.memory = SiteMemory()
        self.revision = 0  # it rises whenever the nuisances in force change
        self._path = folder / FILE_NAME
        self._report = report
        self._lock, self._saving = threading.Lock(), threading.Lock()
        self._verifier, self._turned = verifier, False
        self._scenes = [Scene()]
        self._in_force: list[Lesson] = []
        self._names: dict[str, str] = {}  # of the open alarms
        self._unsaved = self._damaged = False
        self._aged_t = self._saved_t = math.inf
        try:
            self._scenes = list(MemoryFile.read(self._path).scenes)
        except FlamewatchError as error:
            self._damaged = True
            report(_TROUBLE, f"What the camera had learnt of its site is not in use: {error}")
        self._saved = self._scenes
        self.memory.busy.places = self._scenes[0].places
        self._enforce()

    @property
    def shows_another_view(self) -> bool:
        """Than any of which a person has taught it."""
        return not self._in_force and any(each.taught for scene in self._scenes[1:] for each in scene.lessons)

    def sift(self, regions: Sequence[Region], t: float) -> Sequence[Region]:
        with self._lock:
            return regions if self._turned else self.memory.sift(regions, t)

    def follow(self, event: FireEvent) -> None:
        """Take each of this camera's events."""
        if event.type is EventType.ALARM and event.box:
            self.alarmed(event.incident_id, f"Incident {event.incident}", event.box)
        elif event.type in (EventType.GONE, EventType.RESET):
            self.ended(event.incident_id)
        if event.false_alarm:
            self._judge(event.incident_id, event.by or "unknown", event.time)
        elif event.amends:
            self._judge(event.incident_id, None, None)

    def alarmed(self, id: str, name: str, box: Box) -> None:
        with self._lock:
            if not self._turned:
                self._names[id] = name
                for lesson in (each for each in self._scenes[0].lessons if each.id == id):  # it has returned
                    if lesson.verifier == self._verifier:
                        self.memory.alarms.setdefault(id, Nuisance(lesson.sightings))
                self.memory.alarmed(id, box)

    def ended(self, id: str) -> Lesson | None:
        with self._lock:
            self._gather()
            self.memory.alarms.pop(id, None)
            self._names.pop(id, None)
            return next((each for each in self._scenes[0].lessons if each.id == id), None)

    def teach(self, lesson: Lesson, view: str | None) -> None:
        """From a recording, which may show another view than the camera does."""
        if lesson.verifier != self._verifier:
            raise FlamewatchError("that replay used other models than this unit does; run it again")
        with self._lock:
            seen = TamperReference.showing(unpacked(view)) if view else None
            alike = (at for at, scene in enumerate(self._scenes) if _shows(seen, scene) is not False)
            if (at := next(alike, len(self._scenes))) == len(self._scenes):
                self._scenes = [*self._scenes[: MOST_SCENES - 1], Scene()]
                at = len(self._scenes) - 1
            scene = self._scenes[at]
            self._put(at, scene.with_lessons(lesson).model_copy(update={"view": scene.view or view}))

    def forget(self, id: str) -> str:
        """Gives its name."""
        with self._lock:
            self._gather()
            name = next((each["name"] for each in self._items() if each["id"] == id), None)
            if name is None:
                raise FlamewatchError(f"the site memory holds nothing with the id {id!r}")
            for at, scene in enumerate(self._scenes):
                lessons = tuple(each for each in scene.lessons if _short(each.id) != id)
                places = tuple(each for each in scene.places if _place_id(each) != id)
                self._put(at, scene.model_copy(update={"lessons": lessons, "places": places}))
            self.memory.busy.places = self._scenes[0].places
        return str(name)

    def describe(self) -> list[dict[str, Any]]:
        with self._lock:
            self._gather()
            return self._items()

    def suit(self, verifier: str, turned: bool) -> None:
        """Nothing applies while the camera is turned, and no embedding under another verifier."""
        with self._lock:
            if (verifier, turned) != (self._verifier, self._turned):
                self._gather()
                self.memory.alarms.clear()
                self._verifier, self._turned = verifier, turned
                self._enforce()

    def follow_view(self, reference: TamperReference) -> None:
        """What was learnt of another view is set aside, until the camera shows that view again."""
        if not reference.learnt:
            return
        with self._lock:
            self._gather()
            present, *others = self._scenes
            if (same := _shows(reference, present)) is False:
                self.memory.alarms.clear()
                present, others = Scene(), [present] * bool(present.lessons or present.places) + others
            for other in [each for each in others if _shows(reference, each)]:
                others.remove(other)
                present = other.with_lessons(*present.lessons)
            if same is not None or not present.view:  # it follows the light and the seasons
                present = present.model_copy(update={"view": packed(reference.memory[0])})
            self._unsaved |= others != self._scenes[1:]
            self._scenes = [present, *others[: MOST_SCENES - 1]]
            self.memory.busy.places = present.places
            self._enforce()

    def keep(self, t: float) -> None:
        """Every few seconds."""
        with self._lock:
            self.memory.busy.age(max(t - self._aged_t, 0.0))
            self._aged_t, self._saved_t = t, min(t, self._saved_t)
            self._gather()
        if self._unsaved or t - self._saved_t >= SAVE_EVERY_S:
            self._saved_t = t
            self.try_saving()

    def try_saving(self) -> None:
        try:
            self.save()
        except FlamewatchError as error:
            self._report(_TROUBLE, f"What the camera learns of its site is lost at the next restart: {error}")

    def save(self) -> None:
        with self._saving:
            with self._lock:
                self._gather()
                scenes, self._unsaved = self._scenes, False
            learnt = any(each.lessons or each.places for each in (*scenes, *self._saved))
            taught = any(lesson.taught for each in scenes for lesson in each.lessons)
            if scenes == self._saved or not (taught if self._damaged else learnt):
                return  # a damaged file stays, and so does its trouble, until a person teaches afresh
            try:
                MemoryFile(scenes=tuple(scenes)).write(self._path)
            except FlamewatchError:
                self._unsaved = True
                raise
            self._saved, self._damaged = scenes, False
            self._report(_TROUBLE, None)

    def _gather(self) -> None:
        """Bring the present scene up to date with what has been seen."""
        present = self._scenes[0].model_copy(update={"places": self.memory.busy.places})
        self._scenes = [present, *self._scenes[1:]]
        known = {each.id: each.sightings for each in present.lessons}
        news = [
            Lesson(id=key, name=self._names[key], verifier=self._verifier, sightings=alarm.sightings)
            for key, alarm in self.memory.alarms.items()
            if known.get(key) != alarm.sightings
        ]
        if news:
            self._put(0, present.with_lessons(*news))

    def _judge(self, id: str, by: str | None, time: datetime | None) -> None:
        with self._lock:
            for at, scene in enumerate(self._scenes):
                for lesson in (each for each in scene.lessons if each.id == id):
                    self._put(at, scene.with_lessons(lesson.model_copy(update={"by": by, "taught": time})))

    def _put(self, at: int, scene: Scene) -> None:
        self._scenes, self._unsaved = [*self._scenes[:at], scene, *self._scenes[at + 1 :]], True
        self._enforce()

    def _enforce(self) -> None:
        lessons = [each for each in self._scenes[0].lessons if each.taught and not self._aside(0, each)]
        if lessons != self._in_force:
            self._in_force = lessons
            self.memory.nuisances = tuple(Nuisance(each.sightings) for each in lessons)
            self.revision += 1

    def _aside(self, scene: int, lesson: Lesson | None = None) -> str | None:
        if scene or self._turned:
            return "the camera shows another view"
        return "it was learnt with other models" if lesson and lesson.verifier != self._verifier else None

    def _items(self) -> list[dict[str, Any]]:
        items: list[dict[str, Any]] = []
        for at, scene in enumerate(self._scenes):
            for lesson in scene.lessons:
                if lesson.taught:
                    box = Box.around(each.box for each in lesson.sightings)
                    about = {"id": _short(lesson.id), "kind": "false alarm", "name": lesson.name, "box": box}
                    taught = {"by": lesson.by, "time": timestamp(lesson.taught)}
                    items.append(about | taught | {"set_aside": self._aside(at, lesson)})
            for place in sorted(each for each in scene.places if each.busy):
                about = {"id": _place_id(place), "kind": "busy place", "name": "Busy place", "box": place.box}
                items.append(about | {"suspects": round(place.suspects), "set_aside": self._aside(at)})
        return items


def _shows(reference: TamperReference | None, scene: Scene) -> bool | None:
    return reference.shows(unpacked(scene.view)) if reference and scene.view else None


def _short(key: str) -> str:
    return f"{zlib.crc32(key.encode()):08x}"


def _place_id(place: BusyPlace) -> str:
    return _short(repr(place.box))

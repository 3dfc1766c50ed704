"""A drill: a flame painted into the live picture, and taken through the detector, channels and head.

It is painted into copies, which a detector of their own judges. So the watching detector sees only what is
there, and a real fire during a drill alarms as real.
"""

import base64
import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import as_completed
from contextlib import suppress
from dataclasses import replace

from pydantic import Field

from edge.detect.detector import Detector
from edge.errors import FlamewatchError
from edge.fluid_flame import FluidFlame
from edge.frame import Frame
from edge.incident import Fire, Incidents
from edge.model.event_type import EventType
from edge.model.events import DrillEvent
from edge.model.wire import new_id
from edge.model.wording import summarised
from edge.notify.test_alarm import PATIENCE
from edge.pictures import WIDE_WIDTH, jpeg
from edge.region import Box
from edge.section import Section
from edge.unit.api import Api
from edge.unit.drill_results import DrillResult, DrillStep, keep_drill
from edge.unit.pipeline import FRESH_S, Pipeline

LONGEST_S = 20.0
_LEAD_IN_S = 1.5  # of the scene alone, since a real fire appears in a scene that the detector knows
_TALLNESS = 1.5

log = logging.getLogger(__name__)

_one_at_a_time = threading.Lock()


class DrillRequest(Section):
    camera: str | None = None
    x: float = Field(0.5, ge=0, le=1)  # the flame's foot, in fractions of the picture
    y: float = Field(0.7, ge=0.02, le=1)
    size: float = Field(0.05, ge=0.002, le=0.5)  # of the picture's width
    relay: bool = False  # whether the alarm relay moves


def run_drill(
    api: Api, request: DrillRequest, by: str, say: Callable[[DrillStep], None] = lambda step: None
) -> DrillResult:
    """It takes up to a minute, on the caller's thread."""
    pipeline = api.pipeline(request.camera)
    if not (latest := pipeline.latest):
        raise FlamewatchError("that camera gives no picture to paint a flame into")
    if not _one_at_a_time.acquire(blocking=False):
        raise FlamewatchError("a drill is already under way")
    try:
        height = request.size * _TALLNESS * latest.frame.width / latest.frame.height
        box = Box(request.x - request.size / 2, request.y - height, request.x + request.size / 2, request.y)
        time, steps = api.now().utc, []
        for step in _Drill(api, pipeline, box, request.relay, by).steps():
            steps.append(step)
            say(step)
        result = DrillResult(time=time, by=by, camera=pipeline.name, box=box, steps=tuple(steps))
        try:
            keep_drill(api.parts.config.unit.state_dir, result)
        except FlamewatchError as error:
            log.warning("The drill's result is not kept: %s", error)
        return result
    finally:
        _one_at_a_time.release()


class _Drill:
    def __init__(self, api: Api, pipeline: Pipeline, box: Box, relay: bool, by: str) -> None:
        self._api, self._pipeline, self._box, self._relay, self._by = api, pipeline, box, relay, by
        self._lit = 0.0

    def steps(self) -> Iterator[DrillStep]:
        if self._api.state.fire:
            raise FlamewatchError("an alarm is open, and a drill would be mistaken for more of it")
        found = self._detect(self._api.parts.new_detector(self._pipeline.name))
        if isinstance(found, str):
            yield DrillStep(name="detector", ok=False, text=found)
            return
        fire, frame = found
        yield self._step("detector", True, f"found it{f' in {fire.zone}' if fire.zone else ''}")
        if self._api.state.fire:
            yield DrillStep(name="channels", ok=False, text="a real alarm has ended the drill")
            return
        yield from self._send(fire, {"wide": jpeg(frame, WIDE_WIDTH, fire.box, self._pipeline.hidden)})
        if (head := self._api.parts.zoom.head) and head.serves(self._pipeline.name):
            yield from self._aim(fire)

    def _detect(self, detector: Detector) -> tuple[Fire, Frame] | str:
        pipeline, flame = self._pipeline, FluidFlame()
        flame.render(0, (2, 3))
        with self._api.parts.dispatcher.manager() as manager:
            watching = manager.cameras[pipeline.name]
            incidents = Incidents(watching.zones, watching.masks)
        t = self._api.now().t
        self._lit, best = t + _LEAD_IN_S, 0.0
        while t < self._lit + LONGEST_S:
            if not (frame := pipeline.camera.wait(t, FRESH_S)):
                return "the video stopped. Check the camera and its network"
            if (t := frame.t) >= self._lit:
                flame.paint(picture := frame.bgr(), t - self._lit, self._box)
                frame = replace(Frame.from_bgr(picture, t), pixel_aspect=frame.pixel_aspect)
            regions = [each for each in pipeline.detect(detector, frame) if each.box.shared_area(self._box)]
            best = max([best, *(each.confidence for each in regions)])
            for notice in incidents.observe(regions, t):
                if notice.type is EventType.ALARM:
                    return notice.fire, frame
            if incidents.held:
                return "it was found, and a mask or a pause held it back"
        return f"no alarm in {LONGEST_S:.0f} s, at {best:.0%} confidence. Try a larger flame or a longer lens"

    def _send(self, fire: Fire, pictures: Mapping[str, bytes]) -> Iterator[DrillStep]:
        parts, camera, first = self._api.parts, self._pipeline.name, "wide" in pictures
        facts = {
            "box": fire.box,
            "zone": fire.zone,
            "confidence": round(fire.confidence, 3),
            "reasons": fire.reasons,
        }
        about = {"id": new_id(), "type": EventType.TEST, "time": self._api.now().utc, "unit": self._api.name}
        drill = {"camera": camera, "by": self._by, "relay": self._relay, "pictures": pictures}
        event = summarised(
            DrillEvent.model_validate({**facts, **parts.locate(camera, fire.box), **about, **drill})
        )
        if first:
            parts.store.add(event.model_copy(update={"pictures": {}}))
        workers, routes = parts.notifier.workers, parts.notifier.routes
        names = [name for name in workers if first or getattr(routes[name].settings, "pictures", False)]
        attempts = {workers[name].test(event): name for name in names}
        what = "channel {}" if first else "zoom picture to {}"
        with suppress(TimeoutError):
            for attempt in as_completed(list(attempts), PATIENCE):
                name, error = attempts.pop(attempt), attempt.result()
                yield self._step(what.format(name), not error, str(error or workers[name].channel.proof))
        for name in attempts.values():
            yield DrillStep(name=what.format(name), ok=False, text=f"no answer in {PATIENCE:.0f} s")
        if first and not names:
            yield DrillStep(name="channels", ok=False, text="there is none. Add a [[notify]] table")

    def _aim(self, fire: Fire) -> Iterator[DrillStep]:
        try:
            aiming = self._api.head.request("rehearse", {"box": list(fire.box)}, camera=self._pipeline.name)
            aimed = aiming.result(PATIENCE)
        except (FlamewatchError, TimeoutError) as error:
            yield DrillStep(name="head", ok=False, text=str(error) or "it did not get there in time")
            return
        matched = aimed["matched"] or not self._api.parts.zoom.camera
        yield self._step(
            "head", matched, f"at {aimed['pose']}" if matched else "its picture does not match the wide one"
        )
        if aimed["picture"]:
            yield from self._send(fire, {"zoom": base64.b64decode(aimed["picture"])})

    def _step(self, name: str, ok: bool, text: str) -> DrillStep:
        return DrillStep(name=name, ok=ok, seconds=round(self._api.now().t - self._lit, 2), text=text)

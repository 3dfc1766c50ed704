"""Putting a place of the wide picture in the middle of the zoom picture, and making sure of it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edge.frame import Frame
from edge.ptz import steering
from edge.ptz.clock import Clock
from edge.ptz.errors import MoveError
from edge.ptz.feed import Feed, same_view
from edge.ptz.geometry import FILL, Mapping, Pose, wrap
from edge.ptz.matching import align, recognise
from edge.ptz.motion import Mover
from edge.region import Box

_TOLERANCE = 0.025  # of the picture's width
_CORRECTIONS = 2
_REACH = 4.0  # degrees around the expected place in which the picture is looked for
_OVERVIEW_FIELD = 0.5  # tangent of half the field at which a lost picture is looked for everywhere
_STEERED_SCALES = tuple(1.06**step for step in range(-7, 8))


@dataclass(frozen=True, slots=True)
class AimedFrame:
    frame: Frame | None
    seen: Pose | None = None  # what the frame shows, if it matches the wide picture and holds the target
    miss: float | None = None  # degrees by which the head was off before any correction


class Aimer:
    def __init__(
        self, mover: Mover, wide: Feed, zoom: Feed | None, mapping: Mapping, video_delay: float, clock: Clock
    ) -> None:
        self.mover, self.wide, self.zoom, self.mapping = mover, wide, zoom, mapping
        self.facing: Pose | None = None  # by the picture, after the last aim that could be checked
        self.confirmed = AimedFrame(None)
        self._video_delay, self._clock = video_delay, clock
        self._steering = steering.Steering(mover.head, mover.profile, clock, self._sight)

    @property
    def aspects(self) -> tuple[float, float]:
        return self.mapping.aspects(self.wide.aspect, (self.zoom or self.wide).aspect)

    def framing(self, box: Box, fill: float = FILL) -> Pose:
        pose = self.mapping.framing(box, *self.aspects, fill)
        return pose._replace(zoom=self.mover.reachable(pose).zoom)

    def picture(self) -> Frame | None:
        return self.zoom.current() if self.zoom else None

    def rested_picture(self) -> Frame | None:
        """For after a stop."""
        return self.zoom.settled(self._clock.now() + self._video_delay + 0.1, None) if self.zoom else None

    def go(self, pose: Pose) -> Frame | None:
        """Move, and return the first picture from rest."""
        self.facing = None
        if not self.mover.profile.absolute_moves:
            self.facing = self._steering.go(pose, self.mapping.zoom_lens)
            return self.picture()
        start, before = self.mover.known_pose(), self.picture()
        confirmed = self.mover.go(pose, self.mapping.backlash)
        if self.zoom is None:
            return None
        end = self.mover.pose or pose
        turned, zoomed = end.angle_to(start or end), abs(end.minus(start or end)[2])
        visible = turned > 0.02 * self.mapping.zoom_lens.field(end.zoom) or zoomed > 0.1
        t = self.mover.asked_at + self._video_delay
        frame = self.zoom.settled(t, before if visible else None, 1.5 if confirmed else 4.0)
        if visible and (turned > 1.5 or zoomed > 0.4) and frame and before and same_view(before, frame):
            raise MoveError(
                "the zoom picture does not change when the head is told to move: check the wiring, the "
                "protocol, the address and the baud rate, and that the stream is this head's and is live"
            )
        return frame

    def shots(self, want: Pose) -> Iterator[AimedFrame]:
        """Aim ever better. The last shot is the best; one before it is a stopgap, unchecked."""
        aspect = self.aspects[0]
        for shot in self._shots(want):
            if self.aspects[0] == aspect:
                yield shot
        if self.aspects[0] != aspect:  # the wide picture proved to be squeezed, so `want` was never its place
            x, y = self.mapping.wide_points(
                self.mapping.zoom_rays(np.array(self.mapping.zoom_lens.centre), want)
            )
            ray = self.mapping.wide_rays(np.array([x, y * aspect / self.aspects[0]]))
            yield from self._shots(self.mapping.towards(ray, want.zoom))

    def _shots(self, want: Pose) -> Iterator[AimedFrame]:
        frame = self.go(want)
        if not self.mover.profile.absolute_moves:
            yield AimedFrame(frame, self._holding(want, self.facing))
            return
        if seen := self.confirm(frame, want):
            yield self._corrected(want, want, AimedFrame(frame, seen, seen.angle_to(want)))
            return
        yield AimedFrame(frame)
        if frame is None or self.mover.silence:
            return
        overview = want._replace(zoom=min(want.zoom, self.mapping.zoom_lens.zoom_for(_OVERVIEW_FIELD)))
        seen = self._recognise(self.go(overview))
        command = _shifted(want, want, seen or want)
        frame = self.go(command)
        if seen:
            first = AimedFrame(frame, self.confirm(frame, want, _STEERED_SCALES), seen.angle_to(want))
            yield self._corrected(want, command, first)

    def confirm(self, frame: Frame | None, guess: Pose, scales: tuple[float, ...] = (1.0,)) -> Pose | None:
        """The pose that a frame shows, if it is near the guess."""
        wide = self.wide.current()
        seen = align(wide, frame, self.mapping, guess, _REACH, scales) if wide and frame else None
        self.confirmed = AimedFrame(frame, seen)
        return seen

    def pose_of(self, frame: Frame) -> Pose | None:
        """What a zoom frame shows, if that is still the last confirmed view. Any thread may ask."""
        last = self.confirmed
        return last.seen if last.frame and last.seen and same_view(last.frame, frame) else None

    def _corrected(self, want: Pose, command: Pose, shot: AimedFrame) -> AimedFrame:
        frame, seen = shot.frame, shot.seen
        for _ in range(_CORRECTIONS):
            if seen is None or seen.angle_to(want) <= _TOLERANCE * self.mapping.zoom_lens.field(want.zoom):
                break
            command = _shifted(command, want, seen)
            frame = self.go(command)
            seen = self.confirm(frame, want._replace(zoom=seen.zoom))
        self.facing = seen
        return AimedFrame(frame, self._holding(want, seen), shot.miss)

    def _holding(self, want: Pose, seen: Pose | None) -> Pose | None:
        """A head at its limit may show a place that we know, and yet not the target."""
        return seen if seen and seen.angle_to(want) < 0.15 * self.mapping.zoom_lens.field(seen.zoom) else None

    def _recognise(self, frame: Frame | None) -> Pose | None:
        wide = self.wide.current()
        found = recognise(wide, frame, self.mapping) if wide and frame else None
        if found is None:
            return None
        pose, self.mapping = found
        return pose

    def _sight(self, guess: Pose | None) -> Pose | None:
        frame = self.rested_picture()
        if frame is None or self.wide.current() is None:
            raise MoveError("the head is steered by pictures, and one of the cameras gives none")
        return (guess and self.confirm(frame, guess, _STEERED_SCALES)) or self._recognise(frame)


def _shifted(command: Pose, want: Pose, seen: Pose) -> Pose:
    pan, tilt, _ = want.minus(seen)
    return Pose(wrap(command.pan + pan), command.tilt + tilt, command.zoom)

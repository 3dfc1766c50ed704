"""One source through the detector and the incident logic."""

import time
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from edge.capture.address import repaired
from edge.capture.source import redact
from edge.capture.video import Video
from edge.detect.detector import Detector
from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.incident import Incidents
from edge.model.event_type import EventType
from edge.scan.annotate import Annotation
from edge.scan.reports import Failure, Judged, Progress, Report, Summary, Warned

_PROGRESS_EVERY_S = 0.1
_LONGEST_STEP_S = 1.01


class Job(NamedTuple):
    source: str
    annotation: Path | None = None


class Scanner:
    def __init__(self, detector: Detector, *, every_frame: bool) -> None:
        self._detector, self._every_frame = detector, every_frame
        self.stopping = False

    def stop(self, *_: object) -> None:
        """End the scan after this frame, with its summary. It serves as a signal handler."""
        self.stopping = True

    def scan(self, job: Job) -> Iterator[Report]:
        try:
            with ExitStack() as stack:
                video = Video(job.source)
                annotation = (
                    stack.enter_context(Annotation(job.annotation, video)) if job.annotation else None
                )
                summary = yield from self._watch(video, annotation)
        except FlamewatchError as error:
            name = f"{redact(repaired(job.source))}: "
            yield Failure(name + str(error).removeprefix(name))
        else:
            yield summary

    def _watch(self, video: Video, annotation: Annotation | None) -> Generator[Report, None, Summary]:
        decoding, analysis = Stopwatch(), Stopwatch()
        frames = decoding.timing(video)
        opening = list(islice(frames, 2))
        still = len(opening) == 1  # whatever its name, as a camera's snapshot URL has none
        incidents = Incidents(suspect_after=0)
        said: Counter[EventType] = Counter()
        count, gaps, t, next_progress = 0, 0, 0.0, 0.0
        if not still:
            self._detector.reset()
        for frame in chain(opening, frames):
            gaps += frame.t - t > _LONGEST_STEP_S
            count, t = count + 1, frame.t
            with analysis:
                regions = self._detector.judge_still(frame) if still else self._detector.observe(frame)
                notices = [] if still else incidents.observe(regions, t)
            for notice in notices:
                said[notice.type] += 1
                if notice.type in (EventType.ALARM, EventType.SUSPECT):
                    fire = notice.fire
                    alarm = notice.type is EventType.ALARM
                    yield Warned(alarm, t, fire.number, fire.box, fire.confidence, fire.reasons)
            if still or self._every_frame:
                yield Judged(t, [region for region in regions if region.fire], still)
            if annotation:
                annotation.add(frame, regions)
            if (now := time.monotonic()) >= next_progress:
                next_progress = now + _PROGRESS_EVERY_S
                yield Progress(t, video.seconds)
            if self.stopping:
                break
        if 2 * gaps >= count and not said[EventType.ALARM]:
            raise FlamewatchError(
                "under one frame a second is too few to rule out fire; judge them as pictures"
            )
        return Summary(
            count,
            t * count / max(count - 1, 1),  # the last frame lasts as long as the mean one
            said[EventType.ALARM],
            said[EventType.SUSPECT],
            1000 * (decoding.seconds - video.conversion_s) / count,
            1000 * (analysis.seconds + video.conversion_s) / count,
            complete=not self.stopping,
        )


class Stopwatch:
    """Adds up the CPU time, over all threads, of the blocks that it encloses."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def __enter__(self) -> None:
        self.seconds -= time.process_time()

    def __exit__(self, *_: object) -> None:
        self.seconds += time.process_time()

    def timing(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        source = iter(frames)
        while True:
            with self:
                frame = next(source, None)
            if frame is None:
                return
            yield frame

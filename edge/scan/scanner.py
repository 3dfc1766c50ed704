"""One source through the detector and the incident logic."""

import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from edge.capture.address import repaired
from edge.capture.source import redact
from edge.capture.video import Video
from edge.detect.detector import Detector
from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.incident import Incidents, Notice
from edge.model.event_type import EventType
from edge.region import Region
from edge.scan.annotate import Annotation
from edge.scan.reports import Failure, Judged, Progress, Report, Summary, Warned

if TYPE_CHECKING:  # it brings in the settings, which are slow to import
    from edge.scan.replay import Replay

_PROGRESS_EVERY_S = 0.1
_LONGEST_STEP_S = 1.01
_FRAMES_AHEAD = 8


class Job(NamedTuple):
    source: str
    annotation: Path | None = None
    read_ahead: bool = False  # on a thread, for a file that has a core to spare


class Watch(Protocol):
    def observe(self, frame: Frame) -> tuple[Sequence[Region], list[Notice]]: ...


class _PlainWatch:
    def __init__(self, detector: Detector) -> None:
        self._detector, self._incidents = detector, Incidents(suspect_after=0)

    def observe(self, frame: Frame) -> tuple[Sequence[Region], list[Notice]]:
        regions = self._detector.observe(frame)
        return regions, self._incidents.observe(regions, frame.t)


class Scanner:
    def __init__(
        self,
        detector: Detector,
        *,
        every_frame: bool,
        replay: "Callable[[Detector, str], Replay] | None" = None,
    ) -> None:
        self._detector, self._every_frame, self._replay = detector, every_frame, replay
        self.stopping = False

    def stop(self, *_: object) -> None:
        """End the scan after this frame, with its summary. It serves as a signal handler."""
        self.stopping = True

    def scan(self, job: Job) -> Iterator[Report]:
        replay = None
        try:
            with ExitStack() as stack:
                replay = self._replay and self._replay(self._detector, job.source)
                video = Video(job.source)
                annotation = (
                    stack.enter_context(Annotation(job.annotation, video)) if job.annotation else None
                )
                ending: Report = yield from self._watch(video, job.read_ahead, annotation, replay)
        except FlamewatchError as error:
            name = f"{redact(repaired(job.source))}: "
            ending = Failure(name + str(error).removeprefix(name))
        if replay:  # what a damaged recording did show still counts
            yield replay.result()
        yield ending

    def _watch(
        self, video: Video, read_ahead: bool, annotation: Annotation | None, replay: "Replay | None"
    ) -> Generator[Report, None, Summary]:
        decoding, analysis = Stopwatch(), Stopwatch()
        frames: Iterator[Frame] = (
            each.rotated(replay.rotate if replay else 0) for each in decoding.timing(video)
        )
        frames = _ahead(frames) if read_ahead else frames
        opening = list(islice(frames, 2))
        still = len(opening) == 1  # whatever its name, as a camera's snapshot URL has none
        if still and replay:
            raise FlamewatchError("a replay needs video; judge a picture without --config")
        watch: Watch = replay or _PlainWatch(self._detector)
        said: Counter[EventType] = Counter()
        count, gaps, t, next_progress = 0, 0, 0.0, 0.0
        if not still:
            self._detector.reset()
        for frame in chain(opening, frames):
            gaps += frame.t - t > _LONGEST_STEP_S
            count, t = count + 1, frame.t
            with analysis:
                regions, notices = (self._detector.judge_still(frame), []) if still else watch.observe(frame)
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


def _ahead(frames: Iterator[Frame]) -> Iterator[Frame]:
    with ThreadPoolExecutor(1) as reader:
        coming = deque(reader.submit(next, frames, None) for _ in range(_FRAMES_AHEAD))
        while frame := coming.popleft().result():
            coming.append(reader.submit(next, frames, None))
            yield frame


class Stopwatch:
    """Adds up the CPU time of the blocks that it encloses."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def __enter__(self) -> None:
        self.seconds -= time.thread_time()

    def __exit__(self, *_: object) -> None:
        self.seconds += time.thread_time()

    def timing(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        source = iter(frames)
        while True:
            with self:
                frame = next(source, None)
            if frame is None:
                return
            yield frame

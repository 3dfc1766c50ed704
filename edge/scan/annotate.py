"""A copy of a source with the detector's boxes drawn on it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import Colorspace

from edge.capture.source import is_url
from edge.capture.still import is_still
from edge.capture.video import Video
from edge.errors import FlamewatchError
from edge.frame import Frame, Picture
from edge.region import Region, Verdict

VIDEO_SUFFIXES = (".mp4", ".mkv", ".mov", ".avi", ".ts")
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png")

_TICK = Fraction(1, 90_000)
_COLOURS = {Verdict.FIRE: (255, 0, 255), Verdict.SUSPECT: (255, 255, 0)}  # neither is found in a flame


def annotation_paths(sources: Sequence[str], out: Path) -> list[Path]:
    """`out` itself for one source. For several, or if `out` is a folder, a file in it for each."""
    pictures = [not is_url(source) and is_still(Path(source)) for source in sources]
    if out.suffix and not out.is_dir():
        if len(sources) > 1:
            raise FlamewatchError(f"--annotate {out}: with several sources, name a folder")
        allowed = VIDEO_SUFFIXES + (PICTURE_SUFFIXES if pictures[0] else ())
        if out.suffix.lower() not in allowed:
            raise FlamewatchError(f"--annotate {out}: the name must end in one of {', '.join(allowed)}")
        paths = [out]
    else:
        stems = ["stream" if is_url(source) else Path(source).stem for source in sources]
        if len(set(stems)) < len(stems):
            stems = [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]
        paths = [
            out / (stem + (".jpg" if picture else ".mp4"))
            for stem, picture in zip(stems, pictures, strict=True)
        ]
    originals = {Path(source).resolve() for source in sources if not is_url(source)}
    for path in paths:
        if path.resolve() in originals:
            raise FlamewatchError(f"--annotate would overwrite the source {path}")
    return paths


def draw(picture: Picture, regions: Sequence[Region]) -> Picture:
    height, width = picture.shape[:2]
    line = max(1, round(width / 400))
    for region in regions:
        x0, y0, x1, y1 = (round(edge) for edge in np.multiply(region.box, (width, height, width, height)))
        colour = _COLOURS[region.verdict]
        cv2.rectangle(picture, (x0, y0), (x1, y1), colour, line)
        place = (max(min(x0, width - 70 * line), 0), max(y0 - 3 * line, 10 * line))
        label = f"{region.verdict} {region.confidence:.2f}"
        cv2.putText(picture, label, place, cv2.FONT_HERSHEY_SIMPLEX, 0.35 * line, colour, 1, cv2.LINE_AA)
    return picture


class Annotation:
    """Makes its file at the first frame, so a source that does not open leaves nothing behind."""

    def __init__(self, path: Path, video: Video) -> None:
        self._path, self._video = path, video
        self._container: OutputContainer | None = None
        self._tick = -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._container:
            with self._writing(), self._container:
                self._container.mux(self._container.streams.video[0].encode(None))

    def add(self, frame: Frame, regions: Sequence[Region]) -> None:
        with self._writing():
            if self._container is None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
            if is_still(self._path):
                self._path.write_bytes(
                    cv2.imencode(self._path.suffix, draw(frame.bgr(), regions))[1].tobytes()
                )
                return
            self._container = self._container or self._open(frame)
            stream = self._container.streams.video[0]
            encoder = stream.codec_context
            drawn = av.VideoFrame.from_ndarray(
                draw(frame.bgr((encoder.width, encoder.height)), regions), "bgr24"
            )
            tick = encoder.time_base or _TICK
            self._tick = max(round(frame.t / tick), self._tick + 1)
            drawn.pts, drawn.time_base = self._tick, tick
            self._container.mux(stream.encode(drawn))

    def _open(self, frame: Frame) -> OutputContainer:
        container = av.open(f"file:{self._path}", "w")
        rate = Fraction(self._video.fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, {"preset": "veryfast", "crf": "21"})
        encoder = stream.codec_context
        encoder.sample_aspect_ratio = Fraction(frame.pixel_aspect).limit_denominator(255)
        encoder.width, encoder.height = frame.width + frame.width % 2, frame.height + frame.height % 2
        encoder.colorspace = Colorspace.ITU601  # what the conversion from BGR uses
        if self._path.suffix.lower() != ".avi":  # which cannot hold uneven times
            encoder.time_base = _TICK
        return container

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, av.FFmpegError) as error:
            raise FlamewatchError(f"cannot write {self._path}: {error.strerror}") from None

"""Files, streams and stills, read from start to end."""

import time
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer

from edge.capture.address import repaired
from edge.capture.decode import to_frame
from edge.capture.decoder import Decoder
from edge.capture.source import explain, is_unstamped, is_url, open_source, read_packets, refuse
from edge.capture.still import is_still, read_still
from edge.capture.timing import ASSUMED_FPS, Timeline
from edge.errors import FlamewatchError
from edge.frame import Frame

TOLERATED_LOSS_S = 0.5  # too short to hide a fire
_SUFFIXES = {
    ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".3gp", ".ogv", ".gif", ".dav",
    ".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg",
}  # fmt: skip


class Video:
    """The frames of one source. One that is damaged gives all it can, and then raises FlamewatchError."""

    def __init__(self, source: str | Path, timeout: float = 10.0) -> None:
        self.source = repaired(source) if isinstance(source, str) else source
        self.seconds: float | None = None  # the length it declares, known once reading has begun
        self.fps = float(ASSUMED_FPS)
        self.conversion_s = 0.0  # CPU time spent turning decoded pictures upright and into 4:2:0
        self._timeout = timeout

    def __iter__(self) -> Iterator[Frame]:
        if not is_url(self.source) and is_still(Path(self.source)):
            yield read_still(Path(self.source))
            return
        with open_source(self.source, timeout=self._timeout) as container:
            stream = container.streams.video[0]
            self.fps = float(stream.guessed_rate or ASSUMED_FPS)
            self.seconds = _declared_seconds(container)
            try:
                yield from self._decode(container)
            except GeneratorExit:  # at the interpreter's exit, the name below may already be gone
                raise
            except av.FFmpegError as error:
                raise explain(self.source, error) from None

    def _decode(self, container: InputContainer) -> Iterator[Frame]:
        stream = container.streams.video[0]
        timeline = Timeline(1 / self.fps)
        decoder, frames = Decoder(stream), 0
        reached, torn = 0.0, False
        for packet in read_packets(container, self._timeout):  # the declared length may be the sound's
            if packet.size:
                reached, torn = max(reached, _end_of(packet)), packet.is_corrupt
            if packet.stream is not stream:
                continue
            for picture in decoder.decode(packet):
                if not frames:
                    decoder.refused = 0  # a recording may well begin between key frames
                frames += 1
                began = time.thread_time()
                frame = to_frame(
                    picture, timeline.place(self._stamp(container, picture)), decoder.pixel_aspect
                )
                self.conversion_s += time.thread_time() - began
                yield frame

        if not frames:
            raise refuse(self.source, "no picture in it could be decoded")
        lost = decoder.refused
        # A header may overstate the length, but then every frame that it lists is there.
        short = not 0 < stream.frames <= frames + lost
        if self.seconds and (
            torn or (short and reached < self.seconds - max(TOLERATED_LOSS_S, 2 / self.fps))
        ):
            raise refuse(self.source, f"cut short: it ends after {reached:.1f} s of {self.seconds:.1f} s")
        if lost > min(TOLERATED_LOSS_S * self.fps, frames / 10):
            raise refuse(self.source, f"damaged: {lost} of {frames + lost} frames could not be decoded")

    def _stamp(self, container: InputContainer, picture: av.VideoFrame) -> float | None:
        if is_unstamped(container):
            return time.monotonic()
        # AVI stores only the order of decoding, so FFmpeg's times of showing are guesses.
        ticks = picture.dts if container.format.name == "avi" else picture.pts
        return None if ticks is None or not picture.time_base else float(ticks * picture.time_base)


def read_video(source: str | Path) -> Iterator[Frame]:
    return iter(Video(source))


def videos_in(folder: Path) -> list[Path]:
    """At any depth. Hidden files are left out, such as the "._clip.mp4" that macOS leaves on a stick."""
    if not folder.is_dir():
        raise FlamewatchError(f"{folder}: no such folder")
    named = (path for path in sorted(folder.rglob("*")) if path.suffix.lower() in _SUFFIXES)
    if videos := [path for path in named if not path.name.startswith(".") and path.is_file()]:
        return videos
    raise FlamewatchError(f"{folder}: it holds no video files")


def _declared_seconds(container: InputContainer) -> float | None:
    """The length in the header. For other formats FFmpeg only estimates one from what is there."""
    stream = container.streams.video[0]
    if container.format.name == "avi" and stream.frames and stream.time_base:
        return float(stream.frames * stream.time_base)
    if container.format.name.startswith(("mov", "matroska", "flv")) and container.duration:
        return container.duration / av.time_base
    return None


def _end_of(packet: "av.Packet[av.stream.Stream]") -> float:
    start = packet.dts if packet.pts is None else packet.pts
    return float(((start or 0) + (packet.duration or 0)) * (packet.time_base or Fraction(0)))

"""A clip for each alarm: MP4 that a browser plays, cut from the tape on a thread of its own."""

import io
import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
from av.container import OutputContainer
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange
from av.video.stream import VideoStream

from edge.events import Event, ReportTrouble
from edge.store.settings import EvidenceSettings
from edge.store.tape import Piece, Tape

log = logging.getLogger(__name__)

_TICK = Fraction(1, 90_000)
_ENCODED_WIDTH = 960
_ENCODED_INTERVAL = 0.06  # seconds between frames, at least
_SLACK = 5.0  # seconds of tape beyond one clip, for when the thread is late


def to_mp4(pieces: Sequence[Piece]) -> bytes:
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        if template := _template_for_copying(pieces):
            stream = container.add_stream_from_template(template, opaque=True)
            for packet in _packets(pieces):
                packet.stream = stream
                container.mux(packet)
        else:
            _encode(pieces, container)
    return file.getvalue()


def _template_for_copying(pieces: Sequence[Piece]) -> VideoStream | None:
    source = pieces[0].source
    order_unknown = source.reorders and not any(piece.stamped for piece in pieces)
    return None if order_unknown else source.template


def _packets(pieces: Sequence[Piece]) -> Iterator["av.Packet[Any]"]:
    zero = pieces[0].decode_at
    for piece in pieces:
        packet: av.Packet[Any] = av.Packet(len(piece.content))  # FFmpeg's own buffer, padded as decoders need
        packet.update(piece.content)
        packet.time_base, packet.is_keyframe = _TICK, piece.keyframe
        packet.dts, packet.pts = (round((at - zero) / _TICK) for at in (piece.decode_at, piece.show_at))
        yield packet


def _frames(pieces: Sequence[Piece]) -> Iterator[VideoFrame]:
    coding = pieces[0].source.coding
    decoder = av.CodecContext.create(coding.codec, "r")
    assert isinstance(decoder, VideoCodecContext)
    decoder.width, decoder.height, decoder.extradata = coding.width, coding.height, coding.extradata
    decoder.thread_count = 1
    if coding.pixels:
        decoder.pix_fmt = coding.pixels
    for packet in _packets(pieces):
        with suppress(av.error.InvalidDataError):  # one damaged packet should not cost the clip
            yield from decoder.decode(packet)
    yield from decoder.decode(None)


def _encode(pieces: Sequence[Piece], container: OutputContainer) -> None:
    coding = pieces[0].source.coding
    shrink = math.ceil(coding.width / _ENCODED_WIDTH)
    stream = container.add_stream("libx264", options={"preset": "ultrafast", "crf": "26", "threads": "1"})
    stream.width, stream.height = coding.width // shrink // 2 * 2, coding.height // shrink // 2 * 2
    stream.pix_fmt, stream.codec_context.time_base = "yuv420p", _TICK
    times, due = sorted(piece.show_at for piece in pieces), 0.0
    for at, frame in zip(times, _frames(pieces), strict=False):  # a decoder gives frames in showing order
        if at >= due:
            due = at + _ENCODED_INTERVAL
            small = frame.reformat(stream.width, stream.height, "yuv420p", dst_color_range=ColorRange.MPEG)
            small.time_base, small.pts = _TICK, round((at - times[0]) / _TICK)
            small.pict_type = 0  # the encoder chooses its own keyframes
            container.mux(stream.encode(small))
    container.mux(stream.encode(None))


class Clips:
    def __init__(
        self, settings: EvidenceSettings, save: Callable[[Event, bytes], None], report_trouble: ReportTrouble
    ) -> None:
        self._tape = Tape(0)
        self.configure(settings)
        self._save = save
        self._report = report_trouble
        self._changed = threading.Condition()
        self._new: deque[tuple[float, Event]] = deque()
        self._rolling: deque[tuple[float, Event]] = deque()  # waiting for the seconds after the alarm
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="clips", daemon=True)

    def configure(self, settings: EvidenceSettings) -> None:
        self._settings = settings
        self._tape.seconds = settings.clip_before + settings.clip_after + _SLACK

    def start(self) -> None:
        self._thread.start()

    def record(self, packet: "av.Packet[Any]") -> None:
        try:
            self._tape.add(packet, time.monotonic())
        except (av.error.FFmpegError, ValueError) as error:  # the caller has a camera to keep reading
            self._report("store.clip", f"The camera's video cannot be recorded: {error}")

    def want(self, alarm: Event) -> None:
        with self._changed:
            self._new.append((time.monotonic(), alarm))
            self._changed.notify()

    def stop(self, timeout: float) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        if self._thread.is_alive():
            self._thread.join(timeout)

    def _run(self) -> None:
        while job := self._next_job():
            moment, alarm, final = job
            start, end = moment - self._settings.clip_before, moment + self._settings.clip_after
            pieces = self._tape.cut(start, moment, end)
            # The fire may cut the power, so what led up to it is saved at once where that is cheap.
            if pieces and (final or _template_for_copying(pieces)):
                try:
                    self._save(alarm, to_mp4(pieces))
                    self._report("store.clip", None)
                except Exception as error:
                    log.exception("Cannot cut a clip")
                    self._report("store.clip", f"The last alarm's clip could not be made: {error}")

    def _next_job(self) -> tuple[float, Event, bool] | None:
        with self._changed:
            while True:
                if self._new:
                    self._rolling.append(self._new.popleft())
                    return *self._rolling[-1], False
                wait = None
                if self._rolling:
                    wait = self._rolling[0][0] + self._settings.clip_after - time.monotonic()
                    if wait <= 0 or self._stopping:
                        return *self._rolling.popleft(), True
                elif self._stopping:
                    return None
                self._changed.wait(wait)

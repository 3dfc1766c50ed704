"""A clip for each alarm: MP4 that a browser plays, cut from the pre-event buffer."""

import io
import logging
import math
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import OutputContainer
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange
from av.video.stream import VideoStream

from edge.capture.pre_event import Piece, PreEventBuffer
from edge.clock import Now, system_now
from edge.model.events import FireEvent
from edge.model.trouble import ReportTrouble
from edge.pictures import Hidden, blank
from edge.store.settings import EvidenceSettings

log = logging.getLogger(__name__)

_TICK = Fraction(1, 90_000)
_ENCODED_WIDTH = 960
_ENCODED_INTERVAL = 0.06  # seconds between frames, at least
_SLACK = 5.0  # seconds of video beyond one clip, for when the worker is late
_LOOK_S = 0.5


def to_mp4(pieces: Sequence[Piece], hidden: Hidden | None = None) -> bytes:
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        if hidden is None and (template := _template_for_copying(pieces)):
            stream = container.add_stream_from_template(template, opaque=True)
            _set_upright(stream, pieces)
            for packet in _packets(pieces):
                packet.stream = stream
                container.mux(packet)
        else:
            _encode(pieces, container, hidden)
    return file.getvalue()


def _set_upright(stream: VideoStream, pieces: Sequence[Piece]) -> None:
    if rotate := pieces[0].source.coding.rotate:
        stream.set_display_rotation(-rotate)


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


def _blanked(frame: VideoFrame, hidden: Hidden) -> VideoFrame:
    """A copy, since the decoder may predict later pictures from this one."""
    planes, height, width = frame.to_ndarray().astype(np.uint8), frame.height, frame.width
    for plane in (planes[:height], *planes[height:].reshape(2, height // 2, width // 2)):
        blank(plane, hidden)
    return VideoFrame.from_ndarray(planes, "yuv420p")


def _encode(pieces: Sequence[Piece], container: OutputContainer, hidden: Hidden | None) -> None:
    coding = pieces[0].source.coding
    shrink = math.ceil(coding.width / _ENCODED_WIDTH)
    stream = container.add_stream("libx264", options={"preset": "ultrafast", "crf": "26", "threads": "1"})
    encoder = stream.codec_context
    encoder.width, encoder.height = coding.width // shrink // 2 * 2, coding.height // shrink // 2 * 2
    encoder.pix_fmt, encoder.time_base = "yuv420p", _TICK
    _set_upright(stream, pieces)
    times, due = sorted(piece.show_at for piece in pieces), 0.0
    for at, frame in zip(times, _frames(pieces), strict=False):  # a decoder gives frames in showing order
        if at >= due:
            due = at + _ENCODED_INTERVAL
            small = frame.reformat(encoder.width, encoder.height, "yuv420p", dst_color_range=ColorRange.MPEG)
            if hidden is not None:
                small = _blanked(small, np.ascontiguousarray(np.rot90(hidden, coding.rotate // 90)))
            small.time_base, small.pts = _TICK, round((at - times[0]) / _TICK)
            small.pict_type = 0  # the encoder chooses its own keyframes
            container.mux(stream.encode(small))
    container.mux(stream.encode(None))


class _Wanted(NamedTuple):
    t: float
    alarm: FireEvent


class ClipRecorder:
    def __init__(
        self,
        settings: EvidenceSettings,
        save: Callable[[FireEvent, bytes], None],
        hidden: Callable[[str], Hidden | None],
        report: ReportTrouble,
        now: Now = system_now,
    ) -> None:
        self.settings = settings
        self.beat = now().t
        self.making: set[str] = set()  # the alarms whose whole clip is yet to come
        self._buffers: dict[str | None, PreEventBuffer] = {}  # by camera
        self._save = save
        self._hidden = hidden
        self._report = report
        self._now = now
        self._changed = threading.Condition()
        self._new: deque[_Wanted] = deque()
        self._rolling: deque[_Wanted] = deque()  # waiting for the seconds after the alarm

    def record(self, camera: str, rotate: int, packet: "av.Packet[Any]") -> None:
        """Call it from the camera's thread, with its container open."""
        buffer = self._buffers.get(camera) or self._buffers.setdefault(camera, PreEventBuffer(0))
        buffer.seconds = self.settings.clip_before + self.settings.clip_after + _SLACK
        try:
            buffer.add(packet, self._now().t, rotate)
        except (av.error.FFmpegError, ValueError) as error:  # the caller has a camera to keep reading
            self._report("store.clip", f"The camera's video cannot be recorded: {error}")

    def forget(self, camera: str) -> None:
        self._buffers.pop(camera, None)

    def want(self, alarm: FireEvent) -> None:
        with self._changed:
            self.making.add(alarm.id)
            self._new.append(_Wanted(self._now().t, alarm))
            self._changed.notify()

    def wake(self) -> None:
        with self._changed:
            self._changed.notify()

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self.step()
            with self._changed:
                self._changed.wait_for(lambda: self._new or stop.is_set(), _LOOK_S)
        self.step(finishing=True)

    def step(self, finishing: bool = False) -> None:
        while True:
            self.beat = t = self._now().t
            if self._new:
                self._rolling.append(self._new.popleft())
                self._cut(*self._rolling[-1], whole=False)
            elif self._rolling and (finishing or t >= self._rolling[0].t + self.settings.clip_after):
                self._cut(*(wanted := self._rolling.popleft()), whole=True)
                self.making.discard(wanted.alarm.id)
            else:
                return

    def _cut(self, t: float, alarm: FireEvent, whole: bool) -> None:
        buffer, settings = self._buffers.get(alarm.camera), self.settings
        pieces = buffer.cut(t - settings.clip_before, t, t + settings.clip_after) if buffer else []
        # The fire may cut the power, so what led up to it is saved at once where that is cheap.
        hidden = self._hidden(alarm.camera or "")
        if pieces and (whole or (hidden is None and _template_for_copying(pieces))):
            try:
                self._save(alarm, to_mp4(pieces, hidden))
                self._report("store.clip", None)
            except Exception as error:
                log.exception("Cannot cut a clip")
                self._report("store.clip", f"The last alarm's clip could not be made: {error}")

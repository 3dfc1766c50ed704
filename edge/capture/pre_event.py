"""A wide camera's last seconds, kept as the compressed packets it sent."""

import io
import threading
from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

import av
from av.video.stream import VideoStream

_MAX_BYTES = 96_000_000
_MAX_STEP = 2.0  # seconds; a longer step of the camera's clock is taken for a jump
# Every frame of these stands alone, and is large, so only one in so many seconds is kept.
_THINNED = {"mjpeg": 0.09, "rawvideo": 0.19}


class Coding(NamedTuple):
    codec: str
    width: int
    height: int
    pixels: str | None
    extradata: bytes | None
    rotate: int  # degrees clockwise that set it upright


class StreamCopy:
    """A stream's parameters, copied so that they outlast its connection."""

    def __init__(self, coding: Coding, stream: VideoStream) -> None:
        self.coding = coding
        self.reorders = stream.codec_context.has_b_frames
        self._holder = av.open(io.BytesIO(), "w", format="nut")
        playable = coding.codec == "h264" and coding.pixels in ("yuv420p", "yuvj420p")
        self.template = self._holder.add_stream_from_template(stream, opaque=True) if playable else None


@dataclass(frozen=True, slots=True)
class Piece:
    source: StreamCopy
    content: bytes
    keyframe: bool
    stamped: bool  # by the camera
    arrived: float
    decode_at: float  # on a clock that rises through reconnections and timestamp jumps
    show_at: float


class PreEventBuffer:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._groups: deque[list[Piece]] = deque()  # each starts on a keyframe
        self._bytes = 0
        self._lock = threading.Lock()
        self._last: Piece | None = None
        self._last_stamp: float | None = None

    def add(self, packet: "av.Packet[Any]", now: float, rotate: int = 0) -> None:
        stream, last = packet.stream, self._last
        if not packet.size or not isinstance(stream, VideoStream):
            return
        context = stream.codec_context
        coding = Coding(
            context.name, context.width, context.height, context.pix_fmt, context.extradata, rotate
        )
        source = last.source if last and last.source.coding == coding else StreamCopy(coding, stream)
        if last and now - last.arrived < _THINNED.get(coding.codec, 0):
            return
        decode_at, show_at = self._retime(packet, now)
        keyframe = packet.is_keyframe or coding.codec in _THINNED
        piece = self._last = Piece(
            source, bytes(packet), keyframe, packet.pts is not None, now, decode_at, show_at
        )
        with self._lock:
            groups = self._groups
            if keyframe:
                groups.append([])
            elif not groups or groups[-1][0].source is not source:
                return
            groups[-1].append(piece)
            self._bytes += packet.size
            while self._bytes > _MAX_BYTES or (len(groups) > 1 and groups[1][0].arrived < now - self.seconds):
                self._bytes -= sum(len(old.content) for old in groups.popleft())

    def _retime(self, packet: "av.Packet[Any]", now: float) -> tuple[float, float]:
        tick = float(packet.time_base or 0)
        stamp, previous = None if packet.dts is None else packet.dts * tick, self._last_stamp
        self._last_stamp = stamp
        decode_at = 0.0
        if self._last:
            step = 0.0 if stamp is None or previous is None else stamp - previous
            if not 0 < step < _MAX_STEP:
                step = now - self._last.arrived
            decode_at = self._last.decode_at + max(step, 0.001)
        reordering = 0.0 if stamp is None or packet.pts is None else packet.pts * tick - stamp
        return decode_at, decode_at + min(max(reordering, 0.0), _MAX_STEP)

    def cut(self, start: float, moment: float, end: float) -> list[Piece]:
        """From the last keyframe before `start` to `end`, in the picture format in force at `moment`."""
        with self._lock:
            groups = [list(group) for group in self._groups if group[0].arrived <= end]
        if not groups:
            return []
        first, current = (
            max((index for index, group in enumerate(groups) if group[0].arrived <= time), default=0)
            for time in (start, moment)
        )
        source = groups[current][0].source
        pieces = (piece for group in groups[first:] for piece in group)
        return [piece for piece in pieces if piece.source is source and piece.arrived <= end]

"""A camera that is read for ever: it keeps the newest frame, and reconnects whatever happens."""

import math
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import av
from av.container import InputContainer

from edge.capture.cadence import Cadence
from edge.capture.decode import to_frame
from edge.capture.decoder import Decoder
from edge.capture.key_frames import IDLE_AFTER_S, LONGEST_INTERVAL_S, KeyFrameDecoding
from edge.capture.settings import CameraSettings
from edge.capture.source import explain, is_url, open_source, refuse
from edge.capture.timing import ASSUMED_FPS, DecoderLoad, StreamClock, Timeline
from edge.errors import FlamewatchError
from edge.frame import Frame

TIMEOUT_S = 4.0
RETRY_S = 0.5
LOGIN_RETRY_S = 30.0  # cameras lock an account after a few wrong passwords in quick succession
KEY_FRAME_WAIT_S = 20.0
STALE_S = 2.0

# Left alone, FFmpeg studies seconds of a stream before it gives up the first frame.
_QUICK_START = {"analyzeduration": "1", "fpsprobesize": "0", "allowed_media_types": "video"}


class Camera:
    """Call `run` on a thread of your own, or use it in a `with` block. Frame.t is on time.monotonic()."""

    def __init__(
        self,
        settings: CameraSettings,
        on_frame: Callable[[Frame], None] | None = None,
        on_packet: "Callable[[av.Packet[Any]], None] | None" = None,
        asked_at: Callable[[], float] | None = None,
    ) -> None:
        """Given `asked_at`, when `on_frame`'s frames were last of use, it idles between uses."""
        self.settings = settings  # may be replaced while it runs
        self.fault: str | None = None  # why the last attempt ended, until frames flow again
        self.frames = 0
        self.connections = 0
        self.beat = time.monotonic()
        self.overloaded_at = -math.inf
        self.damaged_at = -math.inf
        self.arrivals = Cadence()
        self._on_frame = on_frame
        self._on_packet = on_packet
        self._asked_at = asked_at
        self._looked_at = -math.inf
        self._clock = StreamClock()
        self._newest: Frame | None = None
        self._arrived = threading.Condition()
        self._leave = threading.Event()

    def __enter__(self) -> Self:
        self._thread = threading.Thread(target=self.run, args=(self._leave,), name="camera", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._leave.set()
        self._thread.join(TIMEOUT_S)

    def silence(self, t: float) -> float:
        """Seconds since the last frame."""
        return t - self.arrivals.last

    def latest(self) -> Frame | None:
        self._looked_at = time.monotonic()
        return self.peek()

    def peek(self, t: float | None = None) -> Frame | None:
        """The latest frame, without asking an idle camera to decode in full."""
        stale_s = STALE_S + (LONGEST_INTERVAL_S if self._asked_at else 0)
        return self._newest if self.silence(time.monotonic() if t is None else t) < stale_s else None

    def wait(self, after: float, timeout: float) -> Frame | None:
        """The newest frame, as soon as there is one later than `after`."""
        self._looked_at = time.monotonic()
        with self._arrived:
            ready = self._arrived.wait_for(lambda: self._newest and self._newest.t > after, timeout)
            return self._newest if ready else None

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            settings, pause = self.settings, 0.0
            self.beat = time.monotonic()
            try:
                self._connect(settings, stop)
            except FlamewatchError as error:
                self.fault = str(error)
                refused = av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError
                pause = LOGIN_RETRY_S if isinstance(error.__context__, refused) else RETRY_S
            for _ in range(round(pause / RETRY_S)):
                self.beat = time.monotonic()
                if self.settings is not settings or stop.wait(RETRY_S):
                    break

    def _connect(self, settings: CameraSettings, stop: threading.Event) -> None:
        address = settings.address()
        options = _QUICK_START if is_url(address) else settings.device_options()
        try:
            with open_source(address, timeout=TIMEOUT_S, options=options) as container:
                self.connections += 1
                read = self._play if not is_url(address) and Path(address).is_file() else self._follow
                problem = read(container, lambda: stop.is_set() or self.settings is not settings)
        except av.FFmpegError as error:
            raise explain(address, error) from None
        if problem:
            raise refuse(address, problem)

    def _follow(self, container: InputContainer, done: Callable[[], bool]) -> str | None:
        """Read a live source until `done`, or say what went wrong."""
        stamped = container.format.name != "mpjpeg"  # for which FFmpeg invents 25 fps
        connected = time.monotonic()
        load = DecoderLoad(connected)
        decoder = Decoder(container.streams.video[0], renewable=self._asked_at is not None)
        # A decoder that reorders frames would give up each key frame only at the next one.
        decoding = KeyFrameDecoding(lambda: self._wanted() or decoder.reorders, on_idle=decoder.renew)
        for packet in container.demux(video=0):
            arrival = self.beat = time.monotonic()
            if done():
                return None
            pictures: list[av.VideoFrame] = []
            for due in decoding.release(packet, arrival):
                pictures = self._decode(due, decoder)  # of a backlog, only the newest matter
            for picture in pictures:
                stamp = picture.time if stamped and picture.pts is not None else None
                t = self._clock.place(stamp, arrival)
                self.publish(
                    to_frame(picture, t, decoder.pixel_aspect, self.settings.rotate), time.monotonic()
                )
            if arrival - max(connected, self.arrivals.last) > KEY_FRAME_WAIT_S:
                return "it sends data, but no picture that can be decoded"
            if load.overloaded(arrival, time.monotonic()):
                self.overloaded_at = arrival
                return "the board cannot decode it fast enough"  # reconnecting drops the backlog
        return "the camera ended the stream"

    def _wanted(self) -> bool:
        return not self._asked_at or time.monotonic() - max(self._asked_at(), self._looked_at) < IDLE_AFTER_S

    def _play(self, container: InputContainer, done: Callable[[], bool]) -> str | None:
        """Play a file once, in real time."""
        step = 1 / float(container.streams.video[0].guessed_rate or ASSUMED_FPS)
        timeline, start, before = Timeline(step), time.monotonic() + step, self.frames
        decoder = Decoder(container.streams.video[0])
        for packet in container.demux(video=0):
            for picture in self._decode(packet, decoder):
                due = start + timeline.place(None if picture.pts is None else picture.time)
                while (early := due - time.monotonic()) > 0 and not done():
                    time.sleep(min(early, RETRY_S))
                self.beat = time.monotonic()
                if done():
                    return None
                t = self._clock.place(due, self.beat)
                self.publish(to_frame(picture, t, decoder.pixel_aspect, self.settings.rotate), self.beat)
        return None if self.frames > before else "no picture in it could be decoded"

    def _decode(self, packet: "av.Packet[Any]", decoder: Decoder) -> list[av.VideoFrame]:
        if packet.size and self._on_packet:
            self._on_packet(packet)
        return decoder.decode(packet)

    def publish(self, frame: Frame, arrival: float) -> None:
        """Take in a frame, as `run` does with each."""
        with self._arrived:
            self._newest, self.fault = frame, None
            self.arrivals.add(arrival)
            self.frames += 1
            self._arrived.notify_all()
        if self._on_frame:
            self._on_frame(frame)

"""A camera that is read for ever: it keeps the newest frame, and reconnects whatever happens."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import av
from av.container import InputContainer

from edge.capture.cadence import Cadence
from edge.capture.connector import PATIENCE, Connector
from edge.capture.decode import to_frame
from edge.capture.decoder import Decoder
from edge.capture.key_frames import IDLE_AFTER_S, LONGEST_INTERVAL_S, KeyFrameDecoding
from edge.capture.settings import CameraSettings
from edge.capture.source import SilentSourceError, explain, is_unstamped, is_url, read_packets, refuse
from edge.capture.timing import ASSUMED_FPS, DamageRate, DecoderLoad, StreamClock, Timeline
from edge.errors import FlamewatchError
from edge.frame import Frame

TIMEOUT_S = 4.0
RETRY_S = 0.5
DAMAGE_RETRY_S = 60.0  # where a new connection does not help, each only costs a second of video
LOGIN_RETRY_S = 30.0  # cameras lock an account after a few wrong passwords in quick succession
KEY_FRAME_WAIT_S = 20.0
STALE_S = 2.0
BACKLOG = 8  # frames that may wait for `take`, since many cameras' work comes in bursts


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
        self.dropped = 0  # of those, pushed out of the backlog
        self.connections = 0
        self.beat = time.monotonic()
        self.overloaded_at = -math.inf
        self.damaged_at = -math.inf
        self.arrivals = Cadence()
        self._on_frame = on_frame
        self._on_packet = on_packet
        self._asked_at = asked_at
        self._looked_at = -math.inf
        self._gave_up_at = -math.inf  # on a damaged connection
        self._began = time.monotonic()  # with these settings
        self._turned_away = False  # the last attempt failed, and not for silence
        self._clock = StreamClock()
        self._newest: Frame | None = None
        self._backlog: deque[Frame] | None = None  # kept once somebody takes frames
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

    def may_be_late(self, t: float) -> bool:
        """Whether nothing but silence is wrong, and it has not yet been given the longest wait."""
        waited = min(self.silence(t), t - self._began)
        return not self._turned_away and waited < TIMEOUT_S * (sum(PATIENCE) + 1)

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

    def take(self, timeout: float) -> Frame | None:
        """Each frame in turn, for one reader. If that falls far behind, it loses the oldest."""
        with self._arrived:
            if self._backlog is None:
                self._backlog = deque(maxlen=BACKLOG)
            return self._backlog.popleft() if self._arrived.wait_for(lambda: self._backlog, timeout) else None

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self._began = time.monotonic()
            self._watch(Connector(self.settings, TIMEOUT_S), stop)

    def _watch(self, connector: Connector, stop: threading.Event) -> None:
        def done() -> bool:
            return stop.is_set() or self.settings is not connector.settings

        while not done():
            self._beat()
            try:
                self._connect(connector, done)
            except FlamewatchError as error:
                self.fault, self._turned_away = str(error), not isinstance(error, SilentSourceError)
                refused = av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError
                pause = LOGIN_RETRY_S if isinstance(error.__context__, refused) else RETRY_S
                for _ in range(round(pause / RETRY_S)):
                    self._beat()
                    if done() or stop.wait(RETRY_S):
                        break

    def _beat(self) -> None:
        self.beat = time.monotonic()

    def _connect(self, connector: Connector, done: Callable[[], bool]) -> None:
        if not (container := connector.open(done, self._beat)):
            return
        self.connections += 1
        self._turned_away = False
        address = connector.settings.address()
        multipart = is_url(address) and container.format.name == "mpjpeg"
        read = self._play if not is_url(address) and Path(address).is_file() else self._follow
        try:
            with container:
                problem = read(container, done)
        except av.FFmpegError as error:
            connector.bare_jpegs |= multipart and isinstance(error, av.error.InvalidDataError)
            raise explain(address, error) from None
        if problem:
            raise refuse(address, problem)

    def _follow(self, container: InputContainer, done: Callable[[], bool]) -> str | None:
        """Read a live source until `done`, or say what went wrong."""
        stream, stamped = container.streams.video[0], not is_unstamped(container)
        connected = time.monotonic()
        load, damage = DecoderLoad(connected), DamageRate()
        decoder = Decoder(stream, renewable=self._asked_at is not None)
        # A decoder that reorders frames would give up each key frame only at the next one.
        decoding = KeyFrameDecoding(lambda: self._wanted() or decoder.reorders, on_idle=decoder.renew)
        for packet in read_packets(container, TIMEOUT_S):
            arrival = self.beat = time.monotonic()
            if done():
                return None
            started = self.arrivals.last >= connected
            pictures: list[av.VideoFrame] = []
            for due in decoding.release(packet, arrival) if packet.stream is stream else ():
                pictures = self._decode(due, decoder)  # of a backlog, only the newest matter
                if started and damage.lasting(decoder.intact, arrival):
                    self.damaged_at = arrival
            for picture in pictures:
                t = self._clock.place(picture.time if stamped and picture.pts is not None else None, arrival)
                frame = to_frame(picture, t, decoder.pixel_aspect, self.settings.rotate)
                self.publish(frame, time.monotonic())
            if self.damaged_at == arrival and arrival - self._gave_up_at > DAMAGE_RETRY_S:
                self._gave_up_at = arrival
                return "its video arrives damaged"
            limit = KEY_FRAME_WAIT_S if started else TIMEOUT_S * max(PATIENCE)
            if arrival - max(connected, self.arrivals.last) > limit:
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
            if self._backlog is not None:
                self.dropped += len(self._backlog) == BACKLOG
                self._backlog.append(frame)
            self._arrived.notify_all()
        if self._on_frame:
            self._on_frame(frame)

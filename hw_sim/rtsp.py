"""An RTSP camera made of a real server, MediaMTX, fed with video that was encoded beforehand."""

import base64
import contextlib
import hashlib
import json
import select
import socket
import socketserver
import subprocess
import threading
import time
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
from av.video.stream import VideoStream

from edge.frame import Picture
from hw_sim.rtsp_faults import DigestLogin, Downlink, VideoFaults

FPS = 15
_ENCODERS = {
    "h264": ("libx264", {"x264-params": "repeat-headers=1"}),
    "h265": ("libx265", {"x265-params": "repeat-headers=1:log-level=none:pools=none"}),
}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def encode(path: Path, pictures: Iterable[Picture], codec: str = "h264", fps: int = FPS) -> Path:
    """As a camera would: no B-frames, and a key frame with its headers every second."""
    name, options = _ENCODERS[codec]
    with av.open(path, "w") as file:
        stream = file.add_stream(
            name, fps, {"preset": "ultrafast", "tune": "zerolatency", "g": str(fps)} | options
        )
        assert isinstance(stream, VideoStream)
        for index, picture in enumerate(pictures):
            if not index:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
        file.mux(stream.encode())
    return path


class RtspCamera:
    """Loops `clip`, which may be changed at any time. Viewers reach it through a cable that can fail."""

    def __init__(
        self,
        program: str,
        clip: Path,
        login: tuple[str, str] | None = None,
        *,
        digest: str | None = None,
        udp_only: bool = False,
        certificate: Path | None = None,
    ) -> None:
        """`digest` is the login's algorithm, such as "SHA-256". With a `certificate` it speaks rtsps."""
        self.clip = clip
        self.leap = 0.0  # seconds added to the timestamps
        self.stalled = False  # the handshake passes, and then the video is withheld
        self.faults = VideoFaults()
        self.port = 0
        self.attempts: list[float] = []
        self._program = program
        self._digest = DigestLogin(login, digest) if login and digest else None
        self._login = None if digest else login
        self._transport = "udp" if udp_only else "tcp"
        self._certificate = certificate
        self._server_port = free_port()
        self._viewer_port = free_port() if certificate else self._server_port
        self._stop = threading.Event()
        self._cable: socketserver.ThreadingTCPServer | None = None

    @property
    def url(self) -> str:
        return f"{'rtsps' if self._certificate else 'rtsp'}://127.0.0.1:{self.port}/video"

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            settings = self.clip.with_name(f"mediamtx-{self._server_port}.yml")
            settings.write_text(json.dumps(self._settings()), encoding="utf-8")
            server = stack.enter_context(
                subprocess.Popen([self._program, settings], stdout=subprocess.DEVNULL)
            )
            stack.callback(server.kill)
            live = threading.Event()
            publisher = threading.Thread(target=self._publish, args=(live,), name="publisher")
            publisher.start()
            stack.callback(publisher.join)
            stack.callback(self._stop.set)
            if not live.wait(30):
                raise TimeoutError("MediaMTX did not take the stream")
            self.plug_in()
            stack.callback(self.unplug)
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def plug_in(self) -> None:
        camera = self

        class Cable(socketserver.ThreadingTCPServer):
            allow_reuse_address = daemon_threads = True

            def finish_request(self, request: object, _: object) -> None:
                assert isinstance(request, socket.socket)
                with contextlib.suppress(OSError):
                    camera._relay(request, self)

        self._cable = Cable(("127.0.0.1", self.port), socketserver.BaseRequestHandler)
        self.port = self._cable.server_address[1]
        threading.Thread(target=self._cable.serve_forever, args=(0.1,), name="cable", daemon=True).start()

    def unplug(self) -> None:
        cable, self._cable = self._cable, None
        if cable:
            cable.shutdown()
            cable.server_close()

    def _relay(self, viewer: socket.socket, cable: object) -> None:
        began, downlink = time.monotonic(), Downlink(self.faults)
        self.attempts.append(began)
        hung = False  # a connection that has stalled never recovers; only a new one works
        with socket.create_connection(("127.0.0.1", self._viewer_port)) as server:
            while self._cable is cable:
                for end in select.select([viewer, server], [], [], 0.1)[0]:
                    if not (data := end.recv(65536)):
                        return
                    hung |= self.stalled and end is server and not data.startswith(b"RTSP/")
                    if hung:
                        continue
                    if end is server:
                        viewer.sendall(
                            data if self._certificate else downlink.carry(data, time.monotonic() - began)
                        )
                    elif self._digest and (refusal := self._digest.refusal(data)):
                        viewer.sendall(refusal)
                    else:
                        server.sendall(data)

    def _settings(self) -> dict[str, object]:
        # Written as a hash, since MediaMTX allows few punctuation marks in a plain password.
        user, password = (self._login[0], _hashed(self._login[1])) if self._login else ("any", "")
        even = free_port() & ~1
        tls = {
            "rtspEncryption": "optional",
            "rtspsAddress": f"127.0.0.1:{self._viewer_port}",
            **dict.fromkeys(("rtspServerKey", "rtspServerCert"), str(self._certificate)),
        }
        return (tls if self._certificate else {}) | {
            "rtpAddress": f"127.0.0.1:{even}",
            "rtcpAddress": f"127.0.0.1:{even + 1}",
            "rtspAddress": f"127.0.0.1:{self._server_port}",
            "rtspTransports": [self._transport],
            **dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False),
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": user, "pass": password, "permissions": [{"action": "read"}]},
            ],
            "paths": {"video": {}},
        }

    def _publish(self, live: threading.Event) -> None:
        while not self._stop.wait(0.1):
            with contextlib.suppress(av.FFmpegError, OSError):  # the server is not up yet
                self._send(live)

    def _send(self, live: threading.Event) -> None:
        address = f"rtsp://127.0.0.1:{self._server_port}/video"
        with av.open(address, "w", format="rtsp", options={"rtsp_transport": self._transport}) as output:
            with av.open(self.clip) as first:
                stream = output.add_stream_from_template(first.streams.video[0])
            began, sent = time.monotonic(), 0
            while True:
                with av.open(clip := self.clip) as file:
                    for packet in filter(lambda packet: packet.size, file.demux(video=0)):
                        if self._stop.wait(began + sent / FPS - time.monotonic()):
                            return
                        if clip != self.clip:
                            break
                        packet.stream, packet.time_base = stream, Fraction(1, FPS)
                        packet.pts = packet.dts = sent + round(self.leap * FPS)
                        packet.duration = 1
                        output.mux(packet)
                        sent += 1
                        live.set()


def _hashed(password: str) -> str:
    return "sha256:" + base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()

"""A network camera on loopback: rendered pictures as HTTP MJPEG, with the ways real ones fail."""

import base64
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import TypeAlias

import cv2
import numpy as np

from edge.frame import Picture
from hw_sim.http_server import LoopbackServer

Spoiler: TypeAlias = Callable[[Picture], Picture]


def _covered(picture: Picture) -> Picture:
    noise = np.random.default_rng().integers(88, 93, (*picture.shape[:2], 1), np.uint8)
    return np.asarray(noise + np.array([0, 10, 20]), np.uint8)


def _defocused(picture: Picture) -> Picture:
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), picture.shape[1] / 100), np.uint8)


SPOILERS: dict[str, Spoiler] = {
    "covered": _covered,
    "dark": lambda picture: picture // 24,
    "glare": lambda picture: np.asarray(cv2.convertScaleAbs(picture, alpha=4, beta=120), np.uint8),
    "defocused": _defocused,
    "turned": lambda picture: np.roll(picture, np.floor_divide(picture.shape[:2], 6), axis=(0, 1)),
    "monochrome": lambda picture: np.repeat(picture[..., 1:2], 3, axis=2),
}

_TYPE, _LENGTH = "Content-Type: image/jpeg\r\n", "Content-Length: {length}\r\n"
# What comes before the first part, and before and after each picture.
FRAMINGS = {
    "correct": ("", "--frame\r\n" + _TYPE + _LENGTH, "\r\n"),
    "no length": ("--frame\r\n", _TYPE, "\r\n--frame\r\n"),
    "no opening boundary": ("", _TYPE + _LENGTH, "\r\n--frame\r\n"),
    "no opening boundary or length": ("", _TYPE, "\r\n--frame\r\n"),
    "no dashes": ("", "frame\r\n" + _TYPE + _LENGTH, "\r\n"),
    "no type": ("", "--frame\r\n" + _LENGTH, "\r\n"),
    "wrong length": ("", "--frame\r\n" + _TYPE + "Content-Length: {less}\r\n", "\r\n"),
}


class Stream(LoopbackServer):
    """`fault` is None, a key of SPOILERS, "frozen", or "stalled": connected, but sending nothing."""

    def __init__(
        self, render: Callable[[float], Picture], fps: float = 15.0, login: tuple[str, str] | None = None
    ) -> None:
        stream = self

        class Handler(BaseHTTPRequestHandler):
            timeout = 10

            def do_GET(self) -> None:
                with suppress(OSError):  # viewers leave without notice
                    stream._serve(self.headers.get("authorization"), self.connection)

        super().__init__(Handler)
        self.render = render
        self.fps = fps
        self.login = login
        self.fault: str | None = None
        self.framing = "correct"  # a key of FRAMINGS
        self.requests = 0
        self._jpeg = b""
        self._rendering = threading.Lock()
        self._unplugged = threading.Event()

    @property
    def url(self) -> str:
        return f"{self.origin}/video"

    def start(self) -> None:
        self._unplugged = threading.Event()
        super().start()

    def stop(self) -> None:
        self._unplugged.set()
        super().stop()

    def _serve(self, authorization: str | None, viewer: socket.socket) -> None:
        self.requests += 1
        if (
            self.login
            and authorization != "Basic " + base64.b64encode(":".join(self.login).encode()).decode()
        ):
            viewer.sendall(b'HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm="camera"\r\n\r\n')
            return
        viewer.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n")
        unplugged, due, first = self._unplugged, time.monotonic(), True
        while not unplugged.wait(due - time.monotonic()):
            due = max(due + 1 / self.fps, time.monotonic())
            if self.fault != "stalled":
                jpeg = self._shoot()
                before, head, after = FRAMINGS[self.framing]
                head = (before if first else "") + head.format(length=len(jpeg), less=len(jpeg) - 20)
                viewer.sendall(head.encode() + b"\r\n" + jpeg + after.encode())
                first = False

    def _shoot(self) -> bytes:
        with self._rendering:
            if self.fault != "frozen" or not self._jpeg:
                picture = self.render(time.monotonic())
                if spoil := SPOILERS.get(self.fault or ""):
                    picture = spoil(picture)
                self._jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
            return self._jpeg

"""Decoding a camera only now and then while nobody is looking, which spares the board most of its heat."""

import math
from collections.abc import Callable
from typing import Any

import av

SHORTEST_INTERVAL_S = 0.5  # in MJPEG every frame is a key frame
LONGEST_INTERVAL_S = 2.2  # just over the usual time between key frames
IDLE_AFTER_S = 15.0  # after the last request: long enough for the head to get anywhere


class KeyFrameDecoding:
    """Holds back the packets since the last key frame, so that the decoder can catch up at any moment."""

    def __init__(self, wanted: Callable[[], bool], on_idle: Callable[[], None] = lambda: None) -> None:
        self._wanted = wanted
        self._on_idle = on_idle
        self._in_full = False
        self._held: list[av.Packet[Any]] = []
        self._released = -math.inf

    def release(self, packet: "av.Packet[Any]", t: float) -> "list[av.Packet[Any]]":
        """The packets to decode now."""
        was_wanted, self._in_full = self._in_full, self._wanted()
        if was_wanted and not self._in_full:
            self._on_idle()
        if packet.is_keyframe:
            self._held.clear()
        self._held.append(packet)
        pause = SHORTEST_INTERVAL_S if packet.is_keyframe else LONGEST_INTERVAL_S
        if not self._in_full and t - self._released < pause:
            return []
        due, self._held, self._released = self._held, [], t
        return due

"""A live camera's decoder, which passes over damage and can be made to give its memory back."""

from typing import Any

import av
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

_RENEWABLE = ("h264", "hevc", "mjpeg")  # their packets and extradata hold all that a decoder needs


class Decoder:
    def __init__(self, stream: VideoStream, renewable: bool = False) -> None:
        self._own = stream.codec_context  # lives as long as the connection, and so would its pictures
        self._renewable = renewable and self._own.name in _RENEWABLE
        self._context = self._fresh() if self._renewable else self._own
        self._renew = False

    @property
    def reorders(self) -> bool:
        return self._own.has_b_frames or self._context.has_b_frames

    def renew(self) -> None:
        """Start afresh at the next key frame. FFmpeg keeps as many pictures as were ever in use at once."""
        self._renew = self._renewable

    def decode(self, packet: "av.Packet[Any]") -> list[av.VideoFrame]:
        if self._renew and packet.is_keyframe:
            self._renew, fresh = False, self._fresh()
            if pictures := _pictures(fresh, packet):  # none if the camera does not repeat its headers
                self._context = fresh
                return pictures
        return _pictures(self._context, packet)

    def _fresh(self) -> VideoCodecContext:
        context = av.CodecContext.create(self._own.name, "r")
        assert isinstance(context, VideoCodecContext)
        context.extradata, context.thread_count = self._own.extradata, 1
        return context


def _pictures(context: VideoCodecContext, packet: "av.Packet[Any]") -> list[av.VideoFrame]:
    try:
        return context.decode(packet)
    except av.error.InvalidDataError:
        return []  # the next key frame mends it

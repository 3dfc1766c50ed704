"""A stream's decoder, which passes over damage and can be made to give its memory back."""

from typing import Any

import av
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

_RENEWABLE = ("h264", "hevc", "mjpeg")  # their packets and extradata hold all that a decoder needs
_MOST_STRETCH = 4.0  # a JPEG's density fields can hold anything


class Decoder:
    def __init__(self, stream: VideoStream, renewable: bool = False) -> None:
        self._own = stream.codec_context  # lives as long as the connection, and so would its pictures
        self._renewable = renewable and self._own.name in _RENEWABLE
        self._context = self._fresh() if self._renewable else self._own
        self._renew = False
        self.refused = 0  # packets that could not be decoded
        self.intact = True  # whether the last packet showed no sign of damage
        self._gave_picture = True
        # A container's flag overrides the codec's, which can change in mid-stream.
        flagged = stream.sample_aspect_ratio
        self._container_aspect = flagged if flagged != self._own.sample_aspect_ratio else None

    @property
    def pixel_aspect(self) -> float:
        aspect = float(self._container_aspect or self._context.sample_aspect_ratio or 1)
        return aspect if 1 / _MOST_STRETCH <= aspect <= _MOST_STRETCH else 1.0

    @property
    def reorders(self) -> bool:
        return self._own.has_b_frames or self._context.has_b_frames

    def renew(self) -> None:
        """Start afresh at the next key frame. FFmpeg keeps as many pictures as were ever in use at once."""
        self._renew = self._renewable

    def decode(self, packet: "av.Packet[Any]") -> list[av.VideoFrame]:
        refused, gave_picture = self.refused, self._gave_picture
        pictures = self._decode(packet)
        self._gave_picture = bool(pictures)
        # H.264 flags what it patches up, while H.265 withholds pictures until the next key frame.
        # One packet without a picture means nothing: an interlaced frame takes two.
        withheld = not (pictures or gave_picture)
        self.intact = not (withheld or self.refused > refused or any(each.is_corrupt for each in pictures))
        return pictures

    def _decode(self, packet: "av.Packet[Any]") -> list[av.VideoFrame]:
        if not packet.size and packet.dts is not None:
            return []  # a decoder would take it for the end of the stream
        if self._renew and packet.is_keyframe:
            self._renew, fresh = False, self._fresh()
            if pictures := self._pictures(fresh, packet):  # none if the camera does not repeat its headers
                self._context = fresh
                return pictures
        return self._pictures(self._context, packet)

    def _fresh(self) -> VideoCodecContext:
        context = av.CodecContext.create(self._own.name, "r")
        assert isinstance(context, VideoCodecContext)
        context.extradata, context.thread_count = self._own.extradata, 1
        return context

    def _pictures(self, context: VideoCodecContext, packet: "av.Packet[Any]") -> list[av.VideoFrame]:
        try:
            return context.decode(packet)
        except av.FFmpegError:  # damage comes under many names, and the next key frame mends it
            self.refused += 1
            return []

"""What FFmpeg's reader of V4L2 devices needs around it."""

import errno
import fcntl
import os
import struct
import time
from collections.abc import Iterator, Mapping
from typing import Any

import av
from av.container import InputContainer

_POLL_S = 0.01
_START_UP = 3  # timeouts for the first buffer, while the sensor powers up and finds its exposure
_NONBLOCK = "+4"  # AVFMT_FLAG_NONBLOCK, which has no name as an option; a blocked read ignores any timeout
# linux/videodev2.h on a 64-bit system. struct v4l2_format: its type, and the pixel format of its union.
_VIDIOC_G_FMT = 0xC0D05604
_FORMAT = struct.Struct("I12x4s188x")
_VIDEO_CAPTURE = 1
_NAMES = {
    b"MJPG": "mjpeg",
    b"JPEG": "mjpeg",
    b"H264": "h264",
    b"HEVC": "hevc",
    b"YUYV": "yuyv422",
    b"UYVY": "uyvy422",
    b"NV12": "nv12",
    b"YU12": "yuv420p",
    b"GREY": "gray",
    b"RGB3": "rgb24",
    b"BGR3": "bgr24",
}


def open_arguments(device: str, asked: Mapping[str, str]) -> dict[str, Any]:
    """For `av.open`. Unless told, FFmpeg would switch the device to the first raw format that it offers."""
    options = {"fflags": _NONBLOCK, "fpsprobesize": "0", "max_ts_probe": "0", **asked}
    if chosen := options.pop("input_format", None) or _current_format(device):
        options["pixel_format"] = chosen  # the same option, under the name that overrides the decoder's below
    # With nothing left to find out, FFmpeg does not spin while it waits for a first picture.
    for_decoder = {"pixel_format": "yuvj422p"} if chosen == "mjpeg" else {}
    return {"format": "v4l2", "container_options": options, "options": for_decoder}


def _current_format(device: str) -> str | None:
    try:
        with open(device, "rb", 0, opener=lambda path, flags: os.open(path, flags | os.O_NONBLOCK)) as file:
            reply = fcntl.ioctl(file, _VIDIOC_G_FMT, _FORMAT.pack(_VIDEO_CAPTURE, b""))
    except OSError:
        return None  # FFmpeg will meet the same fault, and name it
    return _NAMES.get(_FORMAT.unpack(reply)[1])


def read_buffers(container: InputContainer, timeout: float) -> "Iterator[av.Packet[Any]]":
    deadline = time.monotonic() + _START_UP * timeout
    while time.monotonic() < deadline:
        if packet := _next_buffer(container):
            yield packet
            deadline = time.monotonic() + timeout
        else:
            time.sleep(_POLL_S)
    raise av.error.TimeoutError(errno.ETIMEDOUT, os.strerror(errno.ETIMEDOUT))


def _next_buffer(container: InputContainer) -> "av.Packet[Any] | None":
    """A copy: the driver's memory is unmapped with the device, under any picture that still points at it."""
    try:
        mapped = next(container.demux(video=0))
    except BlockingIOError:
        return None
    if not mapped.size:  # how FFmpeg passes on a buffer that the driver marked as bad
        return None
    packet: av.Packet[Any] = av.Packet(mapped.size)
    packet.update(bytes(mapped))
    packet.stream, packet.time_base, packet.is_keyframe = mapped.stream, mapped.time_base, mapped.is_keyframe
    packet.pts, packet.dts = mapped.pts, mapped.dts
    return packet

"""Opening a file, stream or camera, and saying why it failed without giving its password away."""

import re
import time
from collections.abc import Mapping
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from edge.errors import FlamewatchError

MAX_SIDE = 8192

_TIMED_OUT = "timed out waiting for video"
# FFmpeg will draw any text file as a scrolling terminal.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
# Greedy, because people paste passwords with a raw @ or / in them.
_LOGIN = re.compile(r"(//[^:/]*:).*@", re.DOTALL)
_SECRET_PARAMETER = re.compile(r"((?:pass\w{0,6}|pas|pwd?|token|key|auth|secret|sig\w{0,6})=)[^&]*", re.I)


def is_url(source: str | Path) -> bool:
    return isinstance(source, str) and "://" in source


def hide_password(source: str | Path) -> str:
    """The source as it may be shown or logged."""
    if "//" not in str(source):
        return str(source)
    return _SECRET_PARAMETER.sub(r"\1***", _LOGIN.sub(r"\1***@", str(source)))


def refuse(source: str | Path, reason: str) -> FlamewatchError:
    return FlamewatchError(f"{hide_password(source)}: {reason}")


def explain(source: str | Path, error: av.FFmpegError) -> FlamewatchError:
    """FFmpeg's own message holds the whole URL, so raise the result `from None`."""
    match error:
        case av.error.ExitError() | TimeoutError():
            reason = _TIMED_OUT
        case av.error.HTTPUnauthorizedError() | av.error.HTTPForbiddenError():
            reason = "the login was refused; check the user name and password"
        case av.error.InvalidDataError() | EOFError() if is_url(source):
            reason = "the answer is not a video stream"
        case av.error.InvalidDataError() | EOFError():
            reason = "not a video or picture, or one that is damaged or cut short"
        case _:
            reason = str(error.strerror)
    return refuse(source, reason)


def check_file(path: Path) -> None:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise refuse(path, str(error.strerror)) from None
    if path.is_dir():
        raise refuse(path, "this is a folder; name the files in it")
    if path.is_file() and size == 0:
        raise refuse(path, "the file is empty")


def open_source(
    source: str | Path, *, timeout: float = 10.0, options: Mapping[str, str] | None = None
) -> InputContainer:
    """A container whose `streams.video[0]` decodes on one thread. No wait on it outlasts `timeout`."""
    address, demuxer = str(source), None
    if not address:
        raise FlamewatchError("a source's name is empty")
    if not is_url(source):
        check_file(Path(source))
        if Path(source).is_char_device():
            demuxer = "v4l2"
        else:
            address = f"file:{source}"  # or FFmpeg takes "12:30:00.mp4" for a protocol
    deadline = time.monotonic() + timeout
    try:
        container = av.open(
            address,
            format=demuxer,
            container_options={"rtsp_transport": "tcp", "pattern_type": "none", **(options or {})},
            timeout=timeout,
            metadata_errors="replace",
        )
    except av.FFmpegError as error:
        if is_url(source) and time.monotonic() >= deadline:  # RTSP calls silence "invalid data"
            raise refuse(source, _TIMED_OUT) from None
        raise explain(source, error) from None
    if fault := _fault(container):
        container.close()
        raise refuse(source, fault)
    container.streams.video[0].codec_context.thread_count = 1
    return container


def _fault(container: InputContainer) -> str | None:
    if container.format.name in _TEXT_FORMATS:
        return "not a video or picture"
    videos = container.streams.video
    if not videos or videos[0].disposition & Disposition.attached_pic:
        return "it holds no video"
    if videos[0].codec_context is None:
        return "there is no decoder for its video"
    if max(videos[0].width, videos[0].height) > MAX_SIDE:
        return f"the picture is {videos[0].width}×{videos[0].height}; the limit is {MAX_SIDE} a side"
    return None

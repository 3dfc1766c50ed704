"""Opening a file, stream or camera, and saying why it failed without giving its password away."""

import re
import time
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from edge.capture.login import explain_refusal
from edge.errors import FlamewatchError

MAX_SIDE = 8192

_TIMED_OUT = "timed out waiting for video"
# FFmpeg will draw any text file as a scrolling terminal.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
# A title in a recorder's own code page is no reason to refuse its video. From av 19 on, none is.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
# Cameras sign their own certificates, which FFmpeg 9 refuses unless told otherwise.
_OPTIONS = {"rtsp_flags": "prefer_tcp", "tls_verify": "0", "pattern_type": "none"}
_URL = re.compile(r"(?P<scheme>\w+:)?//(?P<authority>[^/?#]*)(?P<rest>.*)", re.DOTALL)
_HOST = re.compile(r"(?:[\w.-]+|\[[\w:.%]+\])(?::\d{1,5})?")

# Which demuxer a source needs is known only once it is open, so each is offered the options of all.
warnings.filterwarnings("ignore", "The demuxer did not use these options")


def is_url(source: str | Path) -> bool:
    return isinstance(source, str) and "://" in source


def redact(source: str | Path) -> str:
    """The source as it may be shown or logged: of a URL, only the scheme, host and port."""
    text = str(source)
    url = _URL.search(text)
    if not url or not (url["scheme"] or "@" in text or "?" in text):
        return text
    login, _, host = url["authority"].rpartition("@")
    # A later @ may end a password with a raw / in it, and then what looks like the host is part of that.
    in_doubt = "@" in url["rest"] and (login or ":" in host)
    return f"{url['scheme'] or ''}//{host if _HOST.fullmatch(host) and not in_doubt else '…'}"


def refuse(source: str | Path, reason: str) -> FlamewatchError:
    return FlamewatchError(f"{redact(source)}: {reason}")


def explain(source: str | Path, error: av.FFmpegError) -> FlamewatchError:
    """FFmpeg's own message holds the whole URL, so raise the result `from None`."""
    match error:
        case av.error.ExitError() | TimeoutError():
            reason = _TIMED_OUT
        case av.error.HTTPUnauthorizedError() | av.error.HTTPForbiddenError():
            reason = explain_refusal(str(source))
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
            container_options={**_OPTIONS, **(options or {})},
            timeout=timeout,
            **_LENIENT_TAGS,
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
    width, height = videos[0].codec_context.width, videos[0].codec_context.height
    if max(width, height) > MAX_SIDE:
        return f"the picture is {width}×{height}; the limit is {MAX_SIDE} a side"
    return None

"""Opening a file, stream or camera, and saying why it failed without giving its password away."""

import re
import time
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from edge.capture import v4l2
from edge.capture.login import explain_refusal
from edge.errors import FlamewatchError

MAX_SIDE = 8192

_NOT_VIDEO = "the answer is not a video stream"
# FFmpeg will draw any text file as a scrolling terminal.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
# A title in a recorder's own code page is no reason to refuse its video. From av 19 on, none is.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
# Cameras sign their own certificates, which FFmpeg 9 refuses unless told otherwise.
_OPTIONS = {"rtsp_flags": "prefer_tcp", "tls_verify": "0", "pattern_type": "none"}
# Left alone, FFmpeg studies seconds of a stream before it gives up the first frame.
QUICK_START = {"analyzeduration": "1", "fpsprobesize": "0", "allowed_media_types": "video"}
_URL = re.compile(r"(?P<scheme>\w+:)?//(?P<authority>[^/?#]*)(?P<rest>.*)", re.DOTALL)
_HOST = re.compile(r"(?:[\w.-]+|\[[\w:.%]+\])(?::\d{1,5})?")

# Which demuxer a source needs is known only once it is open, so each is offered the options of all.
warnings.filterwarnings("ignore", "The demuxer did not use these options")


class SilentSourceError(FlamewatchError):
    """Nothing came in time."""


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


def _silent(source: str | Path) -> SilentSourceError:
    return SilentSourceError(f"{redact(source)}: timed out waiting for video")


def explain(source: str | Path, error: av.FFmpegError) -> FlamewatchError:
    """FFmpeg's own message holds the whole URL, so raise the result `from None`."""
    match error:
        case av.error.ExitError() | TimeoutError():
            return _silent(source)
        case av.error.HTTPUnauthorizedError() | av.error.HTTPForbiddenError():
            reason = explain_refusal(str(source))
        case av.error.InvalidDataError() | EOFError() if is_url(source):
            reason = _NOT_VIDEO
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
    source: str | Path,
    *,
    timeout: float = 10.0,
    patience: float | None = None,
    options: Mapping[str, str] | None = None,
    bare_jpegs: bool = False,
) -> InputContainer:
    """A container for `read_packets`, whose `streams.video[0]` decodes on one thread.

    No wait outlasts `timeout`, except that for the first packet, given more `patience`. With `bare_jpegs`,
    pictures are found by their own markers, whatever lies between them, and each comes a frame later.
    """
    address = str(source)
    if not address:
        raise FlamewatchError("a source's name is empty")
    arguments: dict[str, Any] = {
        "format": "mjpeg" if bare_jpegs else None,
        "container_options": {**_OPTIONS, **(options or {})},
    }
    if not is_url(source):
        check_file(Path(source))
        if Path(source).is_char_device():
            arguments = v4l2.open_arguments(address, options or {})
        else:
            address = f"file:{source}"  # or FFmpeg takes "12:30:00.mp4" for a protocol
    may_be_jpegs = address.lower().startswith("http") and not bare_jpegs
    deadline = time.monotonic() + (patience or timeout)
    try:
        container: InputContainer = av.open(
            address, timeout=(patience or timeout, timeout), **arguments, **_LENIENT_TAGS
        )
    except av.FFmpegError as error:
        if is_url(source) and time.monotonic() >= deadline:  # RTSP calls silence "invalid data"
            raise _silent(source) from None
        if not (may_be_jpegs and isinstance(error, av.error.InvalidDataError)):
            raise explain(source, error) from None
    else:
        # When the wait for a first packet times out, FFmpeg still returns what the handshake told it.
        late = is_url(source) and time.monotonic() >= deadline
        if not (fault := _fault(container)) and not (late and patience):
            container.streams.video[0].codec_context.thread_count = 1
            return container
        multipart = container.format.name == "mpjpeg"
        container.close()
        if late:
            raise _silent(source)
        if not (may_be_jpegs and multipart):
            raise refuse(source, str(fault))
    # Browsers show MJPEG whose boundaries and headers FFmpeg refuses.
    return open_source(source, timeout=timeout, patience=patience, options=QUICK_START, bare_jpegs=True)


def read_packets(container: InputContainer, timeout: float) -> "Iterator[av.Packet[Any]]":
    """Those of every stream. `timeout` is the one that it was opened with."""
    return v4l2.read_buffers(container, timeout) if "v4l2" in container.format.name else container.demux()


def is_unstamped(container: InputContainer) -> bool:
    """A camera's MJPEG has no timestamps, and seldom the 25 fps that FFmpeg makes up for it."""
    endless = container.format.name == "mjpeg" and not container.size
    return (endless or container.format.name == "mpjpeg") and not container.name.startswith("file:")


def _fault(container: InputContainer) -> str | None:
    if container.format.name in _TEXT_FORMATS:
        return "not a video or picture"
    videos = container.streams.video
    if not videos or videos[0].disposition & Disposition.attached_pic:
        return "it holds no video"
    if videos[0].codec_context is None:
        return "there is no decoder for its video"
    width, height = videos[0].codec_context.width, videos[0].codec_context.height
    if not width and container.format.name in ("mjpeg", "mpjpeg") and container.name.startswith("http"):
        return _NOT_VIDEO
    if max(width, height) > MAX_SIDE:
        return f"the picture is {width}×{height}; the limit is {MAX_SIDE} a side"
    return None

"""Files, streams and stills, read from start to end."""

from collections.abc import Iterator
from pathlib import Path

import av

from edge.capture.decode import to_frame
from edge.frame import Frame


def read_video(source: str | Path) -> Iterator[Frame]:
    with av.open(str(source)) as container:
        stream = container.streams.video[0]
        stream.codec_context.thread_count = 1
        start = None
        for decoded in container.decode(stream):
            start = decoded.time if start is None else start
            yield to_frame(decoded, decoded.time - start)

import io
import random
from fractions import Fraction
from itertools import pairwise
from types import SimpleNamespace

import av
import numpy as np
import pytest

from edge.capture.pre_event import PreEventBuffer
from edge.store.clips import ClipRecorder, to_mp4
from edge.store.settings import EvidenceSettings

FPS = 10


def camera(codec="libx264", format="mpegts", pixels="yuv420p", seconds=20, size=(96, 64)):
    """Frame n is a flat grey of 20 + n."""
    file = io.BytesIO()
    with av.open(file, "w", format=format) as container:
        options = (
            {"g": "20", "sc_threshold": "0", "x265-params": "log-level=none:pools=none"}
            if codec.startswith("libx")
            else {}
        )
        stream = container.add_stream(codec, FPS, options=options)
        (stream.width, stream.height), stream.pix_fmt = size, pixels
        for index in range(seconds * FPS):
            frame = av.VideoFrame.from_ndarray(np.full((*size[::-1], 3), 20 + index, np.uint8), "bgr24")
            frame.pts, frame.time_base = index, Fraction(1, FPS)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return av.open(io.BytesIO(file.getvalue()))


def record(buffer, container, start=0.0, spoil=lambda packet: None):
    with container:
        for index, packet in enumerate(container.demux()):
            spoil(packet)
            buffer.add(packet, start + index / FPS)


def play(clip):
    with av.open(io.BytesIO(clip)) as container:
        context = container.streams.video[0].codec_context
        assert "mp4" in container.format.name and (context.name, context.codec_tag) == ("h264", "avc1")
        frames = list(container.decode())
    assert {frame.format.name for frame in frames} <= {"yuv420p", "yuvj420p"}
    assert all(later.time > earlier.time for earlier, later in pairwise(frames))
    return frames


def number(frame):
    return frame.to_ndarray(format="bgr24").mean() - 20


@pytest.mark.parametrize("format", ["mpegts", "mp4"])
def test_h264_is_cut_from_a_keyframe_without_encoding_it_again(format):
    buffer = PreEventBuffer(25)
    record(buffer, camera(format=format))
    frames = play(to_mp4(buffer.cut(5, 15, 20)))
    with camera(format=format) as original:
        expected = list(original.decode())[40:]
    assert all(np.array_equal(a.to_ndarray(), b.to_ndarray()) for a, b in zip(frames, expected, strict=True))
    assert frames[-1].time - frames[0].time == pytest.approx(15.9, abs=0.3)


@pytest.mark.parametrize(
    ("codec", "format", "pixels"),
    [
        ("libx265", "mpegts", "yuv420p"),
        ("libx264", "mp4", "yuv444p"),
        ("libx264", "h264", "yuv420p"),  # reordered frames with no timestamps
        ("mjpeg", "avi", "yuvj422p"),
        ("rawvideo", "nut", "yuyv422"),
    ],
)
def test_what_browsers_cannot_play_is_encoded(codec, format, pixels):
    buffer = PreEventBuffer(25)
    record(buffer, camera(codec, format, pixels, seconds=8))
    frames = play(to_mp4(buffer.cut(2.5, 5, 8)))
    assert 15 <= number(frames[0]) <= 27 and number(frames[-1]) == pytest.approx(78, abs=4)
    assert frames[-1].time - frames[0].time == pytest.approx(5.6, abs=0.5)


def test_a_clip_spans_a_reconnection_and_mad_timestamps():
    chance = random.Random(1)

    def spoil(packet):
        if packet.dts is not None and chance.random() < 0.2:
            packet.dts = packet.pts = chance.choice([None, -(2**30), 2**40])

    buffer = PreEventBuffer(25)
    record(buffer, camera(seconds=4))
    record(buffer, camera(seconds=4), start=7, spoil=spoil)
    with av.open(io.BytesIO(to_mp4(buffer.cut(0, 8, 20)))) as clip:
        assert clip.duration / 1e6 == pytest.approx(11, abs=1.5)
        assert len(list(clip.decode())) == 80


def test_after_a_change_of_size_the_clip_has_the_size_of_the_alarm():
    buffer = PreEventBuffer(25)
    record(buffer, camera(seconds=4))
    record(buffer, camera(seconds=4, size=(128, 72)), start=4)
    assert {frame.width for frame in play(to_mp4(buffer.cut(0, 3, 9)))} == {96}
    assert {frame.width for frame in play(to_mp4(buffer.cut(0, 6, 9)))} == {128}


def test_the_buffer_is_bounded_in_seconds_and_bytes(monkeypatch):
    buffer = PreEventBuffer(5)
    record(buffer, camera())
    assert 50 <= len(buffer.cut(0, 19, 20)) <= 70
    monkeypatch.setattr("edge.capture.pre_event._MAX_BYTES", 100_000)
    record(buffer, camera("rawvideo", "nut", "yuyv422", seconds=5), start=20)
    assert 80_000 < sum(len(piece.content) for piece in buffer.cut(0, 25, 30)) <= 100_000


@pytest.mark.parametrize(("rotate", "shown"), [(0, 0), (90, -90)])
def test_the_lead_up_is_saved_at_once_and_a_stop_saves_the_rest(rotate, shown):
    saved = []
    clips = ClipRecorder(
        EvidenceSettings(clip_after=60), lambda _, clip: saved.append(clip), {}.get, lambda *_: None
    )
    with camera(seconds=4) as container:
        for index, packet in enumerate(container.demux()):
            if index == 20:
                clips.want(SimpleNamespace(id="a", camera="wide"))
                clips.step()
            clips.record("wide", rotate, packet)
    clips.step(finishing=True)
    assert [len(play(clip)) for clip in saved] == [20, 40]
    assert play(saved[1])[0].rotation == shown

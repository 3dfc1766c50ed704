"""Golden bytes, and parsers fed with noise."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.ptz.errors import MoveError
from edge.ptz.geometry import Pose
from edge.ptz.protocols.pelco import Opcode, Pelco, hundredths
from edge.ptz.protocols.visca import Envelope, Refusal, Visca, from_nibbles
from hw_sim.bench import Bench
from hw_sim.head import SimHead
from hw_sim.pelco import PelcoReceiver
from tests.ptz.scene import small_unit

D, P, V = Pelco(1), Pelco(1, variant_p=True), Visca(1)
HEX = bytes.fromhex
seeded = settings(derandomize=True, max_examples=60, deadline=None)


@pytest.mark.parametrize(
    ("made", "golden"),
    [
        (D.drive(0, 0, 0), "FF 01 00 00 00 00 01"),
        (D.drive(32 / 63, 0, 0), "FF 01 00 02 20 00 23"),
        (D.drive(0, 32 / 63, 0), "FF 01 00 08 00 20 29"),
        (D.drive(0, 0, 1), "FF 01 00 20 00 00 21"),
        (D.command(Opcode.SET_PRESET, 1), "FF 01 00 03 00 01 05"),
        (D.command(Opcode.GO_TO_PRESET, 1), "FF 01 00 07 00 01 09"),
        (D.command(Opcode.SET_PAN, hundredths(90)), "FF 01 00 4B 23 28 97"),
        (D.command(Opcode.SET_PAN, hundredths(2.55)), "FF 01 00 4B 00 FF 4B"),
        (D.command(Opcode.SET_PAN, hundredths(359.999)), "FF 01 00 4B 00 00 4C"),
        (D.command(Opcode.SET_MAGNIFICATION, 500), "FF 01 00 5F 01 F4 55"),
        (D.command(Opcode.QUERY_PAN), "FF 01 00 51 00 00 52"),
        (D.command(Opcode.QUERY_TILT), "FF 01 00 53 00 00 54"),
        (D.command(Opcode.QUERY_ZOOM), "FF 01 00 55 00 00 56"),
        (D.command(Opcode.QUERY_MAGNIFICATION), "FF 01 00 61 00 00 62"),
        (P.drive(0, 0, 0), "A0 00 00 00 00 00 AF 0F"),
        (P.drive(32 / 63, 0, 0), "A0 00 00 02 20 00 AF 2D"),
        (P.command(Opcode.GO_TO_PRESET, 1), "A0 00 00 07 00 01 AF 09"),
        (V.absolute(1000, -200), "81 01 06 02 18 14 00 03 0E 08 0F 0F 03 08 FF"),
        (V.drive(-5 / 24, 5 / 20), "81 01 06 01 05 05 01 01 FF"),
        (V.drive(0, 0), "81 01 06 01 01 01 03 03 FF"),
        (V.zoom_to(0x4000), "81 01 04 47 04 00 00 00 FF"),
        (V.drive_zoom(0), "81 01 04 07 00 FF"),
        (V.preset(1, store=False), "81 01 04 3F 02 01 FF"),
        (V.ask_pan_tilt(), "81 09 06 12 FF"),
        (V.ask_zoom(), "81 09 04 47 FF"),
        (Envelope().reset(), "02 00 00 01 00 00 00 01 01"),
        (Envelope().wrap(HEX("81 01 06 04 FF")), "01 00 00 05 00 00 00 01 81 01 06 04 FF"),
        (Envelope().wrap(V.ask_zoom()), "01 10 00 05 00 00 00 01 81 09 04 47 FF"),
    ],
)
def test_golden_bytes(made, golden):
    assert made == HEX(golden)


def test_pelco_p_equals_what_zoneminder_sends():
    """Recorded from ZoneMinder 1.36.33's PelcoP driver, for wire addresses 6 and 31."""
    seventh, last = Pelco(7, variant_p=True), Pelco(32, variant_p=True)
    assert seventh.drive(-1, 1 / 3, 0) == HEX("A0 06 00 0C 3F 15 AF 2F")
    assert seventh.drive(1, -1 / 3, 0) == HEX("A0 06 00 12 3F 15 AF 31")
    assert seventh.drive(0, 0, 1) == HEX("A0 06 00 20 00 00 AF 29")
    assert last.drive(0, 0, -1) == HEX("A0 1F 00 40 00 00 AF 50")
    assert last.drive(0, 0, 0) == HEX("A0 1F 00 00 00 00 AF 10")
    assert last.command(Opcode.SET_PRESET, 12) == HEX("A0 1F 00 03 00 0C AF 1F")
    assert last.command(Opcode.GO_TO_PRESET, 12) == HEX("A0 1F 00 07 00 0C AF 1B")


@pytest.mark.parametrize(("tilt", "golden"), [(-45, "FF 01 00 4D 11 94 F3"), (10, "FF 01 00 4D 88 B8 8E")])
def test_the_pelco_driver_sends_a_pose_as_golden_bytes(tmp_path, tilt, golden):
    bench = Bench(small_unit(), tmp_path)
    bench.rig.head.move_to(Pose(90, tilt, 10))
    assert bench.link.written == [HEX("FF 01 00 4F FF FF 4E"), HEX("FF 01 00 4B 23 28 97"), HEX(golden)]


def test_golden_answers():
    assert D.answer(Opcode.QUERY_PAN, HEX("FF 01 00 59 23 28 A5")) == 9000
    assert D.answer(Opcode.QUERY_TILT, HEX("FF 01 00 5B 88 B8 9C")) == 35000
    assert D.answer(Opcode.QUERY_ZOOM, HEX("FF 01 00 5D 80 00 DE")) == 32768
    assert D.answer(Opcode.QUERY_MAGNIFICATION, HEX("FF 01 00 63 01 F4 59")) == 500
    place = V.reply(HEX("90 51 FF 90 50 00 03 0E 08 0F 0F 03 08 FF"), 8)
    assert (from_nibbles(place[:4]), from_nibbles(place[4:])) == (1000, -200)
    assert V.reply(HEX("90 61 04 FF 90 42 FF")) == b""
    assert V.reply(HEX("90 60 02 FF")) == Refusal(2)


def test_what_is_no_answer():
    for heard in (
        "FF 01 00 51 00 00 52",
        "FF 01 00 59 23 28 A6",
        "FF 02 00 59 23 28 A6",
        "FF 01 00 59 23 28",
    ):
        assert D.answer(Opcode.QUERY_PAN, HEX(heard)) is None
    for heard in ("81 09 04 47 FF", "A0 50 04 00 00 00 FF", "90 50 04 00 00 FF", "90 51 FF"):
        assert V.reply(HEX(heard), 4) is None


@seeded
@given(st.sampled_from([D, P]), st.integers(0, 65535), st.binary(max_size=20), st.binary(max_size=6))
def test_a_pelco_answer_is_found_among_noise_and_never_before_it_is_whole(frames, value, before, after):
    heard = before + frames.command(Opcode.QUERY_ZOOM) + frames.command(0x5D, value)
    assert all(frames.answer(Opcode.QUERY_ZOOM, heard[:end]) is None for end in range(len(heard)))
    assert frames.answer(Opcode.QUERY_ZOOM, heard + after) == value


@seeded
@given(
    st.integers(1, 7),
    st.integers(-(2**19), 2**19 - 1),
    st.integers(-(2**15), 2**15 - 1),
    st.binary(max_size=2),
)
def test_visca_positions_survive_the_wire(address, pan, tilt, noise):
    messages = Visca(address, pan_nibbles=5)
    heard = noise + bytes([0x80 + 16 * address, 0x50]) + messages.absolute(pan, tilt)[6:]
    assert all(messages.reply(heard[:end], 9) is None for end in range(len(heard)))
    place = messages.reply(heard, 9)
    assert (from_nibbles(place[:5]), from_nibbles(place[5:])) == (pan, tilt)


def test_the_simulated_receiver_drops_a_pelco_p_sum_that_leaves_out_the_start_byte():
    head = SimHead()
    assert PelcoReceiver(head, "pelco-p").hear(HEX("A0 00 00 02 20 00 AF 8D"), 0) == b""
    assert head.pan.reading(1) == 0


@pytest.mark.parametrize("number", [33, 34, 65, 95, 99])
def test_presets_that_are_functions_are_refused(tmp_path, number):
    bench = Bench(small_unit(), tmp_path)
    with pytest.raises(MoveError, match="is a function"):
        bench.rig.head.preset(number, store=False)
    assert not bench.link.written

import random
import threading
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
from pysiaalarm import CommunicationsProtocol, SIAAccount, SIAClient

from edge.model.state import QUIET
from edge.notify import dc09_wire as wire
from edge.notify.channel import Refused, Unreachable
from edge.notify.dc09 import Dc09
from edge.notify.settings import Dc09Settings
from edge.notify.test_alarm import marked_event
from tests.notify.rig import AWKWARD_UNIT, AWKWARD_ZONE, link_tests, try_channels
from tests.service.waiting import until

NOON = datetime(2026, 1, 15, 12, tzinfo=UTC)
KEY = "0123456789ABCDEF"
ACK = b'\nDBE70014"ACK"0001R0L0#1234[]\r'


@pytest.fixture
def centre(cleanup):
    def start(key=None, transport="tcp"):
        heard = []
        protocol = CommunicationsProtocol[transport.upper()]
        server = SIAClient("127.0.0.1", 0, [SIAAccount("1234", key)], heard.append, protocol).sia_server
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        cleanup.callback(server.server_close)
        cleanup.callback(server.shutdown)
        return f"{transport}://127.0.0.1:{server.server_address[1]}", heard

    return start


def codes(heard):
    return [event.code for event in heard if event.message_type.value != "NULL"]


def test_frames_equal_the_published_vectors():
    def encode(token, sequence, data, **options):
        return wire.encode(token, sequence, "R0L0#1234", data, "", NOON, **options)[1:-1].decode()

    stamp = "_12:00:00,01-15-2026"
    assert (
        encode("SIA-DCS", 1, "#1234|Nri1/FA001") == '19C6003C"SIA-DCS"0001R0L0#1234[#1234|Nri1/FA001]' + stamp
    )
    assert (
        encode("ADM-CID", 2, "#1234|1117 01 001")
        == '8AC9003D"ADM-CID"0002R0L0#1234[#1234|1117 01 001]' + stamp
    )
    assert encode("NULL", 0, "") == '751D0029"NULL"0000R0L0#1234[]' + stamp
    assert encode("SIA-DCS", 1, "#1234|Nri1/FA001", key=KEY.encode(), filler="P") == (
        'AB710098"*SIA-DCS"0001R0L0#1234[95B069A83F7E02B5628FDB3FC8A5C634D2F7B4ACCC67C23DFFA3469A63CF8236'
        "85054D5B357922AB4712D22371E14AC0F1390C86F4582436FBD0EEF0FC0EB64A"
    )
    assert wire.decode(ACK, None) == wire.Dc09Reply("ACK", 1, "1234", False, None)
    nak = wire.decode(b'\nA9C10025"NAK"0000R0L0A0[]_08:42:28,01-02-2027\r', None)
    assert (nak.kind, nak.time) == ("NAK", datetime(2027, 1, 2, 8, 42, 28, tzinfo=UTC))


def test_a_damaged_reply_is_never_read_as_another():
    chance, true = random.Random(1), wire.decode(ACK, None)
    for _ in range(3000):
        damaged = bytearray(ACK)
        damaged[chance.randrange(len(ACK))] = chance.randrange(256)
        try:
            reply = wire.decode(bytes(damaged[: chance.choice([None, chance.randrange(len(ACK))])]), None)
        except ValueError:
            continue
        assert reply == true


@pytest.mark.parametrize("format", ["sia", "contact-id"])
@pytest.mark.parametrize(("transport", "key"), [("tcp", None), ("tcp", KEY), ("udp", KEY * 2)])
def test_an_independent_receiver_hears_a_whole_incident(unit, centre, format, transport, key):
    url, heard = centre(key, transport)
    rig = unit(
        Dc09Settings(url=url, account="1234", format=format, key_text=key, zone=7),
        name=AWKWARD_UNIT,
        zones=[AWKWARD_ZONE],
    )
    rig.suspect()
    rig.reset(1)
    alarm = rig.alarm()
    rig.reset(2)
    rig.trouble("camera", "It is dark")
    rig.trouble("camera", None)
    rig.pause(AWKWARD_ZONE, 5)
    rig.pause(AWKWARD_ZONE, 0)
    rig.drain()
    assert rig.test()[0].arrived
    until(lambda: len(heard) == 8)
    events = [event for event in heard if event.message_type.value != "NULL"]
    if format == "sia":
        assert {(event.code, event.message) for event in events} == {
            (code, "007") for code in ("FA", "FH", "FT", "FJ", "FB", "FU", "FX")
        }
    else:
        assert {(event.event_qualifier + event.event_type, event.ri) for event in events} == {
            (code, "007") for code in ("1110", "3110", "1373", "3373", "1571", "3571", "1604")
        }
    text = unquote(next(event.x_data for event in events if alarm.id in event.x_data))
    assert 'Süd "A" [1]/#+ <b>& 北門' in text and "]_{0}%s" in text and "نفق" in text


def test_the_zone_is_restored_only_when_the_last_fire_is_reset(unit, centre):
    url, heard = centre()
    rig = unit(Dc09Settings(url=url, account="1234"))
    rig.alarm()
    rig.alarm(1)
    rig.reset(1)
    rig.drain()
    until(lambda: len(codes(heard)) >= 2)
    assert codes(heard) == ["FA", "FA"]
    rig.reset(2)
    until(lambda: codes(heard) == ["FA", "FA", "FH"])


def test_the_trouble_is_restored_only_when_the_last_one_ends(unit, centre):
    url, heard = centre()
    rig = unit(Dc09Settings(url=url, account="1234"))
    for key, message in (("camera", "It is dark"), ("heat", "It is hot"), ("camera", None)):
        rig.trouble(key, message)
    rig.drain()
    rig.alarm()
    until(lambda: "FA" in codes(heard))
    assert codes(heard) == ["FT", "FT", "FA"]
    rig.trouble("heat", None)
    until(lambda: codes(heard)[-1] == "FJ")


def test_each_camera_is_a_zone_that_is_restored_by_itself(unit, centre):
    url, heard = centre()
    settings = Dc09Settings(url=url, account="1234", zone=10, heartbeat=0)
    rig = unit(settings, cameras={"Hall": 1, "Tunnel": 5}, zones=["Yard", "Bay"])
    expected = []

    def hears(*signals):
        rig.drain()
        expected.extend(signals)
        until(lambda: len(heard) >= len(expected))
        assert sorted(event.code + event.message for event in heard) == sorted(expected)

    rig.alarm(camera="Hall")
    rig.alarm(camera="Tunnel")
    rig.alarm(2, camera="Tunnel")
    rig.reset(1)
    rig.reset(2)
    hears("FA010", "FA014", "FA014", "FH010")
    rig.reset(3)
    hears("FH014")
    for key in ("heat", "wide.lost@Hall", "wide.lost@Tunnel"):
        rig.trouble(key, "It is wrong")
    rig.trouble("wide.lost@Tunnel", None)
    rig.trouble("wide.lost@Hall", None)
    hears("FT010", "FT010", "FT014", "FJ014")
    rig.pause("Bay", 5, camera="Hall")
    rig.pause("Bay", 5, camera="Tunnel")
    hears("FB010", "FB014")
    rig.reload(settings, cameras={"Hall": 1})
    hears("FU014")


def test_a_filter_never_leaves_a_zone_unrestored(unit, centre):
    url, heard = centre()
    rig = unit(Dc09Settings(url=url, account="1234", events=["fire.alarm"]))
    rig.trouble("camera", "It is dark")
    rig.trouble("camera", None)
    rig.alarm()
    rig.reset(1)
    rig.drain()
    until(lambda: len(codes(heard)) >= 2)
    assert sorted(codes(heard)) == ["FA", "FH"]


@pytest.mark.parametrize(
    ("kind", "shift", "account", "key", "error", "says"),
    [
        ("ACK", 1, "1234", None, Unreachable, "another message"),
        ("ACK", 0, "9999", None, Unreachable, "another message"),
        ("ACK", 0, "1234", KEY, Unreachable, "not encrypted"),
        ("DUH", 0, "1234", None, Refused, "not supported"),
    ],
)
def test_only_the_right_ack_is_a_delivery(monkeypatch, kind, shift, account, key, error, says):
    def answer(frame):
        return wire.Dc09Reply(kind, int(frame.split(b'"')[2][:4]) + shift, account, False, None)

    channel = Dc09(
        Dc09Settings(url="tcp://127.0.0.1:1", account="1234", key_text=key),
        SimpleNamespace(state=QUIET, cameras=()),
    )
    monkeypatch.setattr(channel, "_exchange", answer)
    with pytest.raises(error, match=says):
        channel.send(marked_event("north", None, NOON), False)


def test_a_unit_with_a_wrong_clock_takes_the_receivers(centre, tmp_path, monkeypatch):
    class Slow(datetime):
        @classmethod
        def now(cls, tz):
            return datetime.now(tz) - timedelta(days=400)

    monkeypatch.setattr("edge.notify.dc09.datetime", Slow)
    url, _ = centre(KEY)
    assert try_channels(tmp_path, *[Dc09Settings(url=url, account="1234", key_hex=KEY.encode().hex())])[
        0
    ].arrived


def test_a_wrong_account_or_key_is_never_counted_as_delivery(centre, tmp_path):
    url, heard = centre(KEY)
    wrong = [
        Dc09Settings(url=url, account="9999", timeout=0.5),
        Dc09Settings(url=url, account="1234", key_text=KEY[::-1], timeout=0.5),
    ]
    for outcome in try_channels(tmp_path, *wrong):
        assert not outcome.arrived and "account and the key" in outcome.detail
    assert not heard


def test_the_checklist_finds_a_wrong_key_by_a_link_test_alone(centre, tmp_path):
    url, heard = centre(KEY)
    right = Dc09Settings(url=url, account="1234", key_text=KEY)
    wrong = Dc09Settings(url=url, account="1234", key_text=KEY[::-1], timeout=0.5)
    assert link_tests(tmp_path, right, wrong) == ["ok", "FAIL"]
    assert codes(heard) == []


@pytest.mark.parametrize("after", [{"Hall": 1}, {"Hall": 1, "Tube": 5}, {"Hall": 5, "Tunnel": 2}])
def test_a_zone_is_restored_though_its_camera_was_removed_renamed_or_renumbered_during_a_stop(
    unit, centre, monkeypatch, after
):
    monkeypatch.setattr("edge.incident.troubles.REDISCOVERY_S", 0.2)
    url, heard = centre()
    settings = Dc09Settings(url=url, account="1234", heartbeat=0)
    rig = unit(settings, cameras={"Hall": 1, "Tunnel": 5}, zones=["Yard", "Bay"])
    rig.alarm(camera="Tunnel")
    rig.trouble("wide.lost@Tunnel", "It is gone")
    rig.pause("Bay", 5, camera="Tunnel")
    rig.drain()
    rig.stop()
    rig = unit(settings, cameras=after)
    rig.reset(1)
    rig.trouble("wide.lost@Tunnel", None)
    until(lambda: len(heard) == 6)
    assert {each.code + each.message for each in heard} == {
        f"{code}005" for code in ("FA", "FT", "FB", "FH", "FJ", "FU")
    }


def test_a_zone_is_restored_though_the_filter_has_since_dropped_its_condition(unit, centre):
    url, heard = centre()
    rig = unit(Dc09Settings(url=url, account="1234", heartbeat=0))
    rig.trouble("camera", "It is dark")
    rig.drain()
    rig.reload(Dc09Settings(url=url, account="1234", heartbeat=0, events=["fire.alarm"]))
    rig.trouble("heat", "It is hot")
    rig.trouble("camera", None)
    until(lambda: codes(heard) == ["FT", "FJ"], 5)

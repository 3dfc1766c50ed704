import os
import resource
import sqlite3
import tempfile
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from edge.errors import FlamewatchError
from edge.model.incident import IncidentState
from edge.store.database import Database
from edge.store.history import History, Query
from hw_sim.receiver import Receiver
from tests.notify.rig import frame, hook, link_tests, try_channels
from tests.service.waiting import until


def raised(room, key):
    return until(lambda: [m for m in room.messages if m.type == "trouble.raised" and m.data["key"] == key])[0]


def stored(state_dir):
    with History(state_dir) as history:
        return {incident.number: incident.state for incident in history.search(Query())}


def test_a_dead_channel_delays_no_other_and_is_a_trouble_there(unit, room, cleanup, impatient):
    hung, dead = cleanup.enter_context(Receiver()), cleanup.enter_context(Receiver())
    hung.fault = "hang"
    dead.stop()
    rig = unit(hook(hung, timeout=120), hook(dead, name="depot"), hook(room))
    alarm = rig.alarm()
    assert room.wait_for("fire.alarm", 30).id == alarm.id
    assert "depot is not getting through" in raised(room, "notify.depot").data["message"]
    dead.start()
    assert dead.wait_for("fire.alarm", 30).id == alarm.id
    assert room.wait_for("trouble.cleared", 30).data["key"] == "notify.depot"


def test_an_alarm_does_not_wait_for_a_hung_disk(unit, room, monkeypatch):
    rig, disk = unit(hook(room)), threading.Event()
    monkeypatch.setattr(Database, "add", lambda *_: disk.wait() and None)
    rig.alarm()
    assert "wide" in room.wait_for("fire.alarm", 30).pictures
    assert not rig.flush(0)
    disk.set()


def test_a_restart_continues_incidents_troubles_and_the_backlog(unit, room):
    room.stop()
    rig = unit(hook(room), zones=["lane 1", "lane 2"])
    rig.alarm()
    rig.reset(1)
    rig.alarm(1)
    rig.acknowledge(2)
    sent = list(rig.events)
    rig.trouble("camera", "It is dark")
    rig.stop()

    room.start()
    rig = unit(hook(room))
    (incident,) = rig.state.incidents
    assert (incident.number, incident.acknowledged_by, incident.data.zone) == (2, "Ada", "lane 2")
    assert rig.troubles == {"camera": "It is dark"}
    rig.drain()
    assert [message.id for message in room.messages[:4]] == [event.id for event in sent[2:] + sent[:2]]
    assert "wide" in room.messages[0].pictures
    rig.reset(2)
    assert room.wait_for("fire.reset", 30, count=2).data["incident_id"] == sent[2].id
    assert rig.alarm().incident == 3


def test_a_renamed_unit_ends_its_old_troubles_for_good(unit, room):
    fresh = unit(name="fresh-board")  # with no channel yet
    until(lambda: fresh.troubles)
    fresh.stop()
    for _ in range(2):
        rig = unit(hook(room))
        rig.drain()
        rig.stop()
    assert [(each.type, each.data["unit"]) for each in room.messages] == [("trouble.cleared", "fresh-board")]


def test_a_long_backlog_reads_its_pictures_back_from_disk(unit, room, impatient):
    room.stop()
    rig = unit(hook(room, heartbeat=0))
    for number in range(1, 81):
        rig.alarm()
        rig.reset(number)
    until(lambda: len(list(rig.state_dir.rglob("*.jpg"))) == 80)
    next(rig.state_dir.rglob("000001-*/*.jpg")).write_bytes(b"from the disk")
    room.start()
    room.wait_for("fire.alarm", 30, count=80, picture="wide")
    assert b"from the disk" in [message.pictures.get("wide") for message in room.messages]


@pytest.mark.parametrize("running", [False, True])
def test_removing_one_unnamed_channel_leaves_the_others_backlog(unit, room, cleanup, running):
    first = cleanup.enter_context(Receiver())
    room.stop()
    rig = unit(hook(first), hook(room))
    alarm = rig.alarm()
    first.wait_for("fire.alarm", 30)
    if running:
        rig.reload(hook(room))
    rig.stop()
    room.start()
    unit(hook(room))
    assert room.wait_for("fire.alarm", 30).id == alarm.id


def test_a_reload_carries_the_backlog_to_the_corrected_address(unit, room, cleanup):
    wrong = cleanup.enter_context(Receiver())
    wrong.fault = 404
    rig = unit(hook(wrong))
    alarm = rig.alarm()
    rig.reload(hook(room))
    assert room.wait_for("fire.alarm", 30).id == alarm.id
    rig.reload()
    assert "reach nobody" in until(lambda: rig.troubles.get("notify.none"))


def test_heartbeats_carry_the_state(unit, room):
    rig = unit(hook(room, heartbeat=0.05))
    assert room.wait_for("heartbeat", 30).data["state"] == "watching"
    rig.alarm()
    until(lambda: room.heartbeats[-1].data["state"] == "fire")
    assert room.heartbeats[-1].data["incidents"][0]["number"] == 1


def test_two_units_cannot_share_a_state_folder(unit):
    unit()
    with pytest.raises(FlamewatchError, match="already running"):
        unit()


@pytest.mark.parametrize("running", [False, True])
def test_the_test_alarm_says_which_channels_it_reached(unit, room, cleanup, tmp_path, running):
    broken = cleanup.enter_context(Receiver())
    broken.fault = 401
    channels = [hook(room), hook(broken)]
    state_dir = tmp_path / ("long" * 40)  # beyond what a socket's address holds
    if running:
        unit(*channels, state_dir=state_dir)
        until((state_dir / "control.sock").exists)
    outcomes = try_channels(state_dir, *([] if running else channels))
    assert [(each.channel, each.arrived) for each in outcomes] == [("webhook", True), ("webhook-2", False)]
    assert "401" in outcomes[1].detail
    assert "There is no fire" in room.wait_for("test", picture="wide").data["summary"]
    assert running or not room.heartbeats


@contextmanager
def full_disk(_state_dir):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def read_only_disk(state_dir):
    paths, user = [state_dir, *state_dir.rglob("*")], os.geteuid()
    for path in paths:
        path.chmod(0o555)
    os.seteuid(user or 65534)  # root would write regardless
    try:
        yield
    finally:
        os.seteuid(user)
        for path in paths:
            path.chmod(0o755)


@pytest.mark.parametrize("bad_disk", [full_disk, read_only_disk])
def test_on_a_bad_disk_alarms_go_out_with_a_trouble_and_are_recorded_later(
    unit, room, cleanup, impatient, bad_disk
):
    state_dir = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    rig = unit(hook(room), state_dir=state_dir, folder=state_dir)
    rig.alarm()
    rig.drain()
    rig.stop()
    with bad_disk(state_dir):
        rig = unit(hook(room), state_dir=state_dir, folder=state_dir)
        assert [incident.number for incident in rig.state.incidents] == [1]
        rig.alarm(1)
        room.wait_for("fire.alarm", 30, count=2, picture="wide")
        assert "not recorded" in raised(room, "store.database").data["message"]
        raised(room, "store.evidence")
    until(lambda: not {"store.database", "store.evidence"} & set(rig.troubles))
    assert stored(state_dir) == {1: IncidentState.ALARM, 2: IncidentState.ALARM}
    assert len(list(state_dir.rglob("*.jpg"))) == 2


def test_a_store_that_can_be_read_only_later_still_gives_its_alarm(unit, room, tmp_path, impatient):
    room.stop()
    rig = unit(hook(room), state_dir=tmp_path / "card" / "state")
    alarm = rig.alarm()
    rig.stop()
    (tmp_path / "card").rename(tmp_path / "unmounted")
    (tmp_path / "card").touch()
    room.start()
    rig = unit(hook(room), state_dir=tmp_path / "card" / "state")
    raised(room, "store.database")
    second = rig.alarm(1)
    (tmp_path / "mount").symlink_to(tmp_path / "unmounted")
    (tmp_path / "mount").replace(tmp_path / "card")  # in one step, or the store makes a folder in the gap
    assert room.wait_for("fire.alarm", 30, count=2, picture="wide").id == alarm.id
    assert {each.id for each in rig.state.incidents} == {alarm.id, second.id}
    rig.reset()
    rig.reset()
    assert not rig.state.incidents


@pytest.mark.parametrize("lose", [Path.unlink, lambda file: file.write_bytes(b"")])
@pytest.mark.parametrize("while_running", [False, True])
def test_an_empty_or_missing_database_in_a_used_folder_is_a_trouble(
    unit, room, impatient, lose, while_running
):
    rig = unit(hook(room))
    rig.alarm()
    rig.drain()
    rig.flush() if while_running else rig.stop()
    lose(rig.state_dir / "incidents.db")
    rig = rig if while_running else unit(hook(room))
    assert "damaged or lost" in raised(room, "store.damaged").data["message"]
    assert set(stored(rig.state_dir)) == ({1} if while_running else set())


def test_alarms_go_out_when_the_state_folder_cannot_exist(unit, room, tmp_path):
    (tmp_path / "file").touch()
    unit(hook(room), state_dir=tmp_path / "file" / "state").alarm()
    room.wait_for("fire.alarm", 30, picture="wide")
    raised(room, "store.database")


@pytest.mark.parametrize("start", [0, 100, 4096, 5 * 4096])
@pytest.mark.parametrize("while_running", [False, True])
def test_a_corrupt_database_is_kept_and_replaced(unit, room, impatient, start, while_running):
    rig = unit(hook(room))
    rig.alarm()
    rig.drain()
    until(lambda: rig.flush(30) and list(rig.state_dir.rglob("*.jpg")))
    if not while_running:
        rig.stop()
    with (rig.state_dir / "incidents.db").open("r+b") as file:
        file.seek(24)
        file.write(b"\x7f")  # the change counter, so that a running unit drops its cache
        file.seek(start)
        file.write(b"rubbish!" * 2048)
    if not while_running:
        rig = unit(hook(room))
    assert rig.alarm(1).incident == 2
    room.wait_for("fire.alarm", 30, count=2)
    (kept,) = until(lambda: list(rig.state_dir.glob("damaged-*.db")))
    assert kept.name in raised(room, "store.damaged").data["message"]
    assert b"rubbish!" * 2048 in kept.read_bytes()
    assert set(stored(rig.state_dir)) >= ({1, 2} if while_running else {2})
    kept.unlink()
    until(lambda: "store.damaged" not in rig.troubles)


def test_a_database_of_another_version_is_left_alone(unit, room, tmp_path):
    with closing(sqlite3.connect(tmp_path / "incidents.db")) as newer:
        newer.execute("PRAGMA user_version = 9")
    before = (tmp_path / "incidents.db").read_bytes()
    unit(hook(room), state_dir=tmp_path).alarm()
    room.wait_for("fire.alarm", 30)
    assert "format 9" in raised(room, "store.database").data["message"]
    assert (tmp_path / "incidents.db").read_bytes() == before


def test_the_quota_drops_the_oldest_closed_incidents_media_and_no_history(unit, room):
    rig, noisy = unit(hook(room, pictures=False), quota_mb=1), frame(800, 600, noise=120)
    for number in range(1, 11):
        rig.alarm(min(number - 1, 1), wide=noisy)
        if number > 1:
            rig.reset(number)
    rig.stop()
    files = sorted(rig.state_dir.rglob("*.jpg"))
    kept = [int(file.parent.name[:6]) for file in files]
    assert sum(file.stat().st_size for file in files) <= 1e6
    assert 2 < len(kept) < 10 and kept == [1, *range(12 - len(kept), 11)]
    assert len(stored(rig.state_dir)) == 10


def test_an_alarm_that_comes_while_the_store_writes_is_not_taken_for_the_oldest(unit, room, monkeypatch):
    rig, noisy = unit(hook(room, pictures=False), quota_mb=1), frame(800, 600, noise=120)
    store = rig.service.store
    write_database, wanted, alarms = store._write_database, [], []

    def alarm_midway():
        write_database()
        while wanted:
            alarms.append(rig.alarm(wanted.pop(), wide=noisy))

    for number in range(1, 9):
        rig.alarm(wide=noisy)
        rig.reset(number)
    rig.flush()
    monkeypatch.setattr(store, "_write_database", alarm_midway)
    wanted += [1, 2]
    until(lambda: len(alarms) == 2)
    rig.stop()
    assert {9, 10} <= {int(file.parent.name[:6]) for file in rig.state_dir.rglob("*.jpg")}


def test_checking_a_stopped_unit_does_not_deny_its_open_alarm(unit, room):
    rig = unit(hook(room))
    rig.alarm()
    rig.stop()
    link_tests(rig.state_dir, hook(room))
    beat = room.heartbeats[-1]
    assert (beat.type, beat.data["state"], len(beat.data["incidents"])) == ("heartbeat", "fire", 1)

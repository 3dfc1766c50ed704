from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from edge.events import Event, EventType
from edge.store.database import Database
from edge.store.evidence import Evidence, file_of
from edge.store.history import History, Query
from edge.store.incident import Incident, State
from edge.store.negatives import keep_as_negative

START = datetime(2026, 1, 1, tzinfo=UTC)


def event(type, number, unit="north", **data):
    data["incident_id"] = f"{unit}-{number}"
    return Event(
        f"{unit}-{number}-{type}", EventType(type), START + timedelta(hours=number), unit, number, data
    )


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    folder = tmp_path_factory.mktemp("state")
    database = Database(folder)
    with database.connection:
        for number in range(1, 601):
            for unit in ("north", "south"):
                alarm = event("fire.alarm", number, unit, zone="Große Straße" if number == 5 else "100%")
                assert database.add(alarm)
                if number < 600:
                    database.add(event("fire.reset", number, unit, by="Ada", false_alarm=number == 7))
                assert not database.add(alarm)
    database.connection.close()
    with History(folder) as history:
        yield history


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        (Query(), range(600, 0, -1)),
        (Query(words="STRASSE ada"), [5]),
        (Query(words="_"), []),
        (Query(words="' OR 1=1 --"), []),
        (Query(open_only=True), [600]),
        (Query(false_only=True), [7]),
        (Query(since=START + timedelta(hours=2), until=START + timedelta(hours=4)), [3, 2]),
        (Query(older_than="north-3"), [2, 1]),
    ],
)
def test_search_finds_each_units_incidents_newest_first(history, query, numbers):
    found = [(incident.number, incident.unit) for incident in history.search(query)]
    assert found == [(number, unit) for number in numbers for unit in ("south", "north")]


def test_search_by_unit_with_a_limit(history):
    assert [each.id for each in history.search(Query(unit="north"), 2)] == ["north-600", "north-599"]


@pytest.mark.parametrize(
    ("types", "state"),
    [
        ("suspect update", State.SUSPECT),
        ("suspect gone", State.CLOSED),
        ("alarm gone", State.ALARM),
        ("alarm acknowledged gone", State.ACKNOWLEDGED),
        ("alarm acknowledged alarm", State.ALARM),
        ("alarm reset update", State.CLOSED),
    ],
)
def test_an_incident_is_what_its_events_make_it(types, state):
    events = [event(f"fire.{type}", 1) for type in types.split()]
    incident = Incident.opened_by(events[0])
    for each in events:
        incident = incident.after(each)
    assert incident.state is state
    assert Incident.from_json(incident.to_json()) == incident


def test_an_open_incident_over_the_quota_keeps_its_first_evidence(tmp_path):
    evidence, files = (
        Evidence(tmp_path),
        [file_of(tmp_path, event("fire.alarm", 1), f"{n}.jpg") for n in range(9)],
    )
    for file in files:
        evidence.save(file, bytes(10))
    assert Evidence(tmp_path).size == 90
    evidence.make_room(10, 60, {files[0].parent})
    assert [file for file in files if file.exists()] == files[:3] + files[7:]


def test_on_a_nearly_full_disk_closed_evidence_gives_way_file_for_file(tmp_path, monkeypatch):
    evidence = Evidence(tmp_path)
    files = [file_of(tmp_path, event("fire.alarm", number), "wide.jpg") for number in (1, 2, 3)]
    for file in files:
        evidence.save(file, bytes(10))
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1000))
    evidence.make_room(10, 1e9, {files[0].parent})
    assert [file.exists() for file in files] == [True, False, True]
    evidence.make_room(500, 1e9, {files[0].parent})
    assert [file.exists() for file in files] == [True, False, False]


def test_no_id_leads_out_of_the_evidence_folder(tmp_path):
    hostile = Event("../../x", EventType.ALARM, START, "north", 1, {"incident_id": "/../../y"})
    assert file_of(tmp_path, hostile, "wide.jpg").resolve().parents[1] == tmp_path / "evidence" / "v1"


def test_the_oldest_negatives_make_way(tmp_path):
    for number in range(1, 5):
        (folder := tmp_path / f"{number:06}-id").mkdir()
        (folder / "event-clip.mp4").write_bytes(bytes(100))
        keep_as_negative(tmp_path, folder, quota=1000)
    assert sorted(path.name[:6] for path in tmp_path.glob("false-alarms/*")) == ["000003", "000004"]

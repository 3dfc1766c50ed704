from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from edge.errors import FlamewatchError
from edge.model.events import event_from
from edge.model.incident import Incident, IncidentState
from edge.store.database import FILE_NAME, Database
from edge.store.evidence import Evidence, file_name, folder_of
from edge.store.history import History, Query
from edge.store.negatives import keep_as_negative
from tests.store.commands import flamewatch

START = datetime(2026, 1, 1, tzinfo=UTC)


def event(type, number, unit="north", **data):
    about = {"unit": unit, "incident": number, "incident_id": f"{unit}-{number}", "type": type}
    return event_from(
        about | {"id": f"{unit}-{number}-{type[5:]}", "time": START + timedelta(hours=number)} | data
    )


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    folder = tmp_path_factory.mktemp("state")
    database = Database(folder / FILE_NAME, create=True)
    database.migrate()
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


def test_incidents_are_in_order_of_time_however_late_they_arrived(tmp_path):
    (database := Database(tmp_path / FILE_NAME, create=True)).migrate()
    with database.connection:
        for number in (2, 3, 1):
            database.add(event("fire.alarm", number))
    database.connection.close()
    with History(tmp_path) as history:
        assert [each.number for each in history.search(Query(older_than="north-3"))] == [2, 1]
        assert [each.number for each in history.touched_since(START + timedelta(hours=2))] == [2, 3]
        assert history.event("north-1-alarm").incident == 1 and history.event("other") is None


def test_search_by_unit_with_a_limit(history):
    assert [each.id for each in history.search(Query(unit="north"), 2)] == ["north-600", "north-599"]


@pytest.mark.parametrize(
    ("types", "state"),
    [
        ("suspect update", IncidentState.SUSPECT),
        ("suspect gone", IncidentState.CLOSED),
        ("alarm gone", IncidentState.ALARM),
        ("alarm acknowledged gone", IncidentState.ACKNOWLEDGED),
        ("alarm acknowledged alarm", IncidentState.ALARM),
        ("alarm reset update", IncidentState.CLOSED),
    ],
)
def test_an_incident_is_what_its_events_make_it(types, state):
    events = [event(f"fire.{type}", 1) for type in types.split()]
    incident = Incident.opened_by(events[0])
    for each in events:
        incident = incident.after(each)
    assert incident.state is state
    assert Incident.model_validate(incident.to_json()) == incident


def keep(evidence, state_dir, *events, clips=False):
    """Save ten bytes for each event of one incident."""
    incident, files = Incident.opened_by(events[0]), []
    for each in events:
        incident = incident.after(each)
        for name in ("wide.jpg", "clip.mp4")[: (1 + clips) * (each.type == "fire.alarm")]:
            files.append(folder_of(state_dir, incident.number, incident.id) / file_name(each.id, name))
            evidence.save(files[-1], bytes(10))
    evidence.note(incident)
    return files


def test_an_open_incident_over_the_quota_keeps_its_first_and_latest_alarm(tmp_path):
    evidence = Evidence(tmp_path)
    files = keep(evidence, tmp_path, *(event("fire.alarm", 1, id=f"e{n}") for n in range(9)))
    assert Evidence(tmp_path).size == 90
    evidence.make_room(10, 30)
    assert [file for file in files if file.exists()] == [files[0], files[-1]]


def test_a_night_of_lesser_incidents_gives_way_before_an_earlier_fire(tmp_path):
    evidence = Evidence(tmp_path)

    def closed(number, time, size):
        facts = {"time": time, "box": (0, 0, size, size), "confidence": 0.9}
        return keep(evidence, tmp_path, event("fire.alarm", number, **facts), event("fire.reset", number))

    real = closed(1, START, 0.1)
    night = [closed(n, START + timedelta(days=9), 0.5 if n == 50 else 0.05) for n in range(2, 100)]
    evidence.make_room(0, 120)
    assert evidence.size == 120 and real[0].exists() and night[48][0].exists()


def test_on_a_nearly_full_disk_closed_evidence_gives_way_file_for_file(tmp_path, monkeypatch):
    evidence = Evidence(tmp_path)
    files = keep(evidence, tmp_path, event("fire.alarm", 1))
    for number in (2, 3):
        files += keep(evidence, tmp_path, event("fire.alarm", number), event("fire.reset", number))
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1000))
    evidence.make_room(10, 1e9)
    assert [file.exists() for file in files] == [True, False, True]
    evidence.make_room(500, 1e9)
    assert [file.exists() for file in files] == [True, False, False]


def test_no_id_leads_out_of_the_evidence_folder(tmp_path):
    file = folder_of(tmp_path, 1, "/../../y") / file_name("../../x", "wide.jpg")
    assert file.resolve().parents[1] == tmp_path / "evidence" / "v1"


def test_the_oldest_negatives_make_way(tmp_path):
    for number in range(1, 5):
        (folder := tmp_path / f"{number:06}-id").mkdir()
        (folder / "event-clip.mp4").write_bytes(bytes(100))
        keep_as_negative(tmp_path, folder, quota=1000)
    assert sorted(path.name[:6] for path in tmp_path.glob("false-alarms/*")) == ["000003", "000004"]


@pytest.mark.parametrize(
    "words", ["Incident 5", "incident #5 Ada", "north, Große Straße", "INCIDENT 5, north"]
)
def test_search_takes_what_the_screen_shows(history, words):
    assert [each.id for each in history.search(Query(words, "north"))] == ["north-5"]


def test_a_number_that_two_units_have_needs_the_unit(history, tmp_path):
    export = ["incidents", "export", tmp_path / "one.csv", "--state-dir", history._state_dir, "--incident", 1]
    with pytest.raises(FlamewatchError, match="2 units have an incident 1"):
        flamewatch(*export)
    assert "incident 1 of 'north'" in flamewatch(*export, "--unit", "north")
    assert "south" not in (tmp_path / "one.csv").read_text()
    assert "south" not in flamewatch(
        "incidents", "list", "--state-dir", history._state_dir, "--unit", "north"
    )

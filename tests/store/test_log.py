import csv
import io
import json
import random
import zipfile
from datetime import timedelta
from importlib import metadata
from types import SimpleNamespace

import pytest

from edge.errors import FlamewatchError
from edge.incident.settings import AreaSettings
from edge.model.events import event_from
from edge.room.continuity import Mark
from edge.room.messages import UnitMessage, read
from edge.room.remote_unit import RemoteUnit
from edge.store.database import FILE_NAME, Database
from edge.store.log import Log, LogQuery
from edge.unit.areas import AreaKind
from edge.unit.checklist.channels import send_test_alarm
from edge.web.login import LoginAudit
from hw_sim.demo import running
from hw_sim.rtsp import free_port
from tests.service.scripted import flame
from tests.service.stepped import EPOCH
from tests.store.commands import flamewatch, logged
from tests.web.rig import PASSWORD, Server
from tests.web.walk import walk_every_route

FLARE = {"name": "=Fläre", "box": [0.1, 0.3, 0.4, 0.7]}
SECRET = "hunter2-hunter2"


def test_it_says_who_did_what_and_none_of_it_is_sent(start, room):
    unit = start()
    unit.pause("West yard", 1, by="Bo")
    unit.service.api.add_area(AreaKind.MASK, AreaSettings(**FLARE), "Cy")
    unit.service.api.remove_area(AreaKind.MASK, None, FLARE["name"], "Di")
    unit.run(70, [])
    told = [(each.type, each.by) for each in logged(unit.state_dir, "unit", "pause", "mask")]
    assert told == [
        ("unit.started", None),
        ("pause.started", "Bo"),
        ("mask.added", "Cy"),
        ("mask.removed", "Di"),
        ("pause.ended", None),
    ]
    assert "trouble.raised" in flamewatch(
        "log", "-c", unit.path, "--kind", "trouble, test", "--camera", "wide"
    )
    assert len(flamewatch("log", "-c", unit.path, "--search", "FLÄRE cy").splitlines()) == 1
    assert {each.type.partition(".")[0] for each in room.messages} <= {"pause", "trouble", "heartbeat"}
    with pytest.raises(FlamewatchError, match="a kind is one of"):
        flamewatch("log", "-c", unit.path, "--kind", "logins")


def test_a_change_of_settings_names_its_tables_and_no_secret(start, tmp_path):
    (credential := tmp_path / "credentials" / "camera").parent.mkdir()
    credential.write_text(SECRET)
    unit = start(wide={"source": "unused", "username": "admin", "password": "credential:camera"})
    unit.reload()
    unit.reload(mask=[FLARE])
    unit.stop()
    credential.write_text(SECRET.upper())
    unit.write(mask=[FLARE | {"hours": "06:00-18:00"}])
    unit.start()
    unit.restart()
    _, *changes = logged(unit.state_dir, "settings")
    assert [(each.tables, "stopped" in each.summary) for each in changes] == [
        (("mask",), False),
        (("wide", "mask"), True),
    ]
    assert [each.type for each in logged(unit.state_dir, "mask", camera="wide")] == [
        "mask.added",
        "mask.changed",
    ]
    files = (file for file in unit.state_dir.rglob("*") if file.is_file())
    assert not any(SECRET.encode() in file.read_bytes().lower() for file in files)


def test_the_api_serves_logins_and_held_flame_and_keeps_and_deletes_media(start, tmp_path):
    server = Server(tmp_path / "state", free_port())
    server.accounts.set_password("Ines", "operator", PASSWORD)
    unit = start(mask=[FLARE], web={"port": server.port})
    unit.burn(3, flame(0.25), flame(0.8, id=2))
    unit.reset()
    unit.burn(1)
    with running(unit.service.workers()[0]["web"].run), running(unit.service.store.run):
        for name, password in ((PASSWORD, "Ines"), ("ines", SECRET), ("ines", PASSWORD)):
            server.client().post("/api/session", json={"name": name, "password": password})
        assert unit.service.store.flush(30)
        first = server.get("log?kind=login&limit=2")
        last = server.get(f"log?kind=login&after={first['next']}")
        assert [(each["type"], each["data"]["by"]) for each in first["entries"] + last["entries"]] == [
            ("login.accepted", "Ines"),
            ("login.refused", "Ines"),
            ("login.refused", "an unknown user"),
        ]
        [held] = server.get("log?kind=flame")["entries"]
        assert (picture := server.client("viewer").get(held["picture"]).content).startswith(b"\xff\xd8")
        with zipfile.ZipFile(io.BytesIO(server.send("GET", "log/export/zip").content)) as archive:
            lines = [json.loads(line) for line in archive.read("log.jsonl").splitlines()]
            assert [archive.read(each["picture"]) for each in lines if each["picture"]] == [picture]
            assert PASSWORD.encode() not in archive.read("log.csv") + archive.read("log.jsonl")
        for bad in ("kind=nothing", "since=0001-01-01T00:00:00Z", "after=-1"):
            assert server.send("GET", f"log?{bad}").status_code == 422

        path = f"incidents/{server.get('incidents?search=Incident 1')['incidents'][0]['id']}"
        assert server.send("PUT", f"{path}/keep").status_code == 204 and server.get(path)["kept"]
        assert "release it first" in server.send("DELETE", f"{path}/media").text and server.get(path)["media"]
        for what in ("keep", "media"):
            server.send("DELETE", f"{path}/{what}").raise_for_status()
        assert not server.get(path)["media"] and unit.service.store.flush(30)
        assert [each.by for each in logged(unit.state_dir, "media")] == ["Ada"] * 3
        assert server.send("GET", "export/csv").text.count("north") == 1
        walk_every_route(server)


def test_a_test_alarm_is_logged_while_the_unit_is_stopped(start):
    (unit := start()).stop()
    assert [each.arrived for each in send_test_alarm(unit.service.config, "Ada")] == [True]
    assert [each.by for each in logged(unit.state_dir, "test")] == ["Ada"]


def test_a_flood_of_logins_is_counted_and_hides_no_other_users():
    told = []
    audit = LoginAudit(
        SimpleNamespace(audit=lambda *what, **facts: told.append((what[2], facts["unlogged"])))
    )
    for t in range(1000):
        audit.note(False, None, "10.0.0.9", t / 100)
    audit.note(False, SimpleNamespace(name="Ines"), "10.0.0.9", 10)
    audit.note(False, None, "10.0.0.9", 700)
    assert told[10:] == [("Ines", None), ("an unknown user", 990)]


def test_every_filter_agrees_with_a_plain_reading(tmp_path, monkeypatch):
    monkeypatch.setattr("edge.store.log._SCANNED_AT_ONCE", 37)
    monkeypatch.setattr("edge.store.log.PAGE", 5)
    draw, words = random.Random(0), ["Über", "[a]", "100%", "*", "=lane", 'a"b']
    events = [
        event_from(
            {"id": f"e{n}", "unit": "north", "time": EPOCH + timedelta(hours=draw.randrange(100))}
            | {"type": draw.choice(["test", "login.refused", "mask.added"]), "by": "=1+1"}
            | {"camera": draw.choice([None, "Süd"]), "summary": " ".join(draw.sample(words, 2))}
        )
        for n in range(300)
    ]
    (database := Database(tmp_path / FILE_NAME, create=True)).migrate()
    with database.connection:
        for event in events:
            database.add(event)
        database.rows("INSERT INTO events VALUES (NULL, 'torn', 'test', '', 'north', NULL, NULL, '{')")
    database.connection.close()
    with Log(tmp_path) as log:
        for _ in range(100):
            word, kinds = (
                draw.choice([*words, ""]),
                tuple(draw.sample(["test", "login", "mask"], draw.randrange(3))),
            )
            camera, since = draw.choice([None, "Süd"]), draw.choice([None, EPOCH + timedelta(hours=90)])
            below = draw.choice([None, 1, 150])
            assert [
                each.event
                for each in log.search(LogQuery(word.swapcase(), kinds, camera, None, since, None, below))
            ] == [
                each
                for each in events[: below and below - 1][::-1]
                if word in each.summary
                and each.type.startswith(kinds or "")
                and camera in (None, each.camera)
                and each.time >= (since or EPOCH)
            ]
    assert "300 entries" in flamewatch("log", "--state-dir", tmp_path, "--export", tmp_path / "log.csv")
    with (tmp_path / "log.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["by"] for row in csv.DictReader(file)} == {"'=1+1"}


def test_the_version_reaches_the_room(start):
    version, remote = metadata.version("flamewatch"), RemoteUnit("north", Mark(time="2027-01-01T00:00:00Z"))
    assert flamewatch("--version") == f"flamewatch {version}\n"
    beat = json.dumps(start().service.api.heartbeat().envelope()).encode()
    remote.take_heartbeat(read(UnitMessage, beat).heartbeat("north"), False, 0)
    assert remote.to_json()["version"] == version

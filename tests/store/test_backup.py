import json
import os
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from edge.capture.tamper import REFERENCE_FILE, TamperReference, edges
from edge.errors import FlamewatchError
from edge.incident.settings import AreaSettings
from edge.store.snapshot import snapshot
from edge.unit.areas import AreaKind
from edge.unit.backup import staged
from edge.web.accounts import Accounts
from hw_sim.site import to_toml
from tests.service.scripted import flame
from tests.service.stepped import webhook
from tests.service.waiting import until
from tests.store.commands import flamewatch, logged
from tests.store.test_retention import fire, wait

RELEASED = Path(__file__).parents[1] / "release" / "state-1"
WIDE = [{"name": "Hall", "source": "hall"}, {"name": "Yard", "source": "yard"}]
BAY = {"camera": "Hall", "name": "Bay", "box": [0.5, 0.0, 1.0, 1.0]}
MADE_ANEW = {"incidents.db", "incidents.db-journal", "cameras.json", "settings-seen.json", "checkpoint.json"}


def contents(folder, but=()):
    files = (each for each in folder.rglob("*") if each.is_file() and each.name not in but)
    return {str(each.relative_to(folder)): each.read_bytes() for each in files}


def learn_view(folder, seed):
    reference = TamperReference()
    reference.learn(edges(np.random.default_rng(seed).uniform(0, 255, (72, 128)).astype(np.float32)))
    reference.save(folder / REFERENCE_FILE)


def masks(unit):
    pipelines = unit.service.pipelines.items()
    return {name: [each["name"] for each in own.areas.describe(AreaKind.MASK)] for name, own in pipelines}


@pytest.fixture
def unit(start, room, tmp_path):
    """With a false alarm, held flame, users, views, and then a pause and an alarm that nobody has heard."""
    (tmp_path / "credentials").mkdir()
    (tmp_path / "credentials" / "hook").write_text(room.secret)
    unit = start(wide=WIDE, zone=[BAY], notify=[webhook(room, secret="credential:hook")])
    for seed, (name, pipeline) in enumerate(unit.service.pipelines.items()):
        flare = AreaSettings(camera=name, name=f"{name} flare", box=(0.1, 0.3, 0.4, 0.7))
        unit.service.api.add_area(AreaKind.MASK, flare, "Ada")
        shutil.copy(RELEASED / "calibration.json", pipeline.folder)
        learn_view(pipeline.folder, seed)
    Accounts(unit.state_dir).make_token("Ada", "operator")
    unit.burn(1, flame(0.25), camera="Hall")
    unit.burn(1, flame(0.8), camera="Hall")
    alarm = logged(unit.state_dir, "fire")[0]
    unit.service.store.save_file(alarm, os.urandom(5000), "clip.mp4")
    unit.reset(false_alarm=True)
    unit.service.api.act_on_media(alarm.incident_id, "keep", "Ada")
    unit.burn(10, camera="Hall")
    room.stop()
    unit.pause("Bay", 600)
    unit.burn(1, flame(0.8), camera="Yard")
    unit.said = flamewatch("backup", tmp_path / "backup.zip", "-c", unit.path)
    unit.restore = lambda *words: flamewatch(
        "restore", tmp_path / "backup.zip", "-c", unit.path, "--by", "Bo", *words
    )
    room.start()
    return unit


def wipe(unit):
    unit.kill()
    shutil.rmtree(unit.state_dir)


def test_backup_wipe_restore_loses_nothing_and_neither_rings_nor_silences(unit, room, tmp_path):
    not_kept = {*MADE_ANEW, ".unit.toml.last-good.json"}
    files, events = contents(tmp_path, not_kept), logged(unit.state_dir)
    assert {name.split("/")[1] for name in files if name.startswith("state/")} >= {
        *("evidence", "held", "false-alarms", "thermal", "cameras", "accounts.json")
    }
    assert (tmp_path / "backup.zip").stat().st_mode & 0o777 == 0o600 and "passwords" in unit.said
    wipe(unit)
    unit.path.unlink()
    shutil.rmtree(tmp_path / "credentials")
    said, heard = unit.restore(), len(room.messages)
    assert contents(tmp_path, not_kept) == files and logged(unit.state_dir)[: len(events)] == events
    assert (tmp_path / "credentials" / "hook").stat().st_mode & 0o007 == 0
    assert "are reset: 2" in said and "are over: Bay" in said and "not sent: 2" in said
    unit.start()
    unit.run(5)
    assert not (unit.state.incidents or unit.state.paused)
    assert [each.type for each in room.messages[heard:] if each.type != "heartbeat"] == ["pause.ended"]
    unit.burn(1, flame(0.8), camera="Hall")
    assert [(each.number, each.data.zone) for each in unit.state.incidents] == [(3, "Bay")]


def test_what_happened_since_the_backup_stays_and_so_does_what_stands(unit, room):
    unit.acknowledge(2, by="Cy")
    unit.pause("Bay", 0)
    unit.service.api.remove_area(AreaKind.MASK, "Hall", "Hall flare", "Cy")
    room.stop()
    unit.burn(1, flame(0.8), camera="Hall")
    unit.stop()
    events = logged(unit.state_dir)
    for _ in range(2):
        assert "then" not in unit.restore()
    assert logged(unit.state_dir)[: len(events)] == events
    room.start()
    unit.start()
    unit.run(5)
    assert [(each.number, each.state) for each in unit.state.incidents] == [(2, "acknowledged"), (3, "alarm")]
    assert not unit.state.paused and masks(unit)["Hall"] == ["Hall flare"]
    assert 3 in [each.data["incident"] for each in room.messages if each.type == "fire.alarm"]


@pytest.mark.parametrize(
    ("tables", "words", "restored", "why"),
    [
        (
            {"wide": [WIDE[1] | {"name": "Lawn"}, WIDE[0]]},
            [],
            {"Hall": "Hall", "Lawn": "Yard"},
            "restored its",
        ),
        ({"wide": [WIDE[0], WIDE[1] | {"source": "new"}]}, [], {"Hall": "Hall"}, "its source differs"),
        ({"wide": [WIDE[0] | {"rotate": 180}, WIDE[1]]}, [], {"Yard": "Yard"}, "its rotation differs"),
        ({"wide": WIDE[:1]}, [], {"Hall": "Hall"}, "no such camera"),
        ({"unit": {"name": "south", "state_dir": "state"}}, [], {}, "of the unit 'north'"),
        ({"wide": [WIDE[0] | {"source": "new"}]}, ["--cameras", "same"], {"Hall": "Hall"}, "restored its"),
        ({}, ["--cameras", "other"], {}, "you said"),
    ],
)
def test_only_the_same_camera_gets_its_view_back(unit, tables, words, restored, why):
    wipe(unit)
    unit.write(**tables)
    assert why in unit.restore(*words)
    unit.start()
    for name, pipeline in unit.service.pipelines.items():
        assert masks(unit)[name] == ([f"{restored[name]} flare"] if name in restored else [])
        for file in ("calibration.json", REFERENCE_FILE):
            assert (pipeline.folder / file).exists() == (name in restored)


def test_another_view_at_the_same_address_is_another_camera(unit):
    unit.stop()
    for file in unit.state_dir.rglob("areas.json"):
        file.unlink()
    learn_view(unit.service.api.pipeline("Yard").folder, 7)
    assert "'Yard': left behind its drawn areas, stored view, calibration" in unit.restore()
    unit.start()
    assert masks(unit) == {"Hall": ["Hall flare"], "Yard": []}


def test_a_damaged_or_hostile_archive_changes_nothing(unit, tmp_path):
    unit.stop()
    good = (path := tmp_path / "backup.zip").read_bytes()
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}

    def packed(changes, counted=True):
        files = {name: content for name, content in (members | changes).items() if content is not None}
        if counted and "backup.json" not in changes:
            files["backup.json"] = json.dumps(json.loads(files["backup.json"]) | {"files": len(files) - 1})
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return path.read_bytes()

    def history(script):
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(members["state/incidents.db"])
            database.executescript(script)
            return packed({"state/incidents.db": database.serialize()})

    clip = good.index(next(content for name, content in members.items() if name.endswith(".mp4")))
    names = [
        "../x",
        "/x",
        "state/evidence/../../x",
        "state/sessions.json",
        "settings/.profile",
        "views/0/../x",
    ]
    spoilt = [
        *(b"", good[:-30], good[: len(good) // 2], good[:clip] + bytes(99) + good[clip + 99 :]),
        *(packed({name: b"x"}) for name in names),
        packed({"state/evidence/v1": b"a file where a folder is"}),
        packed({"state/accounts.json": None}, counted=False),
        packed({"state/accounts.json": bytes(20_000_000)}),
        *(packed({"backup.json": manifest}) for manifest in (None, b"[", b'{"version": 2}')),
        packed({"state/incidents.db": b"rubbish" * 999}),
        history("CREATE TRIGGER t AFTER INSERT ON events BEGIN DELETE FROM outbox; END"),
        history("DROP TABLE outbox"),
        history("PRAGMA user_version = 3"),
    ]
    before = contents(tmp_path, {path.name})
    for content in spoilt:
        path.write_bytes(content)
        with pytest.raises(FlamewatchError, match="cannot be restored"):
            unit.restore("--settings")
        assert contents(tmp_path, {path.name}) == before
    history("ANALYZE")
    assert "Restored" in unit.restore()


def test_a_restore_mends_a_damaged_history_and_goes_on_after_a_power_cut(unit, monkeypatch):
    unit.kill()
    events = logged(unit.state_dir)
    (unit.state_dir / "incidents.db").write_bytes(b"rubbish" * 999)
    (unit.state_dir / "areas.json").unlink()
    with monkeypatch.context() as patch, pytest.raises(SystemError):
        patch.setattr(staged, "camera_folders", lambda _: (_ for _ in ()).throw(SystemError))
        unit.restore()
    unit.start()
    unit.run(1)
    assert logged(unit.state_dir)[: len(events)] == events and masks(unit)["Hall"] == ["Hall flare"]
    assert not any(key.startswith("store.") for key in unit.troubles())
    assert len(list(unit.state_dir.glob("replaced-*/incidents.db"))) == 1


def test_media_whose_record_was_lost_since_the_backup_do_not_pass_for_old(start, tmp_path):
    unit = start(evidence={"media_days": 2})
    wait(unit, 10)
    flamewatch("backup", tmp_path / "backup.zip", "-c", unit.path)
    fire(unit)
    unit.kill()
    (unit.state_dir / "incidents.db").unlink()
    flamewatch("restore", tmp_path / "backup.zip", "-c", unit.path)
    unit.start()
    assert list(unit.state_dir.glob("evidence/*/*/*.mp4"))
    wait(unit, 3)
    assert not list(unit.state_dir.glob("evidence/*/*/*"))


def test_the_first_releases_folder_is_backed_up_untouched_and_restored(tmp_path):
    state, config = shutil.copytree(RELEASED, tmp_path / "state"), tmp_path / "unit.toml"
    config.write_text(to_toml({"unit": {"name": "simulated-yard"}, "wide": {"source": "unused"}}))
    flamewatch("backup", tmp_path / "old.zip", "-c", config, "--no-settings")
    assert contents(state) == contents(RELEASED)
    events = logged(state)
    shutil.rmtree(state)
    with pytest.raises(FlamewatchError, match="has no settings"):
        flamewatch("restore", tmp_path / "old.zip", "-c", config, "--settings")
    flamewatch("restore", tmp_path / "old.zip", "-c", config)
    assert (
        contents(state, MADE_ANEW) == contents(RELEASED, MADE_ANEW) and logged(state)[: len(events)] == events
    )


def test_a_snapshot_ends_although_the_unit_keeps_writing(start, tmp_path, monkeypatch):
    unit, connect = start(), sqlite3.connect

    class Interrupted(sqlite3.Connection):
        def backup(self, target, pages=-1, progress=None):
            super().backup(
                target, pages=pages, progress=progress and (lambda *how: (fire(unit), progress(*how)))
            )

    monkeypatch.setattr("edge.store.snapshot._PAGES_AT_ONCE", 10)
    monkeypatch.setattr(sqlite3, "connect", lambda *where, **how: connect(*where, **how, factory=Interrupted))
    (copy := tmp_path / "copy").mkdir()
    assert snapshot(unit.state_dir, copy / "incidents.db")
    assert logged(copy) == logged(unit.state_dir) and len(logged(copy, "fire")) > 10


def test_a_unit_that_sees_fire_does_not_restart(unit):
    unit.service.may_restart = True
    with pytest.raises(FlamewatchError, match="sees a fire"):
        unit.service.api.restart(now=False)


def test_a_running_unit_restarts_to_take_a_restore_in(unit, tmp_path):
    wipe(unit)
    with subprocess.Popen([sys.executable, "-m", "edge", "run", "-c", unit.path]) as process:
        try:
            until(lambda: (unit.state_dir / "control.sock").exists(), 300)
            assert "has restarted" in unit.restore()
            until(lambda: (unit.state_dir / "control.sock").exists(), 120)
            flamewatch("incidents", "release", 1, "-c", unit.path, "--by", "Cy")
            flamewatch("backup", tmp_path / "again.zip", "-c", unit.path)
        finally:
            process.terminate()
    assert process.returncode == 0 and (unit.state_dir / "areas.json").exists()
    assert [each.type.partition(".")[2] for each in logged(unit.state_dir, "unit", "media")][2:] == [
        *("started", "restored", "stopped", "started", "released", "backed_up", "stopped")
    ]

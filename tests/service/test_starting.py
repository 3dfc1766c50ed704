"""Whatever is broken at a start, the unit watches and says so."""

import sqlite3
from contextlib import closing

import pytest

from edge.capture.tamper import REFERENCE_FILE
from edge.errors import FlamewatchError
from edge.store.history import History, Query
from tests.service.scripted import flame
from tests.service.stepped import webhook

FURNACE = {"name": "Furnace", "box": [0.6, 0.4, 0.9, 0.6]}
MISTAKES = [
    ("[[zone]]", "[[zone]"),
    ("[[notify]]", "[[notifi]]"),
    ("[wide]", "[wid]"),
    ('source = "unused"', "source = unused"),
    ('state_dir = "state"', 'state_dr = "state"'),
    ("box = [0.6", "box = [6"),
    ("kind", "\ufffd\x00"),
]


def watches(unit, room, key):
    """The trouble that it tells, once it has alarmed too."""
    room.messages.clear()
    unit.burn(2, flame(0.1, 0.1))
    room.wait_for("fire.alarm", 0)
    return next(each.data["message"] for each in room.messages if each.data.get("key") == key)


def edit(unit, old, new):
    text = unit.path.read_text()
    assert old in text
    unit.path.write_text(text.replace(old, new))


@pytest.mark.parametrize(("right", "wrong"), MISTAKES)
def test_after_a_typing_mistake_it_runs_on_the_last_settings_that_worked(start, room, right, wrong):
    unit = start(mask=[FURNACE])
    good = unit.service.config
    edit(unit, right, wrong)
    for _ in range(2):
        unit.restart()
    assert "last settings that worked" in watches(unit, room, "config")
    assert unit.service.config == good
    unit.reload()
    unit.run(5)
    assert unit.troubles() == set()


def test_without_its_settings_file_it_runs_on_the_last_that_worked(start, room):
    unit = start()
    unit.path.unlink()
    unit.restart()
    assert "No such file" in watches(unit, room, "config")


@pytest.mark.parametrize(
    ("right", "wrong", "masks"),
    [
        ("box = [0.6", "bx = [0.6", 0),
        ("secret", "timeot = 5\nsecret", 1),
        ('source = "unused"', 'source = "unused"\npassword = "p"', 1),
        ("[thermal]", "[thermals]", 1),
        ('sensor = "temperature"', "sensor = temperature", 0),
    ],
)
def test_with_no_earlier_settings_it_leaves_out_what_it_cannot_understand(start, room, right, wrong, masks):
    unit = start(mask=[FURNACE])
    next(unit.path.parent.glob(".*last-good*")).unlink()
    edit(unit, right, wrong)
    unit.restart()
    assert "cannot understand" in watches(unit, room, "config")
    assert len(unit.service.config.mask) == masks


def test_only_the_lack_of_any_camera_stops_it(start):
    with pytest.raises(FlamewatchError, match="did you mean source"):
        start(wide={"sorce": "unused"})


def test_a_channel_whose_credential_is_missing_keeps_its_backlog_for_later(start, room, tmp_path):
    (secret := tmp_path / "credentials" / "hook").parent.mkdir()
    secret.write_text(room.secret)
    second = webhook(room, secret="credential:hook", url=f"{room.url}/second")
    unit = start(notify=[second, webhook(room)], web={"metrics_token": "credential:hook"})
    secret.unlink()
    unit.restart()
    assert "hook: No such file" in watches(unit, room, "config")
    unit.run(20)
    assert "hook: No such file" in unit.state.troubles["notify.webhook"]
    secret.write_text(room.secret)
    unit.restart()
    unit.run(1)
    assert "fire.alarm" in [each.type for each in room.repeats]


def test_unusable_models_give_way_to_the_shipped_ones(start, tmp_path):
    (tmp_path / "models").mkdir()
    unit = start(real_detector=True, detect={"models": "models"})
    unit.run(2)
    assert unit.service.api.seeing and "shipped models" in unit.state.troubles["config.models"]


def test_a_damaged_view_is_a_trouble(start, room):
    unit = start()
    (unit.state_dir / REFERENCE_FILE).write_bytes(b"PK\x03\x04 and no more")
    unit.restart()
    assert "cannot be read" in watches(unit, room, "wide.reference")


@pytest.mark.parametrize(
    ("damage", "stays_open"),
    [
        ("UPDATE incidents SET json = '{'", True),
        ("UPDATE incidents SET json = 7, number = 'one'", True),
        ("UPDATE incidents SET json = replace(json, 'box', 'bax')", True),
        ("UPDATE events SET data = x'fffe'", True),
        ("UPDATE incidents SET json = '[]'; UPDATE events SET time = 'noon'", False),
    ],
)
def test_a_bad_row_costs_no_other(start, room, damage, stays_open):
    unit = start()
    unit.burn(1, flame(0.5))
    unit.stop()
    with closing(sqlite3.connect(unit.state_dir / "incidents.db")) as database:
        database.executescript(damage)
    unit.start()
    unit.burn(2, flame(0.1, 0.1))
    assert [each.number for each in unit.state.incidents] == [1, 2][not stays_open :]
    assert stays_open or "cannot be read" in unit.state.troubles["store.damaged"]
    with History(unit.state_dir) as history:
        assert len(list(history.search(Query()))) == 1 + stays_open

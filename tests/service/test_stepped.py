import pytest

from edge import Box, Detector, Region, Verdict
from edge.capture.tamper import REFERENCE_FILE, forget_reference
from edge.events import Action, Command
from edge.ptz.targets import ZoomOutcome, ZoomResult
from hw_sim.receiver import Receiver
from tests.service.soak import Scenes, play_round
from tests.service.stepped import SteppedUnit
from tests.service.waiting import until

FLAME = Region(1, Box(0.2, 0.4, 0.3, 0.6), Verdict.FIRE, 0.9, ("flickers",))
GLINT = Region(2, Box(0.70, 0.50, 0.71, 0.51), Verdict.SUSPECT, 0.3)


class Scripted:
    """In place of the detector."""

    def __init__(self, *regions):
        self.regions = list(regions)

    def observe(self, frame):
        return self.regions


class Head:
    lens = None

    def set_targets(self, targets):
        self.targets = targets


@pytest.fixture(scope="module")
def scenes():
    return Scenes()


@pytest.fixture
def room():
    with Receiver() as room:
        yield room


@pytest.fixture
def start(tmp_path, room):
    """Starts a unit, after stopping the one before."""
    units = []

    def start(detector):
        for unit in units:
            unit.notifier.stop()
        units[:] = [SteppedUnit(tmp_path, room, detector)]
        return units[0]

    yield start
    units[0].notifier.stop()


def heard(unit, room, prefix):
    until(lambda: not any(unit.notifier.backlog().values()))
    messages = [each for each in room.messages if each.type.startswith(prefix)]
    return [(each.type, each.data.get("key") or each.data["incident"]) for each in messages]


def test_half_an_hour_of_faults_and_fires_reports_each_once(start, room, scenes):
    unit = start(Detector())
    expected = [key for number in range(8) for key in play_round(unit, scenes, number, 240)]
    unit.run(300, scenes.quiet)
    assert sorted(heard(unit, room, "fire.alarm")) == [("fire.alarm", number) for number in range(1, 9)]
    assert {key for _, key in heard(unit, room, "trouble.raised")} == set(expected)
    assert len(heard(unit, room, "trouble.raised")) == len(heard(unit, room, "trouble.cleared"))


def test_a_trouble_never_suppresses_an_alarm_nor_ends_a_fire(start, room, scenes):
    unit = start(detector := Scripted())
    unit.run(30, scenes.faults["defocused"])
    detector.regions = [FLAME]
    unit.run(1, scenes.faults["defocused"])
    detector.regions = []
    unit.run(60, scenes.faults["covered"])
    unit.run(60, [])
    assert heard(unit, room, "fire.") == [("fire.alarm", 1)]


def test_a_restart_continues_incidents_and_troubles(start, room, scenes):
    unit = start(Scripted(FLAME))
    unit.run(30, scenes.quiet)
    unit.desk.command(Command(Action.ACKNOWLEDGE, 1, "ana"))
    unit.desk.pause("East yard", 600, "ana", unit.t)
    unit.run(30, scenes.faults["turned"])
    unit = start(Scripted(FLAME))
    unit.run(60, scenes.faults["turned"])
    assert [(fire.number, fire.acknowledged, fire.zone) for fire in unit.fires()] == [(1, True, "West yard")]
    assert heard(unit, room, "fire.") == [("fire.alarm", 1), ("fire.acknowledged", 1)]
    assert heard(unit, room, "trouble.") == [
        ("trouble.raised", "pause.East yard"),
        ("trouble.raised", "wide.turned"),
        ("trouble.cleared", "pause.East yard"),
    ]

    forget_reference(unit.state_dir)
    unit.run(100, scenes.faults["turned"])
    assert unit.troubles() == set()
    assert (unit.state_dir / REFERENCE_FILE).exists()


def test_a_pause_shows_as_a_trouble_and_flame_that_outlasts_it_alarms(start, scenes):
    unit = start(Scripted(FLAME))
    unit.desk.pause("West yard", 20, "ana", 0)
    unit.run(19, scenes.quiet)
    assert (unit.troubles(), unit.fires()) == ({"pause.West yard"}, [])
    unit.run(6, scenes.quiet)
    assert (unit.troubles(), len(unit.fires())) == (set(), 1)


def test_an_unresolved_suspect_warns_the_room_and_the_zoom_makes_it_an_alarm(start, room, scenes):
    unit = start(Scripted(GLINT))
    unit.desk.zoom = head = Head()
    unit.run(32, scenes.quiet)
    assert "wide" in room.wait_for("fire.suspect").pictures
    [target] = head.targets
    unit.desk.look(ZoomResult(target.key, target.box, ZoomOutcome.PROMOTED, b"jpeg", 0.95), unit.t)
    assert heard(unit, room, "fire.") == [("fire.suspect", 1), ("fire.alarm", 1), ("fire.update", 1)]
    assert room.wait_for("fire.update").pictures == {"zoom": b"jpeg"}

    unit = start(Scripted(GLINT))
    unit.run(40, scenes.quiet)
    assert [fire.gone for fire in unit.fires()] == [False]


def test_a_dismissed_suspect_stays_quiet(start, room, scenes):
    unit = start(Scripted(GLINT))
    unit.desk.zoom = head = Head()
    unit.run(5, scenes.quiet)
    unit.desk.look(ZoomResult(head.targets[0].key, GLINT.box, ZoomOutcome.DISMISSED), unit.t)
    unit.run(40, scenes.quiet)
    assert heard(unit, room, "fire.") == []


@pytest.mark.parametrize(
    ("pace", "trouble"), [({"fps": 25, "analysed": 6}, "analysis.behind"), ({"fps": 2}, "wide.slow")]
)
def test_too_few_frames_are_a_trouble(start, scenes, pace, trouble):
    unit = start(Scripted())
    unit.run(20, scenes.quiet, fps=25)
    unit.run(30, scenes.quiet, **pace)
    assert unit.troubles() == {trouble}
    unit.run(20, scenes.quiet, fps=25)
    assert unit.troubles() == set()

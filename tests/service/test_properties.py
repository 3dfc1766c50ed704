"""Random histories of the whole unit, judged by a model that knows only the world and what people did."""

import random
from dataclasses import dataclass

import pytest

from edge.incident.settings import AreaSettings
from edge.store.history import History, Query
from edge.unit.areas import AreaKind
from edge.unit.console.backend import UnitBackend
from edge.web.backend import Changes
from tests.service.scripted import flame
from tests.service.stepped import webhook

SIZE = 0.07
SEATS = [(x, y) for x in (0.14, 0.26, 0.44, 0.56, 0.85) for y in (0.25, 0.75)]  # some close enough to join
LATEST_S = 4  # for a flame beside an acknowledged one, which must first be seen to last
UNSEEN_S = 30


class Panel:
    """In place of the relay's pins."""

    levels = None

    def __init__(self, wiring):
        pass

    def set(self, coils):
        Panel.levels = (coils.alarm, coils.healthy)

    def close(self):
        pass


@dataclass
class Seat:
    name: str
    region: object
    burning: bool = False
    masked: bool = False
    zoned: bool = False
    paused_until: float = 0
    seen: float = -1000  # when its flame was last in view
    watched_s: int = 0  # in view, unmasked and unpaused
    excused: bool = False  # a person has acknowledged the flame that is there


class Story:
    def __init__(self, unit, room, disk, chance):
        self.unit, self.room, self.disk, self.chance = unit, room, disk, chance
        self.seats = [Seat(f"seat {n}", flame(*at, SIZE, id=n)) for n, at in enumerate(SEATS)]
        self.blind = False
        self.steps = []

    def act(self):
        actions = [self.light] * 4 + [self.acknowledge] * 4 + [self.wait] * 4 + [self.put_out] * 2
        actions += [
            self.reset,
            self.mask,
            self.zone,
            self.pause,
            self.pause,
            self.cover,
            self.restart,
            self.fail,
        ]
        action, seat = self.chance.choice(actions), self.chance.choice(self.seats)
        self.steps.append((self.unit.t, action.__name__, seat.name))
        action(seat)
        self.second()

    def light(self, seat):
        seat.burning = True

    def put_out(self, _):
        for seat in self.seats:
            seat.burning &= self.chance.random() < 0.5

    def wait(self, _):
        for _ in range(self.chance.choice([4, 4, 8, 33])):
            self.second()

    def acknowledge(self, _):
        """Whatever is sounding. The operator has the live picture, so that covers all flame then in view."""
        for incident in self.unit.state.incidents:
            self.unit.acknowledge(incident.number)
        for seat in self.seats:
            seat.excused = self.unit.t - seat.seen < UNSEEN_S

    def reset(self, _):
        for incident in self.unit.state.incidents:
            self.unit.reset(incident.number)
        for seat in self.seats:
            seat.excused, seat.watched_s = False, 0

    def mask(self, seat):
        seat.masked = self._redraw(AreaKind.MASK, seat, seat.masked)

    def zone(self, seat):
        seat.zoned, seat.paused_until = self._redraw(AreaKind.ZONE, seat, seat.zoned), 0

    def pause(self, seat):
        seat.zoned = seat.zoned or self._redraw(AreaKind.ZONE, seat, False)
        minutes = self.chance.choice([0, 0.25, 1, 60])
        self.unit.pause(seat.name, minutes)
        seat.paused_until = self.unit.t + 60 * minutes

    def cover(self, _):
        self.blind = not self.blind and self.chance.random() < 0.7

    def restart(self, _):
        self.unit.restart(self.chance.choice([2, 40]), killed=self.chance.random() < 0.5)
        # A pause that comes back from an older record is one that the receiver has been told of again.
        self.unit.work()
        for seat in self.seats:
            told = [
                m for m in self.room.messages if m.type.startswith("pause.") and m.data["zone"] == seat.name
            ]
            left = sum(
                s for pause, s in self.unit.service.api.seconds_paused().items() if pause.zone == seat.name
            )
            assert not left or told[-1].type == "pause.started"
            seat.paused_until, seat.watched_s = self.unit.t + left, 0

    def fail(self, _):
        self.disk.read_only = not self.disk.read_only

    def _redraw(self, kind, seat, drawn):
        if drawn:
            self.unit.service.api.pipeline().areas.remove(kind, seat.name, "Ada")
        else:
            box = tuple(seat.region.box.padded(0.01, 0.01))
            self.unit.service.api.pipeline().areas.add(kind, AreaSettings(name=seat.name, box=box), "Ada")
        return not drawn

    def second(self):
        burning = [seat for seat in self.seats if seat.burning]
        self.unit.burn(1, *(seat.region for seat in burning), frames=[] if self.blind else None)
        t = self.unit.t
        for seat in self.seats:
            seat.excused &= t - seat.seen <= UNSEEN_S + 2
            in_view = seat.burning and not self.blind
            seat.seen = t if in_view else seat.seen
            watched = in_view and not seat.masked and seat.paused_until < t - 1
            seat.watched_s = seat.watched_s + 1 if watched else 0
            if seat.watched_s > LATEST_S and not seat.excused:
                assert self.sounding(), (seat, self.steps)
        self.check_agreement()

    def sounding(self):
        """The incidents whose last word to the receiver was an alarm."""
        told = [
            each
            for each in self.room.messages
            if each.type in ("fire.alarm", "fire.acknowledged", "fire.reset")
        ]
        last = {each.data["incident_id"]: each.type for each in told}
        return {id for id, type in last.items() if type == "fire.alarm"} & {
            each.id for each in self.unit.state.incidents
        }

    def check_agreement(self):
        api = self.unit.service.api
        [console] = UnitBackend(api, Changes()).snapshot(None)["units"]
        heartbeat = api.heartbeat().envelope()["data"]
        for incident in console["incidents"]:
            del incident["media"]
        for pause in console["paused"]:
            del pause["seconds"]
        assert all(console[key] == heartbeat[key] for key in ("state", "incidents", "troubles", "paused"))
        assert Panel.levels == (
            heartbeat["state"] == "fire",
            not (heartbeat["troubles"] or heartbeat["paused"]),
        )
        if self.unit.service.store.flush(0):
            with History(self.unit.state_dir) as history:
                stored = [each.to_json() for each in history.search(Query(open_only=True))]
            assert stored[::-1] == heartbeat["incidents"], self.steps


@pytest.mark.parametrize("seed", range(12))
def test_flame_that_nobody_acknowledged_always_sounds_and_every_view_agrees(
    start, room, disk, monkeypatch, seed
):
    monkeypatch.setattr("edge.notify.relay.Contacts", Panel)
    unit = start(notify=[webhook(room, pictures=False), {"kind": "relay", "port": "panel"}])
    story = Story(unit, room, disk, random.Random(seed))
    for _ in range(100):
        story.act()
    assert sum(each.type == "fire.alarm" for each in room.messages) > 3

"""Hours of faults and fires on simulated time. Tests run half an hour, and benchmarks/soak_day.py a day."""

import psutil

from edge.frame import Frame
from hw_sim.props import Flame, Prop
from hw_sim.stream import SPOILERS
from hw_sim.unit import SimUnit

FPS = 5
BEARINGS = (-25, 20)


class Scenes:
    def __init__(self):
        site = SimUnit(wide_size=(320, 180))
        quiet = [site.wide.render(index / FPS) for index in range(7)]
        self.quiet = self._frames(quiet)
        self.faults = {name: self._frames(map(spoil, quiet)) for name, spoil in SPOILERS.items()}
        self.faults |= {"frozen": self.quiet[:1], "lost": []}
        self.fires = []
        for bearing in BEARINGS:
            site.world.add(fire := Prop(Flame(), bearing, -14, 10))
            self.fires.append(self._frames(site.wide.render(index / FPS) for index in range(23)))
            site.world.remove(fire)

    def _frames(self, pictures):
        return [Frame.from_bgr(picture, 0) for picture in pictures]


def play_round(unit, scenes, number, seconds):
    """A camera fault and then a fire, every other one on a hot board. Returns the troubles to expect."""
    began, hot = unit.t, number % 2
    fault = sorted(scenes.faults)[number % len(scenes.faults)]
    unit.run(20, scenes.quiet)
    unit.run(30, scenes.faults[fault])
    assert f"wide.{fault}" in unit.troubles(), (fault, unit.troubles())
    unit.board.ambient = 85 if hot else 25
    unit.run(100, scenes.quiet)
    unit.run(20, scenes.fires[number // 2 % len(BEARINGS)])
    unit.board.ambient = 25
    [fire] = unit.state.incidents
    unit.acknowledge(fire.number)
    unit.run(50, scenes.quiet)
    unit.reset(fire.number)
    unit.run(began + seconds - unit.t, scenes.quiet)
    return [f"wide.{fault}", *["thermal.hot"] * hot]


def usage(process: psutil.Process, folder):
    disk = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    return {
        "memory_mb": round(process.memory_info().rss / 1e6, 1),
        "threads": process.num_threads(),
        "descriptors": process.num_fds(),
        "disk_mb": round(disk / 1e6, 2),
    }

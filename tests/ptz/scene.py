"""A controller on simulated time, with a detector that knows the truth."""

from edge.ptz.controller import PtzController, Request
from edge.ptz.operations import OPERATIONS, perform
from edge.ptz.targets import Target
from edge.region import Box, Region, Verdict
from hw_sim.bench import Bench
from hw_sim.props import Lamp, Prop
from hw_sim.unit import SimUnit

WHOLE = Box(0, 0, 1, 1)
MIDDLE_THIRD = Box(1 / 3, 1 / 3, 2 / 3, 2 / 3)


def small_unit(installation=None):
    return SimUnit(wide_size=(640, 360), zoom_size=(480, 270), installation=installation)


class Oracle:
    def __init__(self, unit):
        self.unit, self.verdicts, self.looks = unit, {}, 0

    def reset(self):
        self.looks += 1

    def observe(self, frame):
        boxes = [(self.unit.zoom.box_of(prop, frame.t), verdict) for prop, verdict in self.verdicts.items()]
        return [Region(1, box, verdict, 0.9) for box, verdict in boxes if box.shared_area(WHOLE)]


class Scene(Bench):
    def __init__(self, state_dir, installation=None, calibrated=True, mount=None, **ptz):
        super().__init__(small_unit(installation), state_dir, mount, **ptz)
        if calibrated:
            small_unit().write_calibration(state_dir)
        self.rig.load_calibration()
        self.looks, self.troubles, self.ever = [], {}, set()
        self.oracle = Oracle(self.unit)
        self.controller = PtzController(self.rig, lambda: self.oracle, self._on_result, self._on_trouble)

    def _on_result(self, look):
        self.looks.append(look)
        self.looked_at = self.clock.t

    def _on_trouble(self, key, message):
        self.troubles.pop(key, None)
        if message:
            self.troubles[key] = message
            self.ever.add(key)

    def add(self, key, bearing, elevation=-14, width=2.0, fire=True, flame=False):
        """List a target. If `flame`, the detector calls it fire in the zoom picture."""
        prop = self.unit.world.add(Prop(Lamp(), bearing, elevation, width))
        if flame:
            self.oracle.verdicts[prop] = Verdict.FIRE
        self.controller.targets = (*self.controller.targets, Target(key, self.unit.wide.box_of(prop), fire))
        return prop

    def run(self, seconds, until=lambda: False):
        end = self.clock.t + seconds
        while self.clock.t < end and not until():
            self.controller.step()
            self.clock.sleep(0.1)

    def next_look(self, seconds=30):
        count = len(self.looks)
        self.run(seconds, until=lambda: len(self.looks) > count)
        assert len(self.looks) > count, self.troubles
        return self.looks[-1]

    def request(self, name, say=lambda line: None, **arguments):
        request = Request(lambda rig: perform(rig, name, arguments, say), OPERATIONS[name].activity)
        self.controller.requests.append(request)
        self.run(5, until=request.done.done)
        return request.done.result(0)

    def frames(self, prop):
        return self.unit.zoom.box_of(prop, self.clock.t).share_inside(MIDDLE_THIRD) > 0.999

    @property
    def at_rest(self):
        return self.unit.head.rests_at < self.clock.t + 0.1

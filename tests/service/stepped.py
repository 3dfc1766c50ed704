"""The unit's own parts, stepped on simulated time in place of its threads. Delivery and the disk are real."""

from datetime import UTC, datetime, timedelta

from edge.capture.live import Camera
from edge.config import load_config
from edge.frame import Frame
from edge.notify.notifier import Notifier
from edge.runtime.desk import Desk, Faults
from edge.runtime.housekeeper import Housekeeper
from edge.runtime.inspector import Inspector
from edge.runtime.watcher import Watcher
from hw_sim.board import Board
from hw_sim.site import ZONES, to_toml

EPOCH = datetime(2027, 1, 1, tzinfo=UTC)


class SteppedCamera(Camera):
    seen = 0.0

    def silence(self, t):
        return t - self.seen


class SteppedUnit:
    def __init__(self, folder, room, detector):
        self.board = Board(folder / "temperature")
        tables = {
            "wide": {"source": "unused"},
            "zone": ZONES,
            "thermal": {"sensor": "temperature"},
            "notify": [{"kind": "webhook", "url": room.url, "secret": room.secret}],
        }
        (folder / "unit.toml").write_text(to_toml(tables))
        config, faults = load_config(folder / "unit.toml"), Faults()
        self.state_dir = config.unit.state_dir
        self.notifier = Notifier(
            config.unit.name, self.state_dir, config.notify, config.evidence, faults.report, print
        )
        self.desk = Desk(config, self.notifier, faults, 0.0)
        self.camera = SteppedCamera(config.wide)
        self.watcher = Watcher(self.camera, detector, self.desk, config.wide)
        self.inspector = Inspector(self.camera, self.watcher, faults.report)
        self.housekeeper = Housekeeper(config, self.watcher, self.inspector, faults.report)
        self.t = 0
        self.notifier.start()

    def run(self, seconds, frames, fps=5, analysed=1):
        """Loop the frames, of which every `analysed`-th is analysed. With none, the camera is gone."""
        for _ in range(seconds):
            for index in range(self.t * fps, (self.t + 1) * fps) if frames else ():
                frame = frames[index % len(frames)]
                self.camera.frames += 1
                self.camera.seen = index / fps
                if index % analysed == 0:
                    self.watcher.step(Frame(frame.planes, frame.width, index / fps, frame.colours))
            self.t += 1
            if self.t % 10 == 0:
                self.board.step(self.watcher.rate / 30, 10)
                self.housekeeper.step(self.t, EPOCH + timedelta(seconds=self.t))
            self.inspector.inspect(None, self.t)
            self.desk.tick(self.t)

    def fires(self):
        return self.desk.state(self.t)[0]

    def troubles(self):
        return {trouble.key for trouble in self.desk.state(self.t)[2]}

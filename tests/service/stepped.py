"""The unit's own parts, stepped on simulated time in place of its threads. Delivery and the disk are real."""

from datetime import UTC, datetime, timedelta

from edge.capture.live import Camera
from edge.capture.supervision import VideoSupervisor
from edge.capture.tamper import REFERENCE_FILE
from edge.config import load_config
from edge.frame import Frame
from edge.notify.notifier import Notifier
from edge.runtime.desk import Desk, Faults
from edge.runtime.housekeeper import Housekeeper
from edge.runtime.watcher import Watcher
from hw_sim.board import Board
from hw_sim.site import ZONES, to_toml

EPOCH = datetime(2027, 1, 1, tzinfo=UTC)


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
        self.camera = Camera(config.wide)
        self.video = VideoSupervisor(self.camera, self.state_dir / REFERENCE_FILE)
        self.report, self.video_faults = faults.report, {}
        self.watcher = Watcher(self.camera, detector, self.desk, config.wide, self.video)
        self.housekeeper = Housekeeper(config, self.watcher, faults.report)
        self.t = 0
        self.notifier.start()

    def run(self, seconds, frames, fps=5, analysed=1):
        """Loop the frames, of which every `analysed`-th is analysed. With none, the camera is gone."""
        for _ in range(seconds):
            for index in range(self.t * fps, (self.t + 1) * fps) if frames else ():
                frame = frames[index % len(frames)]
                frame = Frame(frame.planes, frame.width, index / fps, frame.colours)
                self.camera.publish(frame, frame.t)
                if index % analysed == 0:
                    self.watcher.step(frame)
            self.t += 1
            if self.t % 10 == 0:
                self.board.step(self.watcher.rate / 30, 10)
                self.housekeeper.step(self.t, EPOCH + timedelta(seconds=self.t))
            faults = self.video.check(self.t, self.watcher.rate, self.watcher.refusal)
            for key in self.video_faults | faults:
                self.report(key, faults.get(key))
            self.video_faults = faults
            self.desk.tick(self.t)

    def fires(self):
        return self.desk.state(self.t)[0]

    def troubles(self):
        return {trouble.key for trouble in self.desk.state(self.t)[2]}

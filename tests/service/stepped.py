"""The real service on simulated time: its workers are stepped in turn, in place of their threads.

Its settings file, store and channels are real, and so are the receivers that they reach.
"""

from contextlib import nullcontext
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache

from edge.clock import Instant
from edge.frame import Frame
from edge.unit.service import Service
from hw_sim.board import Board
from hw_sim.site import ZONES, to_toml
from hw_sim.unit import SimUnit
from tests.service.scripted import Operator, scripted

EPOCH = datetime(2027, 1, 1, tzinfo=UTC)


@cache
def yard():
    site = SimUnit(wide_size=(160, 90))
    return [Frame.from_bgr(site.wide.render(index / 5), 0) for index in range(7)]


def webhook(room, **settings):
    return {"kind": "webhook", "url": room.url, "secret": room.secret, **settings}


class SteppedUnit(Operator):
    def __init__(self, folder, room, real_detector=False, **tables):
        self.t = 0
        self.clock_error = timedelta()
        self.path = folder / "unit.toml"
        self.state_dir = folder / "state"
        self.board = Board(folder / "temperature")
        self.tables = {
            "unit": {"name": "north", "state_dir": "state"},
            "wide": {"source": "unused"},
            "zone": ZONES,
            "thermal": {"sensor": "temperature"},
            "notify": [webhook(room)],
        }
        self._detectors = nullcontext if real_detector else scripted
        self.write(**tables)
        self.start()

    def now(self):
        return Instant(self.t, EPOCH + timedelta(seconds=self.t) + self.clock_error)

    def write(self, **tables):
        self.tables |= tables
        self.path.write_text(to_toml(self.tables), encoding="utf-8")

    def reload(self, **tables):
        self.write(**tables)
        with self._detectors():
            self.service.reload()

    def start(self):
        with self._detectors():
            self.service = Service(self.path, now=self.now)
        self.service.store.step()

    def stop(self):
        self.work()
        self.service.store.close()
        self.service.close()
        self.kill()

    def kill(self):
        for worker in self.service.notifier.workers.values():
            worker.channel.close()
        self.service.store._buffer.close()
        self.service._folder_lock.close()

    def restart(self, seconds=2, killed=False):
        self.kill() if killed else self.stop()
        self.t += seconds
        self.start()

    def burn(self, seconds, *regions, camera=None, **options):
        self.service.api.pipeline(camera).detector.regions = list(regions)
        self.run(seconds, **options)

    def run(self, seconds, frames=None, fps=5, analysed=1):
        """Loop the frames, of which every `analysed`-th is analysed. With none, the camera is gone."""
        frames = yard() if frames is None else frames
        for second in range(round(self.t), round(self.t) + seconds):
            for name, pipeline in self.service.pipelines.items():
                own = frames.get(name, yard()) if isinstance(frames, dict) else frames
                for index in range(second * fps, (second + 1) * fps) if own else ():
                    frame = replace(own[index % len(own)], t=index / fps)
                    pipeline.camera.publish(frame, frame.t)
                    if index % analysed == 0:
                        pipeline.analyse(frame)
            self.t = second + 1
            if self.t % 10 == 0:
                self.board.step(next(iter(self.service.pipelines.values())).rate / 30, 10)
                self.service.housekeeping.step()
            self.service.tick()
            self.work()

    def work(self):
        for worker in self.service.notifier.workers.values():
            while worker.step():
                pass
        self.service.clips.step()
        self.service.store.step()

    def troubles(self):
        return set(self.state.troubles)

"""The real service with its detector scripted, so that a test says where the flame is."""

from unittest import mock

import numpy as np

from edge.frame import Frame
from edge.model.commands import IncidentCommand, PauseCommand
from edge.region import Box, Region, Verdict
from edge.unit.service import Service


def frame(width=320, height=180, noise=0):
    picture = np.random.default_rng(0).integers(90, 91 + noise, (height, width, 3), np.uint8)
    return Frame.from_bgr(picture, 0)


def flame(x, y=0.5, size=0.05, id=1, verdict=Verdict.FIRE, confidence=0.9):
    box = Box(x - size / 2, y - size / 2, x + size / 2, y + size / 2)
    return Region(id, box, verdict, confidence, ("flickers",), (1.0,))


def glint(x, y=0.5, size=0.01, id=9):
    return flame(x, y, size, id, Verdict.SUSPECT, 0.3)


class ScriptedDetector:
    verifier = "scripted"

    def __init__(self, **_):
        self.regions = []

    def observe(self, frame):
        return self.regions

    def warm_up(self):
        pass

    reset = warm_up


def scripted():
    return mock.patch("edge.unit.service.Detector", ScriptedDetector)


class Operator:
    """What people do, through the unit's one entrance."""

    service: Service

    @property
    def state(self):
        return self.service.api.state

    def acknowledge(self, incident=1, by="Ada"):
        self.service.api.command(IncidentCommand(action="acknowledge", incident=incident, by=by))

    def reset(self, incident=1, by="Ada", false_alarm=False):
        command = IncidentCommand(action="reset", incident=incident, by=by, false_alarm=false_alarm)
        self.service.api.command(command)

    def pause(self, zone, minutes, by="Ada", camera=None):
        self.service.api.command(PauseCommand(zone=zone, minutes=minutes, by=by, camera=camera))

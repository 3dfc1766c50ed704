"""Getting a request done from the command line: by the running unit if there is one, or else directly."""

import contextlib
from typing import Any

from edge.capture.live import Camera
from edge.config import Config
from edge.errors import FlamewatchError
from edge.ptz.clock import RealClock
from edge.ptz.errors import LinkError
from edge.ptz.feed import LatestFrame
from edge.ptz.operations import OPERATIONS, Say, perform
from edge.ptz.rig import PtzRig
from edge.unit.camera_folders import camera_folders
from edge.unit.control_socket import NotRunning, ask
from edge.unit.privacy import hidden_in

_CAMERA_PATIENCE = 12.0  # seconds
UNIT_PATIENCE = 120.0  # seconds without a line


def request(
    config: Config,
    name: str,
    arguments: dict[str, Any],
    say: Say,
    trace: bool = False,
    camera: str | None = None,
) -> Any:
    if config.ptz is None:
        raise FlamewatchError("the configuration has no [ptz] table")
    camera = config.camera(camera).name if camera or OPERATIONS[name].of_a_camera else None
    with contextlib.suppress(NotRunning):
        asked = {"action": "head", "name": name, "arguments": arguments, "trace": trace, "camera": camera}
        return ask(config.unit.state_dir, asked, UNIT_PATIENCE, say)
    clock = RealClock()
    wide, zoom = LatestFrame(clock), LatestFrame(clock)
    pictures = OPERATIONS[name].needs_pictures and config.zoom is not None
    rig = PtzRig(config.ptz, zoom if pictures else None, clock)
    for each, folder in camera_folders(config).items():
        rig.add_camera(each, wide, config.mount_of(each), folder, hidden_in(config, each))
    rig.load_calibration()
    rig.use(camera or rig.camera)
    if trace:
        rig.trace = say
    with contextlib.ExitStack() as stack:
        stack.callback(rig.head.close)
        rig.connect()
        if pictures and config.zoom:
            cameras = {
                "wide": stack.enter_context(Camera(config.cameras[rig.camera], on_frame=wide.offer)),
                "zoom": stack.enter_context(Camera(config.zoom, on_frame=zoom.offer)),
            }
            for which, video in cameras.items():
                if video.wait(0.0, _CAMERA_PATIENCE) is None:
                    say(f"The {which} camera gives no picture: {video.fault or 'it sends nothing'}")
        try:
            return perform(rig, name, arguments, say)
        except BaseException:  # Ctrl-C too
            with contextlib.suppress(LinkError):
                rig.head.stop()
            raise

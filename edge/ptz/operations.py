"""What a person can ask of the head. Arguments and results are JSON, so a running unit can do it for them."""

import base64
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from edge.errors import FlamewatchError
from edge.frame import Frame
from edge.ptz.controller import Activity
from edge.ptz.errors import MoveError, NoAnswer, StoppedShort
from edge.ptz.feed import same_view
from edge.ptz.geometry import FILL, Pose, wrap
from edge.ptz.heads.head import Reach
from edge.ptz.rig import PtzRig
from edge.region import Box

Say: TypeAlias = Callable[[str], None]  # takes a line of progress

_POINT_ZOOM = 4.0
_LEAST_ZOOM = 1.5


def position(rig: PtzRig, say: Say) -> str:
    if not rig.profile.reports_position:
        raise FlamewatchError("by its profile, this head does not report its position")
    return str(rig.head.position())


def move(rig: PtzRig, say: Say, pan: float | None, tilt: float | None, zoom: float | None) -> str:
    if not rig.profile.absolute_moves:
        raise FlamewatchError("by its profile, this head has no absolute moves: use `drive` or `aim`")
    here = rig.mover.pose = rig.mover.read() or rig.mover.pose
    if here is None and None in (pan, tilt, zoom):
        raise FlamewatchError(
            rig.mover.silence or "this head does not say where it is: give pan, tilt and zoom"
        )
    here = here or Pose(0, 0, 1)
    want = Pose(
        wrap(here.pan if pan is None else pan), here.tilt if tilt is None else tilt, zoom or here.zoom
    )
    if (reachable := rig.mover.reachable(want)).angle_to(want) > 0.01 or reachable.zoom != want.zoom:
        say(f"The head's limits allow only {reachable}.")
    rig.aimer.facing = None
    confirmed = rig.mover.go(want)
    if rig.mover.silence:
        raise NoAnswer(rig.mover.silence)
    return str(rig.mover.pose) if confirmed else "sent; this head does not say whether it arrived"


def drive(rig: PtzRig, say: Say, pan: float, tilt: float, zoom: float, seconds: float) -> str:
    _drive(rig, pan, tilt, zoom, seconds)
    return _resting_place(rig)


def _drive(rig: PtzRig, pan: float, tilt: float, zoom: float, seconds: float) -> None:
    rig.aimer.facing = None
    try:
        rig.head.drive(pan, tilt, zoom)
        rig.clock.sleep(seconds)
    finally:
        rig.mover.halt()


def stop(rig: PtzRig, say: Say) -> str:
    rig.mover.halt()
    return _resting_place(rig)


def preset(rig: PtzRig, say: Say, number: int, store: bool) -> str:
    rig.head.preset(number, store)
    return f"sent: {'store' if store else 'go to'} preset {number}"


def aim(rig: PtzRig, say: Say, box: list[float], fill: float = FILL) -> dict[str, Any]:
    """Frame a box of the wide picture. A box of no size is a point."""
    if rig.camera not in rig.served:
        raise FlamewatchError(f"the zoom camera is not calibrated against {rig.camera!r}")
    want = rig.aimer.framing(Box(*box), fill)
    *_, shot = rig.aimer.shots(want if Box(*box).area else want._replace(zoom=min(want.zoom, _POINT_ZOOM)))
    picture = shot.frame and base64.b64encode(rig.jpeg(shot.frame)).decode()
    return {"pose": str(rig.mover.pose or shot.seen or want), "matched": bool(shot.seen), "picture": picture}


def streams(rig: PtzRig, say: Say, rtsp_port: int | None) -> dict[str, str]:
    from edge.ptz.heads.onvif import OnvifHead

    if not isinstance(rig.head, OnvifHead):
        raise FlamewatchError("only an ONVIF camera can be asked for its streams")
    return rig.head.streams(rtsp_port)


def exercise(rig: PtzRig, say: Say) -> str:
    """Move each axis, and the zoom to its end. If that fails, find out what the head can do instead."""
    rig.use(rig.served[0])
    home, rig.mover.pose = rig.aimer.mapping.home, None
    try:
        before = rig.aimer.go(Pose(wrap(home.pan + 10), home.tilt - 5, min(2, rig.profile.longest_zoom)))
        seen_to_move = _changed(before, rig.aimer.go(home))
    except MoveError as error:
        if not isinstance(error, StoppedShort) and rig.profile.absolute_moves and _turns_when_driven(rig):
            command = "AbsoluteMove" if rig.settings.protocol == "onvif" else "the absolute move command"
            advice = 'set [ptz] profile = "steered"'
            raise MoveError(f"the head turns when driven, but {command} is unusable: {advice}") from None
        raise MoveError(rig.mover.silence or str(error)) from None
    if rig.mover.silence and seen_to_move:
        raise NoAnswer(
            'the head moves, but does not answer: wire its transmit pair, or set [ptz] profile = "send-only"'
        )
    if rig.mover.silence:
        raise NoAnswer(rig.mover.silence)
    if not (rig.profile.reports_position or seen_to_move):
        raise MoveError("the head does not report its position, and no picture shows that it moves")
    if rig.profile.absolute_moves:
        rig.mover.go(home._replace(zoom=rig.profile.longest_zoom))
        rig.mover.go(home)
    return f"it pans, tilts and zooms{_own_limits(rig)}"


def _own_limits(rig: PtzRig) -> str:
    """What the camera's own settings take away. Raises MoveError if too little is left."""
    reach, whole, home = rig.head.reach, Reach.of(rig.profile), rig.aimer.mapping.home
    spans = [
        f"{axis} {span[0]:z.1f}{unit} to {span[1]:z.1f}{unit}"
        for axis, unit, span, full in zip(Reach._fields, "°°×", reach, whole, strict=True)
        if span and span != full
    ]
    if not spans:
        return ""
    limits = f"the camera's own limits allow only {' and '.join(spans)}"
    if reach.zoom[1] < min(_LEAST_ZOOM * reach.zoom[0], whole.zoom[1]):
        raise MoveError(f"{limits}, which shows a fire no larger: lift them in its settings")
    if rig.calibration and rig.mover.reachable(home).angle_to(home) > 1:
        raise MoveError(
            f"{limits}, which leaves out the middle of the wide picture: lift them in its settings"
        )
    return f", but {limits}"


def _turns_when_driven(rig: PtzRig) -> bool:
    start, before = rig.mover.read(), rig.aimer.picture()
    _drive(rig, -0.3 if start and start.pan > 0 else 0.3, 0, 0, 0.5)
    after, end = rig.aimer.rested_picture(), rig.mover.read()
    return _changed(before, after) if before else bool(start and end and start.angle_to(end) > 1)


def _changed(before: Frame | None, after: Frame | None) -> bool:
    return before is not None and after is not None and same_view(before, after) is False


def calibrate(rig: PtzRig, say: Say) -> float:
    """Returns the error in degrees."""
    from edge.ptz.calibration.survey import Survey  # scipy's optimiser is large, and seldom needed

    calibration = Survey(rig, say).run()
    rig.keep(calibration)
    return calibration.error


def clicking_page(rig: PtzRig, say: Say) -> str:
    from edge.ptz.calibration import by_hand

    if any(view.hidden is not None for view in rig.views.values()):
        raise FlamewatchError("the page would show the privacy areas: take them out of unit.toml meanwhile")
    return by_hand.clicking_page(rig, say)


def fit_clicked(rig: PtzRig, say: Say, clicked: dict[str, Any]) -> float:
    from edge.ptz.calibration import by_hand

    calibration = by_hand.fit_clicked(by_hand.ClickedPairs.model_validate(clicked), rig.nominal)
    rig.keep(calibration)
    return calibration.error


def _resting_place(rig: PtzRig) -> str:
    rig.clock.sleep(0.3)
    pose = rig.mover.known_pose()
    if rig.mover.silence:
        raise NoAnswer(rig.mover.silence)
    return f"stopped at {pose}" if pose else "stop sent"


class Operation(NamedTuple):
    work: Callable[..., Any]
    activity: Activity | None
    needs_pictures: bool = False
    of_a_camera: bool = False  # so with several wide cameras, one must be named


OPERATIONS = {
    "position": Operation(position, None),
    "streams": Operation(streams, None),
    "move": Operation(move, Activity.OPERATOR),
    "drive": Operation(drive, Activity.OPERATOR),
    "stop": Operation(stop, Activity.OPERATOR),
    "preset": Operation(preset, Activity.OPERATOR),
    "aim": Operation(aim, Activity.OPERATOR, needs_pictures=True, of_a_camera=True),
    "rehearse": Operation(aim, Activity.TESTING, needs_pictures=True, of_a_camera=True),  # any fire ends it
    "exercise": Operation(exercise, Activity.TESTING, needs_pictures=True),
    "calibrate": Operation(calibrate, Activity.CALIBRATING, needs_pictures=True, of_a_camera=True),
    "clicking_page": Operation(clicking_page, Activity.CALIBRATING, needs_pictures=True, of_a_camera=True),
    "fit_clicked": Operation(fit_clicked, Activity.CALIBRATING, of_a_camera=True),
}


def perform(rig: PtzRig, name: str, arguments: dict[str, Any], say: Say, trace: Say | None = None) -> Any:
    quiet, rig.trace = rig.trace, trace or rig.trace
    try:
        return OPERATIONS[name].work(rig, say, **arguments)
    finally:
        rig.trace = quiet

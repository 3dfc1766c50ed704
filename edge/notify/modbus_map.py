"""What each Modbus address holds. Camera N starts at 1000 × N, and its zone Z at 10 × Z beyond that."""

from collections.abc import Callable
from functools import cache

from edge.notify.channel import UnitAccess
from edge.notify.settings import ModbusSettings
from edge.notify.status import Status, status_of

CAMERA_STEP = 1000
ZONE_STEP = 10
SIZE = 33 * CAMERA_STEP  # the unit and 32 cameras

# A controller that reads a wrong address, or a zone that was removed, must not take it for watched.
_UNWATCHED = Status(alarm=False, trouble=True, pause=False, unacknowledged=False)


def values_now(settings: ModbusSettings, unit: UnitAccess, testing: bool) -> Callable[[int], int]:
    """By address. One reply is of one moment."""
    state, cameras = unit.state, {camera.number: camera for camera in unit.cameras}

    def shown(camera: str | None = None, zone: str | None = None) -> Status:
        return status_of(state, camera, zone).limited_to(settings.events)

    @cache
    def block(start: int) -> tuple[int, ...]:
        if start == 0:
            return *shown(), True, unit.life % 2**16, testing
        camera, number = cameras.get(start // CAMERA_STEP), start % CAMERA_STEP // ZONE_STEP
        if camera and not number:
            return *shown(camera.name), True
        if camera and (zones := [each for each in camera.zones if settings.zones.get(each) == number]):
            return *map(any, zip(*(shown(camera.name, zone) for zone in zones), strict=True)), True
        return _UNWATCHED

    def value(address: int) -> int:
        offset = address % ZONE_STEP
        values = block(address - offset)
        return int(values[offset]) if offset < len(values) else 0

    return value

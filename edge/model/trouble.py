"""How any part reports a fault, and how a trouble's key names its camera."""

from collections.abc import Callable
from typing import TypeAlias

from edge.errors import FlamewatchError

DEFAULT_CAMERA = "wide"  # the name of a [wide] table that gives none
_OF_A_CAMERA = ("wide.", "analysis.behind", "areas.", "memory.", "worker.capture", "worker.analysis")

# Called with a trouble's key and a sentence for the operator while the fault lasts, and with None once it
# is over. Safe to call from any thread, as often as wanted.
ReportTrouble: TypeAlias = Callable[[str, str | None], None]


def camera_key(key: str, camera: str) -> str:
    return key if camera == DEFAULT_CAMERA else f"{key}@{camera}"


def reporting_for(camera: str, report: ReportTrouble) -> ReportTrouble:
    """Both the key and the message name the camera."""
    named = "" if camera == DEFAULT_CAMERA else f"{camera}: "
    return lambda key, message: report(camera_key(key, camera), message and named + message)


def camera_of(key: str) -> str | None:
    return (key.partition("@")[2] or DEFAULT_CAMERA) if key.startswith(_OF_A_CAMERA) else None


def refuse(key: str, message: str | None) -> None:
    """A ReportTrouble for a command, which stops where a unit would go on."""
    if message:
        raise FlamewatchError(message)

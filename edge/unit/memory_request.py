"""What `flamewatch memory` asks of a camera's site memory, whether or not the unit runs."""

from contextlib import suppress
from typing import Any

from edge.capture.tamper import REFERENCE_FILE, TamperReference
from edge.config import Config
from edge.detect.folder import verifier_digest
from edge.errors import FlamewatchError
from edge.files import lock_folder
from edge.model.trouble import refuse
from edge.model.wire import Text
from edge.section import Section
from edge.unit.camera_folders import camera_folders, find_folders
from edge.unit.site_memory import MemoryBook
from edge.unit.site_memory_file import Lesson, View


class MemoryRequest(Section):
    camera: Text | None = None
    by: Text
    teach: Lesson | None = None
    view: View | None = None  # that the lesson's recording shows
    forget: Text | None = None


def stored_memory(config: Config, camera: str) -> MemoryBook:
    """As the unit would use it."""
    folder = find_folders(config)[0][camera]
    book = MemoryBook(folder, verifier_digest(config.detect.models), refuse)
    with suppress(FlamewatchError):  # the camera has not been watched yet
        book.follow_view(TamperReference.load(folder / REFERENCE_FILE))
    return book


def answer_alone(config: Config, request: MemoryRequest) -> list[dict[str, Any]]:
    camera = config.camera(request.camera).name
    if not (request.teach or request.forget):
        return stored_memory(config, camera).describe()
    with lock_folder(config.unit.state_dir, "unit"):
        camera_folders(config)  # so that the folder stays this camera's
        book = stored_memory(config, camera)
        if request.teach:
            book.teach(request.teach, request.view)
        if request.forget:
            book.forget(request.forget)
        book.save()
        return book.describe()

"""Opening one camera again and again, with what earlier attempts have shown of it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait

from av.container import InputContainer

from edge.capture.settings import CameraSettings
from edge.capture.source import QUICK_START, SilentSourceError, is_url, open_source

# Timeouts to wait for a first packet, by how many attempts have met silence. A hung connection is best
# dropped at once, but a slow starter begins again with each new one.
PATIENCE = (1, 3, 15)
_POLL_S = 0.25


class Connector:
    def __init__(self, settings: CameraSettings, timeout: float) -> None:
        self.settings = settings
        self.bare_jpegs = False  # set once the framing of its MJPEG has proved faulty
        self._timeout = timeout
        self._silences = 0
        self._was_prompt = False

    def open(self, done: Callable[[], bool], beat: Callable[[], None]) -> InputContainer | None:
        """None once `done`. It calls `beat` for as long as the wait is a proper one."""
        patience = self._timeout * PATIENCE[self._silences % len(PATIENCE)]
        began = spare_began = time.monotonic()
        attempt, spare = self._begin(patience), None
        while not attempt.done():
            now = time.monotonic()
            if done():
                return None
            if now < began + 2 * patience:  # FFmpeg allows the handshake and the first packet that long each
                beat()
            if spare and spare.done():
                if not spare.exception():
                    self._silences = 0
                    return spare.result()
                spare = None
            # If it used to start at once, the long wait is more likely on a connection that has hung.
            if self._was_prompt and self._silences and not spare and now - spare_began > self._timeout:
                spare, spare_began = self._begin(self._timeout), now
            wait([attempt, spare or attempt], _POLL_S, FIRST_COMPLETED)
        if isinstance(attempt.exception(), SilentSourceError):
            self._silences += 1
        container = attempt.result()
        self._was_prompt = time.monotonic() - began < self._timeout / 2
        if self._was_prompt:  # a slow starter keeps the patience that it needed
            self._silences = 0
        return container

    def _begin(self, patience: float) -> Future[InputContainer]:
        """On a thread, since FFmpeg cannot be called away. A container that nobody takes closes itself."""
        address = self.settings.address()
        options = QUICK_START if is_url(address) else self.settings.device_options()
        opened: Future[InputContainer] = Future()

        def work() -> None:
            try:
                opened.set_result(
                    open_source(
                        address,
                        timeout=self._timeout,
                        patience=patience,
                        options=options,
                        bare_jpegs=self.bare_jpegs,
                    )
                )
            except Exception as error:
                opened.set_exception(error)

        threading.Thread(target=work, name="camera opening", daemon=True).start()
        return opened

"""A USB camera for a child process, which FFmpeg's own V4L2 reader cannot tell from a driver. Needs gcc."""

import os
import subprocess
from pathlib import Path

import cv2

from edge.frame import Picture

DEVICE = "/dev/full"
SIZE = (160, 96)


class UsbCamera:
    def __init__(self, folder: Path, picture: Picture) -> None:
        self._folder = folder
        library = folder / "v4l2.so"
        subprocess.run(
            ["gcc", "-shared", "-fPIC", "-o", library, Path(__file__).with_suffix(".c")], check=True
        )
        picture = cv2.resize(picture, SIZE).astype(picture.dtype)
        (folder / "MJPG").write_bytes(cv2.imencode(".jpg", picture)[1].tobytes())
        (folder / "YUYV").write_bytes(cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_YUYV).tobytes())
        self.environment = {**os.environ, "LD_PRELOAD": str(library), "V4L2_SIM": str(folder)}

    def set(self, format: str, script: str) -> None:
        """The format is "MJPG" or "YUYV". The script's letters are listed in v4l2.c."""
        (self._folder / "format").write_text(format, encoding="ascii")
        (self._folder / "script").write_text(script, encoding="ascii")

    @property
    def format(self) -> str:
        return (self._folder / "format").read_text(encoding="ascii")

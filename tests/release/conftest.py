import io
import subprocess
import tarfile
from pathlib import Path

import pytest

RELEASE = "60f1ef7"


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The source of the first release, to be run as a program."""
    command = [
        "git",
        "archive",
        RELEASE,
        "edge",
        "hw_sim",
        "firmware_config",
        "tests",
        ":!edge/detect/models",
    ]
    archive = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs the commit {RELEASE}")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder

import os
import subprocess
import sys

import pytest

from tests.footage.media import cards, write_video

# Run by each Python that is started with its folder on the path.
WITHOUT_EXTRAS = "import sys; sys.modules.update(sklearn=None)"
BLIND = "import av; av.open = lambda *_, **__: 1 / 0"


@pytest.fixture
def python(tmp_path):
    def run(prelude, *arguments):
        (tmp_path / "sitecustomize.py").write_text(prelude)
        path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", ".")])
        command = [sys.executable, "-m", *map(str, arguments)]
        return subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)

    return run


def test_the_installers_gate_gets_an_alarm_without_any_extra(python):
    result = python(WITHOUT_EXTRAS, "hw_sim.acceptance")
    assert result.returncode == 0, result.stderr


def test_the_gate_fails_where_video_cannot_be_opened_or_gives_no_alarm(python, tmp_path):
    clip = write_video(tmp_path / "quiet.mp4", cards(10))
    blind, quiet = python(BLIND, "hw_sim.acceptance", clip), python("", "hw_sim.acceptance", clip)
    assert (blind.returncode, quiet.returncode) == (1, 1)
    assert "ZeroDivisionError" in blind.stderr
    assert "found no fire" in quiet.stderr


@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_a_command_without_its_extra_says_what_to_install(python, tmp_path, command):
    result = python(WITHOUT_EXTRAS, "edge", command, "--fire", tmp_path, "--quiet", tmp_path)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert 'pip install ".[learn]"' in result.stderr

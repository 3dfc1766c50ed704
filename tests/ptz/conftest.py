import pytest

from tests.ptz.scene import Scene


@pytest.fixture
def scene(tmp_path):
    """A calibrated unit that has made its first test move and gone home."""
    scene = Scene(tmp_path)
    scene.run(8)
    assert not scene.ever
    return scene

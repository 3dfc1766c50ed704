import pytest

from edge.errors import FlamewatchError
from edge.unit.control_socket import FILE_NAME, ControlSocket, NotRunning, ask
from hw_sim.demo import running
from tests.service.waiting import until


def echo(request, say):
    say("working")
    if request == "wrong":
        raise FlamewatchError("that is wrong")
    return request


def test_progress_a_result_and_an_error_come_back_and_a_stop_leaves_nothing(tmp_path):
    said, problems = [], []
    with running(ControlSocket(tmp_path, echo, problems.append).run):
        until(lambda: problems == [None])
        assert (tmp_path / FILE_NAME).stat().st_mode & 0o777 == 0o600
        assert ask(tmp_path, 7, 30, said.append) == 7 and said == ["working"]
        with pytest.raises(FlamewatchError, match="that is wrong"):
            ask(tmp_path, "wrong", 30)
    assert not (tmp_path / FILE_NAME).exists()
    with pytest.raises(NotRunning):
        ask(tmp_path, 7, 30)


def test_it_listens_as_soon_as_the_folder_allows(tmp_path, monkeypatch):
    monkeypatch.setattr("edge.unit.control_socket.RETRY_S", 0.05)
    (folder := tmp_path / "state").touch()
    problems = []
    with running(ControlSocket(folder, echo, problems.append).run):
        assert until(lambda: problems)[0]
        folder.unlink()
        until(lambda: problems[-1] is None)
        assert ask(folder, 7, 30) == 7

import threading

import pytest

from edge.errors import FlamewatchError
from edge.store.control_socket import ControlSocket, NotRunning, ask
from tests.service.waiting import until


def echo(request, say):
    say("working")
    if request == b'"wrong"\n':
        raise FlamewatchError("that is wrong")
    return request.decode().strip()


def test_progress_a_result_and_an_error_come_back_and_a_stop_leaves_nothing(tmp_path):
    server, said = ControlSocket(path := tmp_path / "own.sock", echo), []
    server.start()
    assert path.stat().st_mode & 0o777 == 0o600
    assert ask(path, 7, 30, said.append) == "7" and said == ["working"]
    with pytest.raises(FlamewatchError, match="that is wrong"):
        ask(path, "wrong", 30)
    server.stop()
    with pytest.raises(NotRunning):
        ask(path, 7, 30)
    until(lambda: not path.exists() and path.name not in [each.name for each in threading.enumerate()])


def test_a_late_stop_leaves_its_successor_listening(tmp_path):
    old, new = (ControlSocket(tmp_path / "ptz.sock", echo) for _ in range(2))
    old.start()
    new.start()
    old.stop()
    assert ask(tmp_path / "ptz.sock", 7, 30) == "7"
    new.stop()


def test_it_listens_as_soon_as_the_folder_allows(tmp_path, monkeypatch):
    monkeypatch.setattr("edge.store.control_socket.RETRY_S", 0.05)
    (folder := tmp_path / "state").touch()
    problems = []
    server = ControlSocket(folder / "control.sock", echo, problems.append)
    server.start()
    assert problems[0]
    folder.unlink()
    until(lambda: problems[-1] is None)
    assert ask(folder / "control.sock", 7, 30) == "7"
    server.stop()

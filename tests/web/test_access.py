"""Who gets in, and what they may do. The room's routes are walked in test_room.py."""

import socket
import ssl
import time
from types import SimpleNamespace

import httpx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from edge.cli import build_app
from edge.errors import FlamewatchError
from edge.store.writer import StoreWriter
from edge.web.accounts import Accounts
from edge.web.backend import Changes
from edge.web.limits import Allowance, Guesses
from edge.web.server import WebServer
from edge.web.sessions import IDLE_S, Sessions
from edge.web.settings import WebSettings
from hw_sim.demo import running
from hw_sim.rtsp import free_port
from tests.service.waiting import until
from tests.web.rig import PASSWORD, Server
from tests.web.walk import walk_every_route


def web_server(folder, **settings):
    post, troubles = (
        SimpleNamespace(kind="room", store=StoreWriter("room", folder, None, None, None), changes=Changes()),
        {},
    )
    return WebServer(WebSettings(**settings), post, list, troubles.__setitem__), troubles


@pytest.fixture
def server(tmp_path, cleanup):
    server = Server(tmp_path, free_port())
    server.accounts.set_password("Ines", "operator", PASSWORD)
    cleanup.enter_context(running(web_server(tmp_path, port=server.port)[0].run))
    return server


def log_in(client, password=PASSWORD):
    return client.post("/api/session", json={"name": "Ines", "password": password})


def test_no_route_of_a_unit_gives_anything_without_a_login(unit):
    assert walk_every_route(unit) >= 25
    assert unit.client().get("/health").json().keys() == {"status"}


def test_a_session_resists_other_sites_and_ends_at_logout(server):
    browser = server.client()
    answer = log_in(browser)
    assert {"httponly", "samesite=strict"} <= set(answer.headers["set-cookie"].lower().split("; "))
    assert "frame-ancestors 'none'" in answer.headers["content-security-policy"]
    csrf, cookies = {"x-csrf-token": answer.json()["csrf"]}, dict(browser.cookies)
    for headers in ({}, {"x-csrf-token": "0" * 64}, csrf | {"sec-fetch-site": "same-site"}):
        assert browser.delete("/api/session", headers=headers).status_code == 403
    assert browser.post("/api/session", data={"name": "Ines", "password": PASSWORD}).status_code == 415
    assert browser.delete("/api/session", headers=csrf).status_code == 204
    browser.cookies = cookies
    assert browser.get("/api/session").status_code == 401


def test_guessing_is_slowed_and_nothing_typed_is_repeated(server, caplog):
    client = server.client()
    assert [log_in(client, f"guess {n}").status_code for n in range(5)] == [401] * 5
    refused = log_in(client)
    assert refused.status_code == 429 and int(refused.headers["retry-after"]) > 0
    too_long = log_in(client, "hunter2" * 100)
    assert too_long.status_code == 422 and "hunter2" not in too_long.text
    assert "guess" not in caplog.text


def test_guesses_from_many_addresses_do_not_lock_a_user_out_of_their_desk():
    guesses = Guesses()
    assert not guesses.attempt("desk", "ada", 0)
    guesses.right("desk", "ada")
    assert sum(not guesses.attempt(f"stranger {n}", "ada", 1) for n in range(100)) == 20
    assert not guesses.attempt("desk", "ada", 1)


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
@given(st.lists(st.floats(0, 3), max_size=200))
def test_an_allowance_gives_no_more_than_its_burst_and_rate(gaps):
    allowance, t, given_out = Allowance(5, 2.0), 0.0, 0
    for gap in gaps:
        t += gap
        given_out += not allowance.take("key", t)
        assert given_out <= 5 + t / 2 + 1e-6
    assert not allowance.take("key", t + 2.001)


def test_sessions_outlast_a_restart_but_not_idleness_or_a_new_password(tmp_path):
    accounts = Accounts(tmp_path)
    accounts.make_token("Ada", "operator")
    sessions = Sessions(tmp_path, accounts)
    cookie = sessions.begin(accounts.named("Ada"), 0)
    sessions.save()
    assert cookie not in (tmp_path / "sessions.json").read_text()
    assert not Sessions(tmp_path, accounts).account(cookie, IDLE_S)
    restarted = Sessions(tmp_path, accounts)
    assert all(restarted.account(cookie, step * IDLE_S / 2) for step in range(1, 9))
    accounts.set_password("Ada", "operator", PASSWORD)
    assert not restarted.account(cookie, 4 * IDLE_S)


def test_requests_are_limited_in_size_and_rate(server, monkeypatch):
    client, json = server.client(), {"content-type": "application/json"}
    assert client.post("/api/session", content=b" " * 70_000, headers=json).status_code == 413
    assert client.post("/api/session", content=iter([b" " * 70_000]), headers=json).status_code == 413
    for body in (b"[" * 50_000, b"\xff", b'{"name": "\\ud800", "password": "\\ud800"}'):
        assert client.post("/api/session", content=body, headers=json).status_code in (400, 401, 422)
    now = time.monotonic() + 60
    monkeypatch.setattr("edge.web.guard.time", SimpleNamespace(monotonic=lambda: now, time=time.time))
    statuses = [client.get("/api/state").status_code for _ in range(303)]
    assert (statuses[297], statuses[302]) == (401, 429)
    assert server.send("GET", "session").status_code == 200


def test_a_connection_that_asks_nothing_is_dropped(server, monkeypatch):
    server.get("session")
    monkeypatch.setattr("edge.web.connection.PATIENCE_S", 0.2)
    with socket.create_connection(("127.0.0.1", server.port), 30) as idle:
        idle.sendall(b"GET / HT")
        assert idle.recv(1) == b""


def test_it_stays_on_loopback_until_a_password_is_set_and_then_uses_tls(tmp_path):
    server, troubles = web_server(tmp_path, host="0.0.0.0", port=free_port())
    Accounts(tmp_path).make_token("script", "operator")
    for expected in ("127.0.0.1", "0.0.0.0"):
        listener, tls = server.listen()
        with listener:
            assert tls and listener.getsockname()[0] == expected
        assert bool(troubles["web.listen"]) == (expected == "127.0.0.1")
        Accounts(tmp_path).load().set_password("Ines", "operator", PASSWORD)


def test_its_own_certificate_verifies_and_the_cookie_is_secure(tmp_path):
    Accounts(tmp_path).set_password("Ines", "operator", PASSWORD)
    server, _ = web_server(tmp_path, tls=True, port=(port := free_port()))
    with running(server.run):
        certificate = until(lambda: next(tmp_path.glob("*.pem"), None))
        transport = httpx.HTTPTransport(retries=7, verify=ssl.create_default_context(cafile=certificate))
        answer = log_in(httpx.Client(base_url=f"https://127.0.0.1:{port}", transport=transport, timeout=60))
    assert "Secure" in answer.headers["set-cookie"]
    assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}
    with pytest.raises(FlamewatchError, match="PEM certificate"):
        web_server(tmp_path, cert_file=tmp_path / "accounts.json")[0].listen()


def test_the_users_command_reaches_a_running_server(server):
    def users(*words, typed=None):
        words = ["users", *words, "--state-dir", str(server.state_dir)]
        return CliRunner().invoke(build_app(), words, input=typed, catch_exceptions=False).output

    for weak in ("short", "aaaaaaaaaaaa", "Flamewatch"):
        with pytest.raises(FlamewatchError, match="password"):
            users("add", "Bo", typed=weak)
    users("add", "Bo", "--role", "viewer", typed="pässword with spaces\r\n")
    assert "pässword" not in (server.state_dir / "accounts.json").read_text()
    assert Accounts(server.state_dir).load().with_password("BO", "pa\u0308ssword with spaces")
    headers, client = {"authorization": f"Bearer {users('add', 'bo', '--token').strip()}"}, server.client()
    assert "viewer    token     bo" in users("list")
    until(lambda: client.get("/api/session", headers=headers).is_success)
    users("remove", "bo")
    until(lambda: client.get("/api/session", headers=headers).status_code == 401)

"""`flamewatch demo` on a desktop. Its tour without one is tested with the service's commands."""

import os
import signal
import subprocess
import sys

import httpx
import pytest

from hw_sim.mosquitto import MOSQUITTO
from tests.service.waiting import until


@pytest.mark.skipif(not MOSQUITTO, reason="needs mosquitto")
def test_it_opens_a_room_whose_buttons_work(tmp_path):
    browser, opened = tmp_path / "browser", tmp_path / "link"
    browser.write_text(f'#!/bin/sh\nprintf %s "$1" > {opened}\n')
    browser.chmod(0o700)
    command, environment = [sys.executable, "-m", "edge", "demo", "--units", "12"], {"BROWSER": str(browser)}
    with subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | environment, stdout=subprocess.PIPE
    ) as demo:
        try:
            url, token = until(lambda: opened.exists() and opened.read_text(), 300).split("#token=")
            room = httpx.Client(
                base_url=f"{url}api/", headers={"authorization": f"Bearer {token}"}, timeout=60
            )

            def states():
                return [unit["state"] for unit in room.get("state").json()["units"]]

            until(lambda: len(states()) == 12)
            assert "fire" not in states()
            room.put("demo/many", json={"on": True}).raise_for_status()
            until(lambda: states().count("fire") == 2)
        finally:
            demo.send_signal(signal.SIGINT)
        assert f"The room is at {url}" in demo.stdout.read().decode()
    assert demo.returncode == 0

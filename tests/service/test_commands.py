"""run, check and demo, as processes."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.service.waiting import until

FLAMEWATCH = [sys.executable, "-m", "edge"]
SYSTEMD = Path(__file__).parents[2] / "systemd"
PASSWORD = "p@ss:/#?%&<1"


def flamewatch(*arguments, **options):
    return subprocess.run([*FLAMEWATCH, *arguments], capture_output=True, text=True, timeout=300, **options)


@pytest.mark.parametrize("command", ["run", "check", "thermal"])
def test_a_wrong_config_gets_one_line_and_a_failing_exit(tmp_path, command):
    (tmp_path / "unit.toml").write_text('[wide]\nsorce = "a"')
    result = flamewatch(command, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr == "flamewatch: unit.toml: [wide] sorce: unknown key; did you mean source?\n"


def test_under_systemd_it_says_ready_feeds_the_watchdog_reloads_and_stops_cleanly(site):
    site.wide.login = ("admin", PASSWORD)
    site.write_config(wide={"source": site.wide.url, "username": "admin", "password": PASSWORD})
    site.ignite(30)
    name = f"flamewatch-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{name}")
        systemd.settimeout(300)
        environment = os.environ | {"NOTIFY_SOCKET": f"@{name}", "JOURNAL_STREAM": "1:1"}
        command = [*FLAMEWATCH, "run", "--config", site.config]
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as unit:
            try:
                assert [systemd.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
                site.room.wait_for("fire.alarm", 60)
                acknowledged = flamewatch("incidents", "acknowledge", "1", "--config", site.config)
                assert acknowledged.returncode == 0, acknowledged.stderr
                site.room.wait_for("fire.acknowledged")
                site.write_config(wide={"source": site.wide.url, "username": "other", "password": PASSWORD})
                unit.send_signal(signal.SIGHUP)
                lost = site.room.wait_for("trouble.raised", 60).data
                assert (lost["key"], "login was refused" in lost["message"]) == ("wide.lost", True)
                systemd.settimeout(0)
                with pytest.raises(BlockingIOError):
                    while systemd.recv(99):
                        pass
                systemd.settimeout(60)
                assert systemd.recv(99) == b"WATCHDOG=1"  # a dead camera is no reason to restart
                unit.terminate()
                until(lambda: systemd.recv(99) == b"STOPPING=1")
                journal = unit.communicate(timeout=60)[1]
            finally:
                unit.kill()
    assert unit.returncode == 0
    assert all(re.match(r"<[3-6]>\S", line) for line in journal.splitlines()), journal
    assert "<4>fire.alarm: incident 1" in journal
    assert not re.search(r"p(@|%40)ss", journal + str(site.room.messages))
    now = time.monotonic()
    assert all(axis.actual(now) == axis.actual(now + 60) for axis in site.unit.head.axes)


def test_the_checklist_passes_a_good_site_and_sends_a_test_alarm(site):
    result = flamewatch("check", "--config", site.config, "--test-alarm")
    passed = re.findall(r"(?m)^ok +(.+?) {2}", result.stdout.replace("webhook ", "webhook  "))
    expected = ["wide picture", "masks", "zoom picture", "head", "calibration", "channel webhook"]
    assert set(expected) <= set(passed), result.stdout
    assert [message.type for message in site.room.messages] == ["test"]


def test_the_checklist_says_what_to_do_about_each_failure(site):
    site.wide.fault = "covered"
    site.zoom.stop()
    site.room.stop()
    site.link.faults.unplugged = True
    result = flamewatch("check", "--config", site.config)
    assert result.returncode == 1
    assert "not ready: wide picture, head, zoom camera, channel webhook" in result.stderr
    assert "nothing is listening at that address and port. Check the camera's power" in result.stdout


def test_the_demo_alarms_and_leaves_both_pictures(tmp_path):
    with subprocess.Popen(
        [*FLAMEWATCH, "demo", "--ptz", "visca"], cwd=tmp_path, stdout=subprocess.PIPE
    ) as demo:
        story = []
        for line in demo.stdout:
            story.append(line.decode())
            if b"fire.acknowledged" in line:
                demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
    assert story[-1].startswith("Alarms: 1.")
    assert {path.name for path in tmp_path.rglob("*.jpg")} == {"incident-1-wide.jpg", "incident-1-zoom.jpg"}


def test_the_systemd_unit_is_valid_and_hardened(tmp_path):
    analyze = shutil.which("systemd-analyze") or pytest.skip("needs systemd-analyze")
    unit = tmp_path / "flamewatch.service"
    text = (SYSTEMD / unit.name).read_text()
    unit.write_text(text.replace("/opt/flamewatch/current/bin/flamewatch", sys.executable))
    verify = subprocess.run(
        [analyze, "verify", "--recursive-errors=no", unit], capture_output=True, text=True
    )
    assert (verify.returncode, verify.stdout + verify.stderr) == (0, "")
    security = subprocess.run([analyze, "security", "--offline=true", unit], capture_output=True, text=True)
    assert float(re.search(r"exposure level for \S+ (\d+\.\d)", security.stdout)[1]) <= 2.0

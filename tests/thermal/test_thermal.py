import subprocess
import sys
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import psutil
import pytest

from edge.errors import FlamewatchError
from edge.thermal import log, report
from edge.thermal.governor import Governor
from edge.thermal.log import Row
from edge.thermal.sensors import read_board, read_temperature, read_throttled
from hw_sim.board import Board, asleep

START = datetime(2027, 1, 1, 12, tzinfo=UTC)


def write(folder, temperature, hours=30, start=START, keep_days=30):
    for step in range(hours * 12):
        row = Row(start + timedelta(minutes=5 * step), temperature(step), 20, None, False, 25, 15)
        log.append(folder, row, keep_days)
    return folder


def test_a_hot_board_sheds_work_in_steps_to_a_floor_and_takes_it_back(tmp_path):
    board, governor, rates = Board(tmp_path / "temp"), Governor(), [15.0]
    for t in range(0, 7200, 10):
        board.ambient = 80 - abs(t - 3600) / 65
        board.step(governor.rate / 30, 10)
        governor.update(read_temperature(board.sensor), 75, t)
        rates.append(governor.rate)
    assert [new for old, new in pairwise(rates) if new != old] == [10, 7.5, 5, 7.5, 10, 15]


def test_a_temperature_that_hovers_does_not_chatter():
    governor, steps = Governor(), []
    for t in range(0, 3000, 2):
        governor.update(75 + (2 if t // 100 % 2 else -2), 75, t)
        steps.append(governor.step)
    assert steps == sorted(steps)
    assert steps[-1] == 1


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_the_hottest_plausible_cpu_sensor_counts_and_having_none_is_said(tmp_path):
    for chip, (name, *readings) in enumerate([("nvme", 70000), ("cpu_thermal", 51000, 63500, 255000)]):
        assert read_temperature(sys=tmp_path) is None
        write_file(tmp_path / f"class/hwmon/hwmon{chip}/name", name)
        for index, reading in enumerate(readings):
            write_file(tmp_path / f"class/hwmon/hwmon{chip}/temp{index}_input", f"{reading}\n")
    assert read_temperature(sys=tmp_path) == 63.5
    assert "no temperature sensor" in str(read_board(tmp_path / "absent"))


def test_a_zone_that_is_asleep_hides_no_other(tmp_path, monkeypatch):
    zones = tmp_path / "class/thermal"
    for index, name in enumerate(["soc0-thermal", "cpu-thermal"]):
        write_file(zones / f"thermal_zone{index}/type", name)
        write_file(zones / f"thermal_zone{index}/temp", "48500\n")
    monkeypatch.setattr(psutil, "cpu_freq", lambda: float(None))
    with asleep(sensor := zones / "thermal_zone0/temp"):
        assert read_temperature(sys=tmp_path) == 48.5
        assert (read_board(sensor).temperature, read_board(sensor).frequency) == (None, None)


def test_throttling_is_read_from_the_kernel_or_the_firmware(tmp_path):
    def put(name, text):
        write_file(tmp_path / name, text)
        return read_throttled(tmp_path)

    put("class/thermal/cooling_device0/type", "pwm-fan\n")
    assert put("class/thermal/cooling_device0/cur_state", "3\n") is None
    put("class/thermal/cooling_device1/type", "cpufreq-cpu0\n")
    assert put("class/thermal/cooling_device1/cur_state", "2\n") is True
    assert put("devices/platform/soc/soc:firmware/get_throttled", "50000\n") is False  # it was, earlier
    assert put("devices/platform/soc/soc:firmware/get_throttled", "50005\n") is True


def test_the_log_is_bounded_and_survives_a_torn_line_and_a_wrong_clock(tmp_path):
    write(tmp_path, lambda step: 50, hours=24 * 6, keep_days=2)
    files = sorted(tmp_path.iterdir())
    assert len(files) == 3
    with files[-1].open("a") as file:
        file.write("2027-01-07T12:0\0\0\n")
    write(tmp_path, lambda step: 50, hours=1, start=datetime(1970, 1, 1, tzinfo=UTC), keep_days=2)
    assert len(log.read_log(tmp_path, 24, datetime(2030, 1, 1, tzinfo=UTC))) == 24 * 12 + 1


def test_two_housings_are_exported_compared_and_plotted(tmp_path):
    def thermal(*arguments):
        command = [sys.executable, "-m", "edge", "thermal", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    write(tmp_path / "metal", lambda step: 70 + step % 7)
    write(tmp_path / "resin", lambda step: 48 + step % 7, start=START + timedelta(days=9))
    thermal("metal", "--csv", "metal.csv")
    output = thermal("resin", "metal.csv", "--plot", "both.png")
    assert "resin is 22.0 °C cooler than metal.csv" in output
    assert "Frequency    no sensor" in output
    assert (tmp_path / "both.png").read_bytes().startswith(b"\x89PNG")


def test_logs_of_the_same_hours_are_paired_by_the_clock(tmp_path):
    first = log.read_log(write(tmp_path / "a", lambda step: step, hours=4), 24)
    second = log.read_log(write(tmp_path / "b", lambda step: step + 9, 4, START + timedelta(hours=1)), 24)
    assert report.mean_difference(first, second) == (3, 36)


def test_no_temperature_is_invented(tmp_path):
    rows = log.read_log(write(tmp_path, lambda step: None, hours=1), 24)
    assert "Temperature  no sensor" in report.summary(rows)
    with pytest.raises(FlamewatchError, match="no temperatures"):
        report.mean_difference(rows, rows)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no thermal readings"),
        ("a;b\n1;2", "not a thermal log"),
        (",".join(Row._fields) + "\n1,2", "line 2"),
    ],
)
def test_a_wrong_file_is_named(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(FlamewatchError, match=message):
        log.read_log(tmp_path / "a.csv", 24)


def test_a_row_from_a_wrong_clock_hides_no_readings(tmp_path):
    now = datetime.now(UTC)
    for time in (
        now - timedelta(hours=1),
        *(now.replace(year=2096) + timedelta(days=n) for n in range(3)),
        now,
    ):
        log.append(tmp_path, log.Row(time, 50.0), keep_days=30)
    assert [row.time.year for row in log.read_log(tmp_path, 24)] == [now.year] * 2

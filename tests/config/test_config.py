import random
import re
from datetime import datetime
from pathlib import Path

import pytest

import firmware_config
from edge.config import load_config
from edge.errors import FlamewatchError
from edge.schedule import in_hours

WIDE = '[wide]\nsource = "rtsp://192.0.2.1/a"\n'
SECRET = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYX"
EXAMPLE = Path(firmware_config.__file__).with_name("unit.toml")


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "unit.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(tmp_path / "unit.toml")

    return load


def test_only_the_wide_camera_is_required_and_paths_start_beside_the_file(load, tmp_path):
    config = load('[wide]\nsource = "clips/a.mp4"\n')
    assert config.wide.address() == str(tmp_path / "clips/a.mp4")
    assert (config.unit.state_dir, config.ptz, config.notify) == (tmp_path / "state", None, ())


def test_a_file_saved_on_windows_reads_the_same(load):
    text = '[unit]\nname = "Süd"\n' + WIDE
    assert load("\ufeff" + text.replace("\n", "\r\n")) == load(text)


def test_the_example_is_valid_with_and_without_its_comments(load, tmp_path):
    (tmp_path / "credentials").mkdir()
    for name in ("camera", "webhook", "metrics"):
        (tmp_path / "credentials" / name).write_text(SECRET + "\n")
    text = EXAMPLE.read_text(encoding="utf-8")
    assert load(text).web.port == 8750
    full = load(re.sub(r"(?m)^# (?=\[|\w+ = )", "", text))
    assert (full.notify[0].secret.get_secret_value(), full.mask[0].name) == (SECRET, "Flare stack")


def test_credentials_come_from_systemd_when_the_folder_is_closed(load, tmp_path, monkeypatch):
    (tmp_path / "flamewatch_camera").write_text("p@ss#%\r\n")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    config = load(WIDE + 'username = "a"\npassword = "credential:camera"')
    assert config.wide.address() == "rtsp://a:p%40ss%23%25@192.0.2.1/a"
    assert "ss" not in repr(config.wide.password) + config.wide.shown()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "[wide]: is required"),
        ('[wide]\nsorce = "a"', "[wide] sorce: unknown key; did you mean source?"),
        ('[Wide]\nsource = "a"', "did you mean wide?"),
        (WIDE + "[[zones]]", "did you mean zone?"),
        (WIDE + 'models = "mine"', "there is one of that name under [detect]"),
        (WIDE + '[detect]\nsensitivity = "max"', "[detect] sensitivity: should be 'low', 'normal' or 'high'"),
        (
            WIDE + '[[notify]]\nkind = "mqtt"\nuser_name = "a"',
            "[[notify]] 1 user_name: unknown key; did you mean username?",
        ),
        (
            WIDE + '[[notify]]\nkind = "webhook"\nurl = "http://a/hunter2"\ncamera_ids = { Hall = "7" }',
            "[[notify]] 1: camera_ids must list 'wide'",
        ),
        (WIDE + '[[notify]]\nurl = "a"', "[[notify]] 1: kind is required"),
        (WIDE + '[[notify]]\nkind = "MQTT"', "kind should be one of 'webhook', 'mqtt'"),
        (WIDE + '[notify]\nkind = "mqtt"', "[[notify]], with two brackets"),
        (WIDE + '[[mask]]\nname = "a"\nbox = [10, 10, 200, 90]', "not pixels"),
        (WIDE + '[[mask]]\nname = "a"\nbox = [0,1, 0,2, 0,4, 0,6]', "a box is [left, top, right, bottom]"),
        (WIDE + '[[mask]]\nname = "a"\nbox = [0, 0, 1, 1]', "cover the whole picture"),
        (WIDE + '[[zone]]\nname = "a"\nbox = [0, 0, 1, 1]\n' * 2, "two are named 'a'"),
        (WIDE + "[thermal]\nhot = nan", "[thermal] hot"),
        (WIDE + 'monochrome_hours = "5pm-8am"', '"17:00-08:00"'),
        (WIDE + 'password = "credential:absent"', "credentials/absent: No such file"),
        (WIDE + 'password = "credential:../unit.toml"', "plain file name"),
        (WIDE + 'username = "a"\npassword = "hunter\\two"', "'single quotes'"),
        (WIDE + 'username = "a"\npassword = hunter2', "line 4"),
        (WIDE + 'username = "a"\npassword = 1234', "should be text in quotes"),
        (WIDE + 'password = "hunter2"', "needs a username"),
        ('[wide]\nsource = "rtps://a:hunter2@host/"', "rtsp://host[:port]/path"),
        ('[wide]\nsource = "a:hunter2@host/"', "starts with rtsp://"),
        ("[wide]\nsource = “a”", "straight quotes"),
        (WIDE.encode("utf-16"), "save it as UTF-8"),
        pytest.param("a = " + "[" * 9999, "nested too deeply", id="deep"),
        pytest.param("#" * 2_000_000, "larger than 1 MB", id="large"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it_and_no_password(load, text, message):
    with pytest.raises(FlamewatchError) as caught:
        load(text)
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)
    assert "hunter" not in str(caught.value)


def test_a_mangled_file_never_gives_a_traceback(load):
    rng = random.Random(0)
    lines = re.sub(r"(?m)^# (?=\[|\w+ = )", "", EXAMPLE.read_text(encoding="utf-8")).splitlines()
    lines = [re.sub(r"credential:\w+", SECRET, line) for line in lines if line and line[0] != "#"]
    values = [
        "1",
        "-1e99",
        "true",
        '""',
        "[]",
        "[[1]]",
        "{a = 1}",
        "2027-01-01",
        '"~nobody-here/x"',
        '"x://["',
    ]
    refused = 0
    for _ in range(600):
        mangled, at = list(lines), rng.randrange(len(lines))
        key = lines[at].split("=")[0].strip("[] ")
        mangled[at] = rng.choice(["", rng.choice(lines), *(f"{key} = {value}" for value in values)])
        try:
            load("\n".join(mangled))
        except FlamewatchError:
            refused += 1
    assert 300 < refused < 600


@pytest.mark.parametrize(
    ("hours", "expected"),
    [
        ("17:00-08:00", [True, False, True]),
        ("6:30 – 13:00", [False, True, False]),
        ("00:00-24:00", [True] * 3),
    ],
)
def test_monochrome_hours_may_span_midnight(load, hours, expected):
    wide = load(WIDE + f'monochrome_hours = "{hours}"').wide
    assert [in_hours(wide.monochrome_hours, datetime(2027, 1, 4, hour)) for hour in (3, 12, 23)] == expected

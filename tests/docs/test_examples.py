"""What the manual shows is what the product takes: its commands, settings, messages and Python."""

import json
import pkgutil
import re
import shlex
import tomllib

import pytest
import typer

from edge.cli import build_app
from edge.config import config_from
from edge.model.commands import parse_command
from edge.model.events import event_from
from edge.ptz.profile import Profile, load_profile
from edge.room.settings import RoomConfig
from edge.settings_file import settings_from
from tests.docs.manual import ROOT, blocks, shell_text

CLI = typer.main.get_command(build_app())
SHELL = shell_text()
COMMANDS = [
    found[1] for text in SHELL if (found := re.search(r"(?:^|^sudo |/bin/)flamewatch ([a-z-].*)", text))
]
CAMERAS = [{"name": name, "source": "clip.mp4"} for name in ("Hall north", "Tunnel")]
CREDENTIALS = {"webhook": "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYX", "mqtt": "a password", "dc09": "0f" * 16}


def resolved(line):
    """The names of the command that a line runs, that command, and its arguments."""
    names, command, arguments = (), CLI, shlex.split(line, comments=True)
    while arguments and hasattr(command, "commands") and not arguments[0].startswith("-"):
        names = (*names, arguments.pop(0))
        command = command.commands[names[-1]]
    return names, command, arguments


def leaves(command, names=()):
    below = getattr(command, "commands", {})
    return {leaf for name, each in below.items() for leaf in leaves(each, (*names, name))} or {names}


def test_every_command_parses():
    refused = {}
    for line in COMMANDS:
        names, command, arguments = resolved(line)
        try:
            if arguments:  # prose may name a command without what it needs
                command.make_context(" ".join(names), arguments)
        except typer.Exit:  # --help and --version
            pass
        except Exception as error:
            refused[line] = repr(error)
    assert refused == {}


def test_every_command_is_shown():
    assert leaves(CLI) - {resolved(line)[0] for line in COMMANDS} == set()


def test_every_option_in_the_prose_exists():
    commands = [CLI, *(resolved(" ".join(names))[1] for names in leaves(CLI))]
    known = {
        name for each in commands for option in each.params for name in option.opts + option.secondary_opts
    }
    named = {text.split()[0] for text in SHELL if re.match(r"--[a-z-]+( |$)", text)}
    assert "--config" in named
    assert named - known == set()


def test_every_script_and_make_target_exists():
    text = "\n".join(SHELL)
    modules = [
        name.replace(".", "/") for name in re.findall(r"python -m ([a-z_.]+)(?: |$)", text, re.MULTILINE)
    ]
    files = re.findall(r"(?<![\w/])(?:benchmarks|systemd|firmware_config|edge|\.ci)/[\w./-]+", text)
    assert [
        each for each in modules + files if not ((ROOT / each).exists() or (ROOT / f"{each}.py").exists())
    ] == []
    targets = re.findall(r"(?m)^(\w+):", (ROOT / "Makefile").read_text("utf-8"))
    assert set(re.findall(r"(?m)^make (\w+)", text)) <= set(targets)


@pytest.mark.parametrize("example", blocks("toml"), ids=lambda text: "-".join(re.findall(r"\w+", text)[:3]))
def test_every_example_of_settings_loads(example, tmp_path):
    (tmp_path / "credentials").mkdir()
    for name, secret in CREDENTIALS.items():
        (tmp_path / "credentials" / name).write_text(secret)
    tables = tomllib.loads(example)
    if "broker" in tables:
        settings = settings_from(RoomConfig, tables, tmp_path)
    elif tables.keys() <= Profile.model_fields.keys():
        (tmp_path / "head.toml").write_text(example, "utf-8")
        settings = load_profile("pelco-d", str(tmp_path / "head.toml"))
    else:
        wide = CAMERAS if "camera_ids" in example else CAMERAS[0]
        settings = config_from({"wide": wide} | tables, tmp_path / "unit.toml")
    assert tables.keys() <= settings.model_fields_set


def test_every_mqtt_command_is_understood():
    payloads = [shlex.split(text)[-1] for text in SHELL if text.startswith("mosquitto_pub")]
    assert {parse_command(each.encode(), "mqtt").action for each in payloads} == {
        "acknowledge",
        "reset",
        "pause",
    }


def test_the_example_event_is_as_the_unit_sends_it():
    shown = json.loads(next(block for block in blocks("json") if "fire.alarm" in block))
    pictures = shown["data"].pop("pictures")
    sent = event_from({**shown["data"], "type": shown["type"], "time": shown["timestamp"]}).envelope()
    assert (sent, list(pictures)) == (shown, ["wide"])


def test_every_python_name_exists():
    names = {name for text in SHELL for name in re.findall(r"(?<![\w/])edge(?:\.\w+)+", text)}
    assert "edge.Detector" in names
    assert [name for name in names if not callable(pkgutil.resolve_name(name))] == []

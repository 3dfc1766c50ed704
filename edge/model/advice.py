"""What to do about each trouble, and each test of the checklist that fails.

Whoever finds a fault says only what is wrong. `make docs` writes this table into docs/troubleshoot.md.
"""

import re
from typing import NamedTuple


class Advice(NamedTuple):
    keys: str  # parted by spaces. NAME stands for any name, and check.* is found only by the checklist
    when: str  # Markdown, for the manual
    action: str  # plain text, for the operator too


_LOWER_THE_LOAD = "Lower the cameras' picture size or frame rate"
_MEND_THE_DISK = "Free some space, make the state folder writable, or replace the card"

TABLE = (
    Advice(
        "wide.lost zoom.lost",
        "no frame for 8 s, while the unit [retries](#cameras)",
        "Check the camera's power, cable, address and login",
    ),
    Advice(
        "wide.damaged zoom.damaged",
        "over 15% of 12 s of frames arrive damaged. The unit goes on analysing what it gets, and connects "
        "afresh, at most once a minute",
        "Check cables, switches and radio links, or lower the bit rate",
    ),
    Advice(
        "wide.frozen zoom.frozen",
        "the picture has not changed in 20 s of video, a drawn clock aside",
        "Restart the camera, and turn off its smart codec",
    ),
    Advice("wide.covered zoom.covered", "20 s without detail", "Look for a cover, paint, fog or thick smoke"),
    Advice(
        "wide.dark",
        "20 s of black, outside [`dark_hours`](settings.md#wide)",
        "Look for a cover, failed lighting or a closed iris, or set dark_hours",
    ),
    Advice("zoom.dark", "20 s of black", "Look for a cover, failed lighting or a closed iris"),
    Advice(
        "wide.glare zoom.glare",
        "20 s with 70% of the picture white",
        "Shade the camera or lower its exposure",
    ),
    Advice("wide.defocused", "20 s without sharp edges", "Clean the window and refocus"),
    Advice(
        "wide.turned",
        "20 s of a different view",
        "Turn the camera back. If the new view is meant, run `flamewatch check --accept-view`, review zones "
        "and masks, and calibrate again",
    ),
    Advice(
        "wide.monochrome",
        "20 s without colour, outside [`monochrome_hours`](settings.md#wide)",
        "Add light, or set monochrome_hours",
    ),
    Advice(
        "wide.slow",
        "under 3 frames a second, or video in bursts: within 20 s, two gaps of over 2 s, or shorter ones "
        "that add up to over 5 s",
        "Set the camera to 15 frames a second, and check the network",
    ),
    Advice(
        "wide.reference",
        "the stored view, `view.npz`, cannot be read. The unit watches, and learns what it sees now",
        "Check where the camera points, then run `flamewatch check --accept-view`",
    ),
    Advice("wide.unusable", "the detector cannot take the picture's size", "Change the size in the camera"),
    Advice(
        "areas.file",
        "`areas.json` cannot be read, so drawn zones and masks are off",
        "Restore the file and restart, or draw them again",
    ),
    Advice(
        "memory.file",
        "`memory.json` cannot be read or written",
        "Check the disk. If the file is damaged, restore or delete it and restart",
    ),
    Advice("areas.masks", "drawn masks and those of unit.toml together cover the picture", "Remove one"),
    Advice(
        "ptz.link",
        "the port is gone, the head is silent or unintelligible, or the login is refused",
        "Run `flamewatch ptz position --trace` to see what is sent and answered",
    ),
    Advice(
        "ptz.move",
        "the head refused a move, did not make it, or stopped short",
        "Look for ice, cables and limits, then try the head with `flamewatch check`",
    ),
    Advice("ptz.calibration", "there is none, or its file is damaged", "Run `flamewatch calibrate`"),
    Advice(
        "ptz.drift",
        "two of the last three aims were over 1° off before correction",
        "Tighten the mount, and run `flamewatch calibrate`",
    ),
    Advice(
        "ptz.held",
        "something else has kept moving the head for 15 minutes",
        "Switch off the head's own tours and tracking",
    ),
    Advice(
        "notify.NAME",
        "that channel [fails](integrate.md#delivery)",
        "Check the receiver, the way to it and its [[notify]] table, then send a test alarm",
    ),
    Advice(
        "notify.none", "no [channel](integrate.md) carries alarms", "Add a [[notify]] table that carries them"
    ),
    Advice(
        "store.database store.evidence store.retention thermal.log",
        "the history, pictures and clips, or the thermal log cannot be written, or old records and media "
        "cannot be deleted",
        _MEND_THE_DISK,
    ),
    Advice(
        "store.damaged",
        "the database was corrupt or lost and was started afresh, or a row cannot be read",
        "Check the card, and move any damaged-* file out of the state folder",
    ),
    Advice(
        "store.clip",
        "the camera's video cannot be recorded, or the last clip could not be made. It clears with the next "
        "good clip",
        "Read the log: `journalctl -u flamewatch`",
    ),
    Advice(
        "store.kept",
        "[kept media](operate.md#evidence-and-retention) nearly fill the quota",
        "Export and release some, or raise quota_mb",
    ),
    Advice(
        "store.restore",
        "a restore could not be moved into place",
        "Mend that and restart, or delete restoring/ in the state folder",
    ),
    Advice(
        "store.control",
        "the state folder takes no socket, so commands on the board cannot reach the unit",
        "Check that the state folder can be written",
    ),
    Advice(
        "analysis.behind",
        "under 60% of the due frames are analysed, or the decoder cannot keep up",
        f"{_LOWER_THE_LOAD}, and stop other programs",
    ),
    Advice(
        "analysis.overload",
        "half the cameras or more fell behind, so all are analysed less often",
        f"{_LOWER_THE_LOAD}, or move some to another unit",
    ),
    Advice(
        "thermal.hot", "analysis has been [slowed to shed heat](operate.md#heat)", "Shade or cool the housing"
    ),
    Advice(
        "thermal.sensor",
        "a sensor that worked, or one named in the settings, gives nothing",
        "Name one that works in [thermal] sensor",
    ),
    Advice(
        "worker.NAME",
        "a thread crashed, and is being restarted, or has stalled for 20 s. If capture or analysis stays "
        "stalled for every camera, systemd restarts the unit",
        "Read the log: `journalctl -u flamewatch`",
    ),
    Advice(
        "clock",
        "there are [hours](configure.md#hours), and the clock cannot be trusted",
        "Give the board a time server, and run `timedatectl set-ntp true`",
    ),
    Advice(
        "config",
        "unit.toml has a mistake, at a reload or [a start](configure.md#reloading-and-mistakes)",
        "Mend it, and run `systemctl reload flamewatch`",
    ),
    Advice(
        "config.models",
        "`[detect] models` cannot be used, so the shipped ones are",
        "Mend or retrain them, and run `systemctl reload flamewatch`",
    ),
    Advice(
        "web.listen",
        "the port is taken, the certificate is unusable, or no [user](commission.md#users) has a password",
        "Check the [web] table, and that `flamewatch users add NAME` has made a user",
    ),
    Advice(
        "web.accounts",
        "`accounts.json` in the state folder cannot be read",
        "Restore the file, or delete it and add the users again",
    ),
    Advice(
        "room.broker",
        "the [room](operate.md#the-room) cannot reach its broker, so it hears no unit",
        "Check the broker, the way to it, and the room's address and login for it",
    ),
    Advice("room.full", "the room has too many units, or a name is too long", "Remove or rename a unit"),
    Advice("room.twin", "two units speak under one name", "Change [unit] name on one of them"),
    Advice("room.message", "the room failed on a message", "Restart the room, and report its log"),
    Advice("room.roster", "the room cannot save its list of units", _MEND_THE_DISK),
    Advice(
        "room.unreadable",
        "a unit sent what the room cannot read",
        "Upgrade the room, and check that nothing else publishes under this unit's name",
    ),
    Advice(
        "check.service",
        "the unit is not running, or does not answer",
        "Run `systemctl restart flamewatch`, and check again",
    ),
    Advice(
        "check.settings",
        "unit.toml is not what the running unit last read",
        "Run `systemctl reload flamewatch`, and check again",
    ),
    Advice(
        "check.source",
        "a camera's source is a file, or that of another camera",
        "Set source to the camera's own address",
    ),
    Advice(
        "check.size",
        "the stream has too few pixels [for its scene](site.md#how-far-a-camera-sees)",
        "Use the camera's main stream, or raise its picture size",
    ),
    Advice(
        "check.mount",
        "the camera's height is not given, or it sees no ground",
        "Set height, tilt and field_of_view in its mount table",
    ),
    Advice(
        "check.masks",
        "masks cover half the picture, counting those with hours. A fifth, or most of a zone, is a note",
        "Draw each mask only a little larger than the flame that it is for",
    ),
    Advice(
        "check.drill",
        "a camera's latest drill failed, or `drills.json` cannot be read",
        "Mend that, and run `flamewatch drill` again",
    ),
    Advice("check.pause", "a zone is paused", "End the pause before the handover"),
    Advice("check.zoom", "only one of `[zoom]` and `[ptz]` is set", "Add the other table"),
    Advice(
        "check.untried",
        "nothing but an event can show that the channel works",
        "Send a test alarm, as with `flamewatch check --test-alarm`",
    ),
    Advice("check.quota", "the disk has less room than evidence may take", "Lower [evidence] quota_mb"),
)

_ACTIONS = {key: row.action for row in TABLE for key in row.keys.split()}
_LONGEST_FACT = 800  # so that a message, which is cut at 1000, keeps its advice
_PLAIN_WORDS = {
    "Connection refused": "nothing is listening at that address and port",
    "Connection reset by peer": "the other end broke off the connection",
    "Broken pipe": "the other end broke off the connection",
    "No route to host": "no device answers at that address",
    "Network is unreachable": "the board has no network that leads there",
    "Name or service not known": "no host of that name is known",
    "Temporary failure in name resolution": "the name server does not answer",
    "401 Unauthorized": "401, the login or secret is refused",
}
_SYSTEM_WORDS = re.compile("|".join([r"\[Errno -?\d+\] ", r" \(_ssl\.c:\d+\)", *_PLAIN_WORDS]))


def action_for(key: str) -> str | None:
    return _ACTIONS.get(key.partition("@")[0]) or _ACTIONS.get(f"{key.partition('.')[0]}.NAME")


def in_plain_words(fact: str) -> str:
    """Without the system's error numbers, and with its commonest phrases explained."""
    return _SYSTEM_WORDS.sub(lambda match: _PLAIN_WORDS.get(match[0], ""), fact)[:_LONGEST_FACT]


def advised(key: str, fact: str) -> str:
    action = action_for(key)
    return f"{in_plain_words(fact)}. {action}" if action else fact


def without_advice(key: str, message: str) -> str:
    return message.removesuffix(f". {action_for(key)}")

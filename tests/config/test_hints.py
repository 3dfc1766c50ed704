"""What the error says of a key that does not exist."""

import re

import pytest

from edge.config import Config, load_config
from edge.errors import FlamewatchError
from edge.notify.settings import WebhookSettings

WIDE = '[wide]\nsource = "a.mp4"\n'
DC09 = WIDE + '[[notify]]\nkind = "dc09"\nurl = "tcp://centre.example:1"\naccount = "1234"\n'


@pytest.fixture
def hint(tmp_path):
    def hint(text):
        (tmp_path / "unit.toml").write_text(text)
        with pytest.raises(FlamewatchError, match="unknown key") as caught:
            load_config(tmp_path / "unit.toml")
        return str(caught.value).removeprefix(f"{tmp_path / 'unit.toml'}: ")

    return hint


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (WIDE + "[detect]\ndelay = 3", "[detect] delay: unknown key; known here: sensitivity, models"),
        (DC09 + "repeat_minutes = 3", "; it goes only with kind = 'apprise'; known here: name, events"),
        (DC09 + "password = 'a'", "; it goes only with kind = 'webhook' or 'mqtt'; known here:"),
        (DC09 + "event = []", "; did you mean events?"),
        (DC09 + "Key-Hex = 'a'", "; did you mean key_hex?"),
        (DC09 + "account2 = 'a'", "; known here:"),
        (WIDE + "events = []", "; there is one of that name under [[notify]]; known here: source"),
        (WIDE + "[thermal]\nhost = 'a'", "; there is one of that name under [[notify]] and [web];"),
        (WIDE + "[mount]\naltitude = 3", "; known here:"),
        (WIDE + "user = 'a'", "; did you mean username?"),
        (WIDE + "[wide.mount]\nheigth = 3", "[wide] mount heigth: unknown key; did you mean height?"),
        (
            f"[{WIDE.replace(']', ']]')}[wide.mount]\ntilts = 3",
            "[[wide]] 1 mount tilts: unknown key; did you mean tilt?",
        ),
    ],
)
def test_a_hint_says_only_what_is_so(hint, text, expected):
    assert expected in hint(text)


def test_a_doubled_letter_in_any_key_is_traced_to_that_key(hint):
    for key in Config.model_fields.keys() - {"wide"}:
        assert re.search(rf"did you mean {key}\?$", hint(f"{WIDE}[{key}{key[-1]}]"))
    for key in WebhookSettings.model_fields.keys() - {"kind"}:
        assert hint(f"{WIDE}[[notify]]\nkind = 'webhook'\n{key[0]}{key} = 1").endswith(f"did you mean {key}?")

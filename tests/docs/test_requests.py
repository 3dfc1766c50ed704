"""The manual's requests, sent as it shows them to a running unit."""

import argparse
import shlex

from tests.docs.manual import blocks
from tests.web.rig import scripted_unit

CURL = argparse.ArgumentParser()
for option in ("-H", "-X", "--json", "url"):
    CURL.add_argument(option)


def test_every_request_succeeds(tmp_path):
    lines = [line for block in blocks("") for line in block.splitlines() if line.startswith("curl ")]
    statuses = []
    with scripted_unit(tmp_path, zone=[{"name": "Bay", "box": [0.0, 0.5, 0.5, 1.0]}]) as unit:
        for line in lines:
            asked = CURL.parse_args(shlex.split(line.replace("$TOKEN", unit.tokens["operator"]))[1:])
            headers = dict([asked.H.split(": ")]) | (
                {"content-type": "application/json"} if asked.json else {}
            )
            method = asked.X or ("POST" if asked.json else "GET")
            url = unit.url + asked.url.split(":8750", 1)[1]
            statuses.append(
                unit.client().request(method, url, headers=headers, content=asked.json).status_code
            )
        assert [pause["zone"] for pause in unit.units()["north"]["paused"]] == ["Bay"]
    assert statuses == [200, 204, 204, 204]

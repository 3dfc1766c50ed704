"""The checklist of a running unit, from the command line."""

import re

from typer.testing import CliRunner

from edge.cli import build_app
from edge.incident.settings import AreaSettings
from edge.unit.areas import AreaKind
from edge.unit.checklist import run as checklist


def check(site, *arguments):
    result = CliRunner().invoke(build_app(), ["check", "--config", str(site.config), *map(str, arguments)])
    return result, {
        name.strip(): grade for grade, name in re.findall(r"(?m)^(ok|note|FAIL) +(.{16})", result.stdout)
    }


def test_several_faults_at_once_and_a_trouble_that_only_the_unit_knows_of(site, run, monkeypatch):
    monkeypatch.setattr(checklist, "SETTLE_S", 0)
    site.write_config(mask=[{"name": "West", "box": [0.0, 0.0, 0.45, 1.0]}])
    service = run()
    service.api.add_area(AreaKind.MASK, AreaSettings(name="East", box=(0.55, 0.0, 1.0, 1.0)), "Ada")
    service.dispatcher.report("store.clip", "The last alarm's clip could not be made")
    site.zoom.fault, site.room.fault = "covered", 401
    connections = site.wide.requests
    result, grades = check(site, "--report", site.folder / "record.html")
    assert result.exit_code == 1 and site.wide.requests == connections
    assert {grades[name] for name in ("masks", "zoom picture", "channel webhook", "disk")} == {"FAIL"}
    assert grades["settings"] == grades["wide picture"] == "ok"
    record = (site.folder / "record.html").read_text("utf-8")
    assert "NOT READY" in record and "drawn by Ada" in record and "90% of the picture" in record

    site.write_config(ptz=None, zoom=None)  # and it is not reloaded
    result, grades = check(site)
    assert grades["settings"] == grades["disk"] == grades["channel webhook"] == "note"

"""The examples of docs/detector.md, on a clip that burns."""

import json

from tests.docs.manual import blocks


def fields_by_type(json_lines):
    return {line["type"]: set(line) for line in map(json.loads, json_lines.splitlines())}


def test_the_python_example_finds_the_fire(clips, capsys):
    [example] = blocks("python")
    exec(example.replace('"yard.mp4"', repr(str(clips / "fire/one.mp4"))), {})
    assert "fire" in {line.split()[2] for line in capsys.readouterr().out.splitlines()}


def test_json_lines_have_the_fields_that_are_shown(flamewatch):
    [shown] = (fields_by_type(block) for block in blocks("json") if '"type":"summary"' in block)
    printed = fields_by_type(flamewatch("detect", "--json", "--frames", "fire/one.mp4").stdout)
    assert {type: printed[type] for type in shown} == shown

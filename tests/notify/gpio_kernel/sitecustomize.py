"""Stands in for a Raspberry Pi's kernel in child processes: a released output stays as it was."""

from pathlib import Path
from types import SimpleNamespace

import gpiod


def request_lines(path, config, consumer, output_values):
    def set_values(values):
        last = ["000", *Path(path).read_text().split()][-1]
        levels = dict(zip((17, 27, 22), last, strict=True)) | {
            pin: value.value for pin, value in values.items()
        }
        with Path(path).open("a") as chip:
            chip.write(f"{levels[17]}{levels[27]}{levels[22]}\n")

    assert config[tuple(output_values)].direction is gpiod.line.Direction.OUTPUT
    set_values(output_values)
    return SimpleNamespace(set_values=set_values, release=lambda: None)


gpiod.request_lines = request_lines

"""`flamewatch ptz`: move and query the head, and see the bytes."""

import base64
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from edge.cli.options import DEFAULT_CONFIG, CameraOption, ConfigOption
from edge.errors import FlamewatchError

Trace = Annotated[bool, typer.Option("--trace", help="Show what is sent to the head, and its answers.")]
Speed = Annotated[float, typer.Option(min=-1, max=1, help="A share of full speed.")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(
        rich_markup_mode=None,
        no_args_is_help=True,
        help="Move and query the zoom camera's head. A running unit lends it, and goes on watching.",
    )
    for command in (position, move, drive, stop, aim, preset, discover, streams):
        group.command()(command)
    app.add_typer(group, name="ptz")


def ask_head(config: Path, trace: bool, request: str, camera: str | None = None, **arguments: Any) -> Any:
    from edge.config import load_config
    from edge.unit import head_access

    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwinds, and so stops the head
    signal.signal(signal.SIGHUP, signal.getsignal(signal.SIGTERM))
    return head_access.request(load_config(config), request, arguments, typer.echo, trace, camera)


def write_output(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise FlamewatchError(f"{path}: {error.strerror}") from None


def position(config: ConfigOption = DEFAULT_CONFIG, trace: Trace = False) -> None:
    """Ask the head where it is."""
    typer.echo(ask_head(config, trace, "position"))


def move(
    pan: Annotated[float | None, typer.Option(min=-360, max=360, help="Degrees to the right.")] = None,
    tilt: Annotated[float | None, typer.Option(min=-180, max=180, help="Degrees up.")] = None,
    zoom: Annotated[float | None, typer.Option(min=1, max=100, help="Magnification.")] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    trace: Trace = False,
) -> None:
    """Go to a position, and check the arrival. An axis left out stays where it is."""
    if pan is None and tilt is None and zoom is None:
        raise FlamewatchError("give --pan, --tilt or --zoom")
    typer.echo(ask_head(config, trace, "move", pan=pan, tilt=tilt, zoom=zoom))


def drive(
    pan: Speed = 0,
    tilt: Speed = 0,
    zoom: Speed = 0,
    seconds: Annotated[float, typer.Option(min=0, max=10)] = 1,
    config: ConfigOption = DEFAULT_CONFIG,
    trace: Trace = False,
) -> None:
    """Turn for a time, then stop. Positive is right, up and in."""
    typer.echo(ask_head(config, trace, "drive", pan=pan, tilt=tilt, zoom=zoom, seconds=seconds))


def stop(config: ConfigOption = DEFAULT_CONFIG, trace: Trace = False) -> None:
    """Stop the head."""
    typer.echo(ask_head(config, trace, "stop"))


def aim(
    place: Annotated[
        list[float], typer.Argument(metavar="X Y [X1 Y1]", help="Fractions of the wide picture.")
    ],
    picture: Annotated[Path | None, typer.Option(help="Save the zoom picture as this JPEG.")] = None,
    camera: CameraOption = None,
    config: ConfigOption = DEFAULT_CONFIG,
    trace: Trace = False,
) -> None:
    """Aim at a point or box of the wide picture, as for a fire."""
    box = place * 2 if len(place) == 2 else place
    if len(box) != 4 or not (0 <= box[0] <= box[2] <= 1 and 0 <= box[1] <= box[3] <= 1):
        raise FlamewatchError(
            "give a point X Y, or a box's top left and bottom right, as fractions from 0 to 1"
        )
    aimed = ask_head(config, trace, "aim", camera, box=box)
    typer.echo(f"{aimed['pose']}; the pictures {'match' if aimed['matched'] else 'could not be matched'}")
    if picture and not aimed["picture"]:
        raise FlamewatchError("the zoom camera gave no picture to save")
    if picture:
        write_output(picture, base64.b64decode(aimed["picture"]))


def preset(
    number: Annotated[int, typer.Argument(min=1, max=255)],
    store: Annotated[bool, typer.Option("--store", help="Store the present position instead.")] = False,
    config: ConfigOption = DEFAULT_CONFIG,
    trace: Trace = False,
) -> None:
    """Go to one of the head's own presets."""
    typer.echo(ask_head(config, trace, "preset", number=number, store=store))


def discover(
    host: Annotated[
        str, typer.Option(help="Ask one address instead of the whole network.")
    ] = "239.255.255.250",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 3702,
    seconds: Annotated[float, typer.Option(min=0.1, max=60, help="How long to listen.")] = 3,
) -> None:
    """List the ONVIF cameras on the local network."""
    from edge.ptz.heads import discovery

    cameras = discovery.discover(host, port, seconds)
    if not cameras:
        raise FlamewatchError(
            "no ONVIF camera answered; discovery does not cross routers, and may be switched off"
        )
    for address, name in sorted(cameras.items()):
        typer.echo(f"{address}  {name}".rstrip())


def streams(
    rtsp_port: Annotated[int | None, typer.Option(min=1, max=65535, help="If a router maps it.")] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    trace: Trace = False,
) -> None:
    """List an ONVIF camera's streams, for [zoom] source."""
    for name, address in ask_head(config, trace, "streams", rtsp_port=rtsp_port).items():
        typer.echo(f"{address}  {name}")

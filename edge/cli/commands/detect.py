"""`flamewatch detect`: look for flame in files, streams and stills."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from edge.choices import Method, Sensitivity
from edge.cli.options import CameraOption
from edge.errors import FlamewatchError

INTERRUPTED = 130


def register(app: typer.Typer) -> None:
    app.command()(detect)


def detect(
    sources: Annotated[
        list[str], typer.Argument(metavar="FILE|FOLDER|URL", help="Videos, streams or pictures.")
    ],
    method: Annotated[
        Method, typer.Option(help="The default fuses several kinds of evidence.")
    ] = Method.FUSED,
    sensitivity: Annotated[
        Sensitivity | None, typer.Option(help="Higher alarms sooner and on less.  [default: normal]")
    ] = None,
    models: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Models from `flamewatch train`.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
    frames: Annotated[bool, typer.Option("--frames", help="Also print each frame's verdict.")] = False,
    annotate: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="Write a copy with boxes: a file, or a folder for several."),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Files read at once.  [default: one a core]")
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option("--config", "-c", metavar="FILE", help="Replay with this unit's areas and site memory."),
    ] = None,
    camera: CameraOption = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="The replay's report.  [default: replay.html]")
    ] = None,
) -> None:
    """Look for flame in videos, streams or pictures.

    Exits 0 whether or not there is fire, and 1 if a source could not be read.
    """
    from edge.cores import cores
    from edge.detect.detector import Detector
    from edge.scan.annotate import annotation_paths
    from edge.scan.output import as_json, as_sentence, names_of
    from edge.scan.recordings import without_folders
    from edge.scan.reports import Failure, Progress, Replayed, Summary
    from edge.scan.scanner import Job, Scanner
    from edge.scan.terminal import Terminal
    from edge.scan.workers import is_live, scan_all

    sources, jobs = without_folders(sources), jobs or cores()
    names, replay = names_of(sources), None
    if config:
        from edge.scan.replay_report import ReplayReport

        if models or sensitivity or method is not Method.FUSED:
            raise FlamewatchError("with --config, the models and the sensitivity are the unit's own")
        replay = ReplayReport(config, camera, names, report or Path("replay.html"))
    elif camera or report:
        raise FlamewatchError("--camera and --report go with --config")
    copies = annotation_paths(sources, annotate) if annotate else [None] * len(sources)
    spare = jobs > len(sources)
    work = [Job(each, copy, spare and not is_live(each)) for each, copy in zip(sources, copies, strict=True)]
    detector = replay.detector() if replay else Detector(method, sensitivity or Sensitivity.NORMAL, models)
    detector.warm_up()
    scanner = Scanner(detector, every_frame=frames, replay=replay.replay if replay else None)
    signal.signal(signal.SIGINT, scanner.stop)
    signal.signal(signal.SIGTERM, scanner.stop)
    write, failures = as_json if json else as_sentence, []
    with Terminal(len(sources)) as terminal:
        for index, told in scan_all(scanner, work, jobs):
            if isinstance(told, Progress):
                terminal.advance(index, names[index], *told)
            elif isinstance(told, Failure):
                failures.append(told.message)
                terminal.say(f"flamewatch: {told.message}", error=True)
            elif isinstance(told, Replayed):
                assert replay
                replay.add(index, told)
            elif line := write(names[index], told):
                terminal.say(line)
            if isinstance(told, Summary | Failure):
                terminal.finish(index)
    if replay:
        replay.write(failures, scanner.stopping)
        typer.echo(f"The report is in {replay.path}", err=True)
    raise typer.Exit(INTERRUPTED if scanner.stopping else int(bool(failures)))

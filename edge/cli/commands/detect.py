"""`flamewatch detect`: look for flame in files, streams and stills."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from edge.choices import Method, Sensitivity

INTERRUPTED = 130


def register(app: typer.Typer) -> None:
    app.command()(detect)


def detect(
    sources: Annotated[list[str], typer.Argument(metavar="FILE|URL", help="Videos, streams or pictures.")],
    method: Annotated[
        Method, typer.Option(help="The default fuses several kinds of evidence.")
    ] = Method.FUSED,
    sensitivity: Annotated[
        Sensitivity, typer.Option(help="Higher alarms sooner and on less.")
    ] = Sensitivity.NORMAL,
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
) -> None:
    """Look for flame in videos, streams or pictures.

    Exits 0 whether or not there is fire, and 1 if a source could not be read.
    """
    from edge.capture.source import redact
    from edge.cores import cores
    from edge.detect.detector import Detector
    from edge.scan.annotate import annotation_paths
    from edge.scan.output import as_json, as_sentence
    from edge.scan.reports import Failure, Progress, Summary
    from edge.scan.scanner import Job, Scanner
    from edge.scan.terminal import Terminal
    from edge.scan.workers import scan_all

    copies = annotation_paths(sources, annotate) if annotate else [None] * len(sources)
    work = [Job(source, copy) for source, copy in zip(sources, copies, strict=True)]
    detector = Detector(method, sensitivity, models)
    detector.warm_up()
    scanner = Scanner(detector, every_frame=frames)
    signal.signal(signal.SIGINT, scanner.stop)
    signal.signal(signal.SIGTERM, scanner.stop)
    names = [redact(source) for source in sources]
    if len(set(names)) < len(set(sources)):  # streams of one host
        names = [
            name if name == source else f"{name} #{number}"
            for number, (name, source) in enumerate(zip(names, sources, strict=True), 1)
        ]
    write, failed = as_json if json else as_sentence, False
    with Terminal(len(sources)) as terminal:
        for index, report in scan_all(scanner, work, jobs or cores()):
            name = names[index]
            if isinstance(report, Progress):
                terminal.advance(index, name, *report)
            elif isinstance(report, Failure):
                failed = True
                terminal.say(f"flamewatch: {report.message}", error=True)
            elif line := write(name, report):
                terminal.say(line)
            if isinstance(report, Summary | Failure):
                terminal.finish(index)
    raise typer.Exit(INTERRUPTED if scanner.stopping else int(failed))

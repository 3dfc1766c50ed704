"""`flamewatch evaluate`: measure the detector on labelled footage."""

import json
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from edge.choices import Method, Sensitivity
from edge.cli.extras import require_learn_extra
from edge.cores import cores
from edge.errors import FlamewatchError
from edge.learn.evaluation.stress import Stress

Folders = list[Path] | None


def register(app: typer.Typer) -> None:
    app.command()(evaluate)


def evaluate(
    corpus: Annotated[Path | None, typer.Argument(help="A folder that holds clips.jsonl.")] = None,
    fire: Annotated[Folders, typer.Option(metavar="DIR", help="Your own clips that burn throughout.")] = None,
    quiet: Annotated[Folders, typer.Option(metavar="DIR", help="Your own clips without flame.")] = None,
    models: Annotated[Path | None, typer.Option(metavar="DIR", help="[default: the shipped models]")] = None,
    cross_fit: Annotated[
        bool,
        typer.Option(
            "--cross-fit", help="Score each fold by the models that `train --cross-fit` kept it from."
        ),
    ] = False,
    fold: Annotated[
        list[int] | None,
        typer.Option(min=0, max=3, help="Only these.  [default: all, or 0 to 2 with --cross-fit]"),
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Only clips with these names.")
    ] = None,
    moving: Annotated[bool, typer.Option(help="Include clips from moving cameras.")] = True,
    method: Annotated[list[Method] | None, typer.Option(help="[default: fused and forest]")] = None,
    sensitivity: Sensitivity = Sensitivity.NORMAL,
    ablate: Annotated[bool, typer.Option(help="Also run forest without its chain, and loose.")] = True,
    stress: Annotated[list[Stress] | None, typer.Option(help="Add these trials.")] = None,
    tries: Annotated[int, typer.Option(min=1, max=1000, help="Of each trial that pastes something in.")] = 10,
    stills: Annotated[bool, typer.Option("--stills", help="Also score the corpus's still pictures.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
    report: Annotated[Path, typer.Option(metavar="FILE", help="The HTML report.")] = Path("evaluation.html"),
    keep: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the night renditions here, for the next run.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Clips played at once.  [default: one a core]")
    ] = None,
) -> None:
    """Measure fires found, delay, false alarms and cost on labelled clips.

    Options that name a folder, fold, clip, method or trial may be repeated.
    """
    require_learn_extra()
    from edge.detect.folder import FOREST_FILE
    from edge.detect.forest import Forest
    from edge.detect.store import SHIPPED
    from edge.learn.corpus import FOLDS, TEST_FOLD, read_clips, read_overlays, read_stills
    from edge.learn.evaluation.findings import gather
    from edge.learn.evaluation.runner import Runner
    from edge.learn.evaluation.tables import as_text
    from edge.learn.evaluation.trials import plan
    from edge.learn.folders import read_folders

    if not (corpus or fire or quiet):
        raise FlamewatchError("name a corpus folder, or your own clips with --fire and --quiet")
    if stills and not corpus:
        raise FlamewatchError("--stills needs a corpus folder that holds stills.jsonl")
    if cross_fit and not models:
        raise FlamewatchError("--cross-fit needs --models, the folder that `train --cross-fit` wrote")
    if report.is_dir() or not report.parent.is_dir():
        raise FlamewatchError(f"--report {report}: name a file in a folder that exists")
    folds = set(fold) if fold else set(FOLDS) - {TEST_FOLD} if cross_fit else set(FOLDS)
    clips = [
        clip
        for clip in (read_clips(corpus) if corpus else []) + read_folders(fire or [], quiet or [])
        if clip.fold in folds
        and (moving or clip.fixed)
        and any(fnmatch(clip.name, glob) for glob in only or ["*"])
    ]
    pictures = (
        [still for still in read_stills(corpus) if still.source_fold in folds] if corpus and stills else []
    )
    if not clips and not pictures:
        raise FlamewatchError("no clip is left to score; check --only and --fold")

    methods = list(dict.fromkeys(method or (Method.FUSED, Method.FOREST)))
    runner = Runner(methods, sensitivity, models or SHIPPED, cross_fit, ablate, jobs or cores())
    overlays = [overlay for overlay in read_overlays(corpus) if overlay.fold in folds] if corpus else []
    with TemporaryDirectory() as scratch:
        trials = plan(clips, overlays, dict.fromkeys(stress or ()), tries, keep or Path(scratch))
        results, failures = runner.run(trials)
    findings = gather(results, runner.run_stills(pictures), cross_fit) | {"unreadable": failures}
    print(json.dumps(findings) if as_json else as_text(findings), flush=True)

    from edge.learn.evaluation.report import as_html

    importances = Forest.load(runner.folder(min(folds)) / FOREST_FILE).importances
    try:
        report.write_text(as_html(findings, importances), encoding="utf-8", errors="replace")
    except OSError as error:
        raise FlamewatchError(f"{report}: {error.strerror}") from error
    typer.echo(f"The report is in {report}", err=True)
    for failure in failures:
        typer.echo(f"flamewatch: not scored: {failure}", err=True)
    raise typer.Exit(bool(failures))

"""`flamewatch train`: rebuild every model from labelled footage."""

from pathlib import Path
from typing import Annotated

import typer

from edge.cli.extras import require_learn_extra
from edge.errors import FlamewatchError

Folders = list[Path] | None


def register(app: typer.Typer) -> None:
    app.command()(train)


def train(
    corpus: Annotated[
        Path | None, typer.Argument(help="A folder that holds clips.jsonl and stills.jsonl.")
    ] = None,
    fire: Annotated[Folders, typer.Option(metavar="DIR", help="Your own clips that burn throughout.")] = None,
    quiet: Annotated[Folders, typer.Option(metavar="DIR", help="Your own clips without flame.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the models.")] = Path("models"),
    networks: Annotated[
        bool | None,
        typer.Option(
            "--networks/--keep-networks",
            help="Train the verifier (needs torch) or keep the shipped one.  [default: train with a corpus]",
        ),
    ] = None,
    effort: Annotated[
        float, typer.Option(min=0.001, max=100, help="Scales the verifier's training steps.")
    ] = 1.0,
    cross_fit: Annotated[
        bool, typer.Option("--cross-fit", help="Also keep each fold's held-out models, for `evaluate`.")
    ] = False,
) -> None:
    """Rebuild the models from a corpus, your own clips, or both.

    If it is stopped, the same command goes on from where it was.
    """
    require_learn_extra()
    from edge.learn.corpus import read_clips, read_overlays, read_stills
    from edge.learn.folders import read_folders
    from edge.learn.rebuild import Recipe, rebuild

    if not (corpus or fire or quiet):
        raise FlamewatchError("name a corpus folder, or your own clips with --fire and --quiet")
    clips = (read_clips(corpus) if corpus else []) + read_folders(fire or [], quiet or [])
    recipe = Recipe(bool(corpus) if networks is None else networks, effort)
    stills, overlays = (read_stills(corpus), read_overlays(corpus)) if corpus else ([], [])
    rebuild(clips, stills, overlays, recipe, out, keep_held_out=cross_fit)
    typer.echo(
        f"The models are in {out}. Compare them with the shipped ones before use: see `flamewatch evaluate`."
    )

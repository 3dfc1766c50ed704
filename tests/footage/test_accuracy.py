"""A few real clips through each rendition. They were trained on: this guards accuracy and measures none."""

import numpy as np
import pytest

from edge.choices import Method
from edge.learn.corpus import read_clips, read_overlays
from edge.learn.evaluation.renditions import RENDITIONS
from edge.learn.evaluation.runner import Runner
from edge.learn.evaluation.stress import Stress
from edge.learn.evaluation.trials import PLAIN, plan

FIRES = ("barn-engine", "house-dusk-wall", "toy-car")
QUIET = ("green-car-park-night", "night-headlights-1", "tunnel-crash-1")
WHITE_FLAMES = ("car-park-night-cctv", "garage-arson-cctv", "ir-street-blast-lawn")
HARD = ("ankara-night-verge", "mono-club-room", "pipe-flange-welding")
STEAM = ("smoke-scalarflow-1", "smoke-low-mound")


@pytest.fixture(scope="module")
def play(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("renditions")

    def scores(names, group):
        clips = [clip for clip in read_clips(corpus) if clip.name in names]
        overlays = [
            each for each in read_overlays(corpus) if group != Stress.STEAM or each.path.stem in names
        ]
        trials = plan(clips, overlays, [] if group == PLAIN else [group], 1, folder)
        results, failures = Runner([Method.FUSED]).run([trial for trial in trials if trial.group == group])
        assert not failures and {result.name for result in results} == set(names)
        return [result.score for result in results]

    return scores


@pytest.mark.parametrize("group", [PLAIN, Stress.MONOCHROME, *RENDITIONS])
def test_fires_are_found_soon_and_nothing_else_is(play, group):
    scores = play(FIRES + QUIET, group)
    assert [score.clip.name for score in scores if not score.right] == []
    assert np.median([score.delay for score in scores if score.found]) <= (2 if group == PLAIN else 4)


@pytest.mark.parametrize(("names", "group"), [(WHITE_FLAMES + HARD, PLAIN), (STEAM, Stress.STEAM)])
def test_white_flame_is_fire_and_dust_welding_and_steam_are_not(play, names, group):
    assert [score.clip.name for score in play(names, group) if not score.right] == []

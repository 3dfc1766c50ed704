import json
import math
from collections import defaultdict

import pytest

from edge import FlamewatchError
from edge.learn.corpus import FOLDS, TEST_FOLD, read_clips, read_stills, training_folds

ROW = {
    "file": "a.mp4",
    "scene": "a",
    "fold": 1,
    "label": "fire",
    "camera": "fixed",
    "fire_intervals_s": [[1, 2]],
}


def test_no_model_that_is_scored_learns_from_its_fold_or_the_test_fold():
    assert all(not training_folds(fold) & {fold, TEST_FOLD} for fold in FOLDS)
    assert training_folds(None) == set(FOLDS)


def test_an_index_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "clips.jsonl").write_text(f"{json.dumps(ROW)}\n\n", "utf-8-sig", newline="\r\n")
    (clip,) = read_clips(tmp_path)
    assert clip.burning(1.5) and not clip.burning(2.5)


def test_an_optional_key_that_says_no_means_no(tmp_path):
    (tmp_path / "clips.jsonl").write_text(json.dumps(ROW | {"playback": None, "cuts": "false", "note": "x"}))
    (clip,) = read_clips(tmp_path)
    assert clip.real_time and not clip.cuts


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"label": "Fire"}, "label: .*'fire' or 'none'"),
        ({"camera": "ptz"}, "camera: .*'fixed' or 'moving'"),
        *(({"fold": fold}, "fold") for fold in (4, -1, True)),
        *(({"fire_box": box}, "fire_box") for box in ([1], [0, 0, 64, 48], [0.6, 0, 0.4, 1])),
        *(({"fire_intervals_s": times}, "fire_intervals_s") for times in ([], [[2, 1]], [[0, math.nan]])),
        ({"label": "none"}, "fire_intervals_s"),
        ({"unsure_intervals": [[0, 1]]}, "did you mean 'unsure_intervals_s'"),
    ],
)
def test_a_wrong_row_is_named(tmp_path, change, cause):
    (tmp_path / "clips.jsonl").write_text(f"{json.dumps(ROW)}\n{json.dumps(ROW | change)}")
    with pytest.raises(FlamewatchError, match=f"line 2: .*{cause}"):
        read_clips(tmp_path)


def test_stills_are_scored_with_whole_sources_held_out(corpus):
    folds, labels = defaultdict(set), set()
    for still in read_stills(corpus):
        folds[still.source].add(still.source_fold)
        labels.add((still.source_fold, still.fire))
    assert all(len(used) == 1 for used in folds.values())
    assert len(labels) == 2 * len(FOLDS)

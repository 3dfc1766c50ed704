import json
import shutil

import cv2
import pytest

from edge.capture.video import read_video
from edge.detect.store import SHIPPED
from edge.learn.corpus import model_folder
from tests.footage.media import FLAME_BOX

HOSTILE = "<b>$x^$ & co"


@pytest.fixture
def small_corpus(clips, tmp_path):
    """Two labels are wrong on purpose, so that there are failures to name."""
    burning = {"label": "fire", "fire_intervals_s": [[0, 6]], "fire_box": FLAME_BOX}
    rows = [
        ("burns", "fire/one", {"fold": 0, **burning}),
        ("unlit", "quiet/yard", {"fold": 1, **burning}),
        ("calm", "quiet/yard", {"fold": 1}),
        (HOSTILE, "fire/one", {"fold": 2}),
        ("windy", "quiet/yard", {"fold": 2, "camera": "moving"}),
        ("hurried", "quiet/yard", {"fold": 2, "playback": "fast"}),
        ("kept", "quiet/yard", {"fold": 3}),
    ]
    with (tmp_path / "clips.jsonl").open("w") as index:
        for name, source, labels in rows:
            shutil.copy(clips / f"{source}.mp4", tmp_path / f"{name}.mp4")
            print(
                json.dumps(
                    {"file": f"{name}.mp4", "scene": name, "camera": "fixed", "label": "none", **labels}
                ),
                file=index,
            )
    cv2.imwrite(tmp_path / "calm.jpg", next(read_video(tmp_path / "calm.mp4")).bgr())
    still = {"file": "calm.jpg", "source": "yard", "group": "yard", "fold": 0, "label": "none"}
    (tmp_path / "stills.jsonl").write_text(json.dumps(still))
    return tmp_path


def test_cross_fit_uses_each_folds_models_and_names_the_failures(flamewatch, small_corpus):
    models, report = small_corpus / "models", small_corpus / "report.html"
    for fold in range(3):
        shutil.copytree(SHIPPED, model_folder(models, fold))
    command = ("evaluate", small_corpus, "--models", models, "--cross-fit", "--report", report)
    done = flamewatch(*command, "--json", "--stress", "half-size")
    assert done.returncode == 0, done.stderr
    rows = {(row["cameras"], row["trial"], row["detector"]): row for row in json.loads(done.stdout)["rows"]}
    assert {key[0] for key in rows} == {"fixed", "moving", "sped up or slowed"}
    assert {"forest without chain", "forest loose"} < {key[2] for key in rows}
    fused = rows["fixed", "plain", "fused"]
    assert fused["found"] == fused["false_alarm_clips"] == {"hits": 1, "of": 2, "rate": 0.5}
    assert {clip["name"] for clip in fused["clips"]} == {"burns", "unlit", "calm", HOSTILE}
    assert rows["fixed", "half-size", "fused"]["same_verdict"]["of"] == 4

    page = report.read_text()
    assert "fused: missed: unlit" in page and "fused: false alarm: &lt;b&gt;$x^$ &amp; co" in page
    assert "<b>" not in page and page.count("data:image/png") == 5 and "Feature importances" in page

    refused = flamewatch(*command, "--fold", 3)
    assert refused.returncode == 1 and "held-out-3" in refused.stderr and refused.stderr.count("\n") == 1


def test_stills_are_scored(flamewatch, small_corpus):
    done = flamewatch(
        "evaluate", small_corpus, "--stills", "--only", "none", "--json", "--report", small_corpus / "r"
    )
    assert json.loads(done.stdout)["stills"][0]["right"] == {"hits": 1, "of": 1, "rate": 1.0}


def test_own_folders_with_an_unreadable_clip(flamewatch, tmp_path):
    (tmp_path / "broken.mp4").write_text("not a video")
    folders = ("--fire", "fire", "--quiet", "quiet", "--quiet", tmp_path)
    done = flamewatch(
        "evaluate", *folders, "--method", "fused", "--no-ablate", "--report", tmp_path / "r.html"
    )
    assert done.returncode == 1
    assert "2/2 100.0%" in done.stdout and "0/1 0.0%" in done.stdout
    assert f"not scored: {tmp_path / 'broken.mp4'}: not a video" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ((), "name a corpus"),
        (("quiet",), "clips.jsonl"),
        (("--fire", "fire", "--only", "nothing"), "no clip is left"),
        (("--fire", "fire", "--cross-fit"), "needs --models"),
        (("--fire", "fire", "--report", "no/where.html"), "--report"),
        (("--fire", "fire", "--stress", "steam"), "overlays.jsonl"),
        (("--fire", "fire", "--stress", "lamp"), "a quiet clip"),
    ],
)
def test_wrong_requests_get_one_line(flamewatch, arguments, reason):
    done = flamewatch("evaluate", *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and reason in done.stderr

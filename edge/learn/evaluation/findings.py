"""An evaluation's results gathered into rows: the JSON form, from which the tables are drawn."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from edge.learn.corpus import TEST_FOLD, Clip
from edge.learn.evaluation.measures import Share, measure
from edge.learn.evaluation.renditions import RENDITIONS
from edge.learn.evaluation.runner import Result, StillResult
from edge.learn.evaluation.stress import Stress
from edge.learn.evaluation.trials import DISTORTIONS, PLAIN

FORMAT = 1
Row = dict[str, Any]


def gather(results: Sequence[Result], stills: Sequence[StillResult], cross_fit: bool) -> Row:
    def part(fold: int) -> str:
        return "all" if not cross_fit else "test fold" if fold == TEST_FOLD else "development folds"

    groups: dict[tuple[str, str, str, str], list[Result]] = defaultdict(list)
    for result in results:
        clip = result.score.clip
        groups[part(clip.fold), _cameras(clip), result.group, result.variant].append(result)
    plain = {
        (result.variant, result.score.clip): result.score.right for result in results if result.group == PLAIN
    }
    rows = []
    for (folds, cameras, group, variant), members in sorted(groups.items(), key=lambda item: item[0][:2]):
        ignitions = groups.get((folds, cameras, Stress.IGNITION, variant), []) if group == PLAIN else []
        measures = measure([member.score for member in members], [member.score for member in ignitions])
        same = Share.among(
            member.score.right == plain.get((variant, member.score.clip))
            for member in members
            if group in DISTORTIONS or group in RENDITIONS
        )
        figures = {**measures._asdict(), "same_verdict": same}
        rows.append(
            {"folds": folds, "cameras": cameras, "trial": group, "detector": variant}
            | {name: _share(value) if isinstance(value, Share) else value for name, value in figures.items()}
            | {"clips": [_clip(member) for member in members]}
        )
    parts = sorted({part(result.still.source_fold) for result in stills})
    return {
        "format": FORMAT,
        "cross_fit": cross_fit,
        "rows": rows,
        "stills": [
            row
            for name in parts
            for row in _stills(name, [r for r in stills if part(r.still.source_fold) == name])
        ],
    }


def _cameras(clip: Clip) -> str:
    return "sped up or slowed" if not clip.real_time else "fixed" if clip.fixed else "moving"


def _share(share: Share) -> Row:
    return {**share._asdict(), "rate": share.rate}


def _clip(result: Result) -> Row:
    score = result.score
    false_t, false_box = score.first_false_alarm or (None, None)
    return {
        "name": result.name,
        "file": str(score.clip.path),
        "fold": score.clip.fold,
        "fire": score.clip.fire,
        "found": score.found,
        "noticed": score.noticed,
        "delay_s": score.delay,
        "false_alarms": score.false_alarms,
        "false_alarm_t": false_t,
        "false_alarm_box": false_box,
        "false_suspects": score.false_suspects,
        "peak": score.peak,
        "flame_peak": score.flame_peak,
        "light": score.clip.light,
        "missed_frames": score.verdicts[True, False],
        "false_frames": score.verdicts[False, True],
        "monochrome": score.monochrome,
    }


def _stills(folds: str, results: Sequence[StillResult]) -> list[Row]:
    sources = {"all": list(results)}
    for result in sorted(results, key=lambda result: result.still.source):
        sources.setdefault(result.still.source, []).append(result)
    return [
        {
            "folds": folds,
            "source": source,
            "right": _share(Share.among(said == still.fire for still, said in members)),
            "found": _share(Share.among(said for still, said in members if still.fire)),
            "false": _share(Share.among(said for still, said in members if not still.fire)),
            "wrong": [str(still.path) for still, said in members if said != still.fire and source != "all"],
        }
        for source, members in sources.items()
    ]

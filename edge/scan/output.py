"""Reports as JSON Lines, or as sentences."""

import json
from collections.abc import Sequence
from typing import Any

from edge.capture.source import redact
from edge.region import Box
from edge.scan.reports import Judged, Summary, Warned


def names_of(sources: Sequence[str]) -> list[str]:
    """Without their secrets, and numbered where that leaves streams of one host alike."""
    names = [redact(source) for source in sources]
    if len(set(names)) == len(set(sources)):
        return names
    numbered = enumerate(zip(names, sources, strict=True), 1)
    return [name if name == source else f"{name} #{number}" for number, (name, source) in numbered]


def as_json(source: str, report: Warned | Judged | Summary) -> str:
    fields: dict[str, Any]
    match report:
        case Warned():
            kind = "alarm" if report.alarm else "suspect"
            fields = {
                "t": round(report.t, 3),
                "incident": report.incident,
                "box": _corners(report.box),
                "confidence": round(float(report.confidence), 3),
                "reasons": report.reasons,
            }
        case Judged(t, fires):
            kind = "frame"
            fields = {"t": round(t, 3), "fire": bool(fires), "boxes": [_corners(fire.box) for fire in fires]}
        case Summary():
            kind = "summary"
            fields = {
                name: round(n, 3) if isinstance(n, float) else n for name, n in report._asdict().items()
            }
    return json.dumps({"type": kind, "source": source, **fields}, separators=(",", ":"))


def as_sentence(source: str, report: Warned | Judged | Summary) -> str | None:
    match report:
        case Warned():
            what = f"FIRE, incident {report.incident}" if report.alarm else "suspect"
            found = _finding(report.box, report.confidence, report.reasons)
            return f"{source}  {_clock(report.t)}  {what}, {found}"
        case Judged(t, fires, still):
            found = " | ".join(_finding(fire.box, fire.confidence, fire.reasons) for fire in fires)
            verdict = f"FIRE, {found}" if fires else "no fire"
            return f"{source}: {verdict}" if still else f"{source}  {_clock(t)}  {verdict}"
        case Summary() if report.frames > 1:
            verdict = _count(report.alarms, "alarm") if report.alarms else "no fire"
            if report.suspects and not report.alarms:
                verdict = f"no alarm, {_count(report.suspects, 'suspect')}"
            return (
                f"{source}: {verdict} in {'' if report.complete else 'the first '}{report.seconds:.1f} s "
                f"({report.frames} frames; CPU a frame: {report.decode_ms:.2f} ms decoding, "
                f"{report.analysis_ms:.2f} ms analysis)"
            )
    return None


def _corners(box: Box) -> list[float]:
    return [round(min(max(float(edge), 0.0), 1.0), 4) for edge in box]


def _finding(box: Box, confidence: float, reasons: tuple[str, ...]) -> str:
    x, y = box.centre
    text = f"{x:.0%} from the left and {y:.0%} from the top, confidence {confidence:.2f}"
    return f"{text}: {'; '.join(reasons)}" if reasons else text


def _clock(t: float) -> str:
    minutes, hundredths = divmod(round(t * 100), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"

"""Frames recorded from the real runtime by `make frames`."""

import json
from functools import cache
from pathlib import Path

from dsh_tui.projection.fold import replay

FOLDER = Path(__file__).parent.parent / "frames"
SCENES = sorted(path.stem for path in FOLDER.glob("*.jsonl"))


@cache
def frames(scene):
    return [json.loads(line) for line in (FOLDER / f"{scene}.jsonl").read_text().splitlines()]


def log(scene):
    """Only what DSH stores: the events, those inside the snapshot included."""
    flat = [record for frame in frames(scene) for record in frame.get("records", [frame])]
    return [frame for frame in flat if frame["type"] == "event"]


def through(scene, needle, nth=1):
    """The frames up to and including the nth that contains the text."""
    hits = [index for index, frame in enumerate(frames(scene)) if needle in json.dumps(frame)]
    return frames(scene)[: hits[nth - 1] + 1]


def document(scene, needle=None, nth=1):
    return replay(through(scene, needle, nth) if needle else frames(scene))


def entries(doc, kind):
    return [entry for entry in doc.entries if isinstance(entry, kind)]

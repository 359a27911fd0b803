"""Gives real frames the geometry that their labels lack.

A container stands still through its clip while the water and the stream move, so the median of what a reader sees
in a few frames is steadier than any one reading. Without it, training would let real containers' shapes drift.
"""

from __future__ import annotations

import dataclasses
import json
import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ullage.files import write_file
from ullage.learning.datasets.coqe import Example, clip_of, section_from
from ullage.learning.progress import progress
from ullage.seeing.photo import load_photo
from ullage.seeing.reader import Reader
from ullage.seeing.section import Section

_FRAMES_PER_CLIP = 3


def with_sections(reader: Reader, frames: Sequence[Example], path: Path) -> list[Example]:
    """Return `frames`, each with its clip's section. The file `path` keeps the sections for a run that resumes."""
    clips: dict[str, list[Example]] = defaultdict(list)
    for frame in frames:
        clips[f"{clip_of(frame.image)} {frame.box}"].append(frame)
    sections = json.loads(path.read_text()) if path.exists() else {}
    for name in progress([name for name in clips if name not in sections], "Outlining real containers"):
        stride = math.ceil(len(clips[name]) / _FRAMES_PER_CLIP)
        sections[name] = _median_section(reader, clips[name][::stride])
    write_file(path, json.dumps(sections))
    return [
        dataclasses.replace(
            frame, truth=dataclasses.replace(frame.truth, section=section_from(sections[name]))
        )
        for name, group in clips.items()
        for frame in group
        if frame.truth
    ]


def _median_section(reader: Reader, frames: Sequence[Example]) -> dict[str, object]:
    seen = [
        each.section
        for frame in frames
        for each in reader.read_crops(load_photo(frame.image), [frame.box], twice=True)
    ]
    return {
        field.name: np.median([getattr(section, field.name) for section in seen], axis=0).tolist()
        for field in dataclasses.fields(Section)
    }

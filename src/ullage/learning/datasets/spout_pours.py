"""Simulated pours from a robot's spout, which stand in for those that PouringNet's authors recorded.

No real pour from a spout with a measured level is public. As in that paper, three containers serve for fine-tuning,
and three more are unseen. The spout is slow and steady, and is heard from one place in a noisy room.
"""

from __future__ import annotations

import zlib
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.io import wavfile

from ullage.files import replacing
from ullage.geometry.container import Container
from ullage.learning.datasets.labelled_pours import Labelled
from ullage.learning.datasets.sound_of_water import Clip
from ullage.simulation.pour_sound import Setting, simulate_pour
from ullage.simulation.sound.splash import TICK_S

# Each one's height, and its diameters at the top and at the bottom, in mm.
SEEN = {"glass": (125, 68, 58), "thermos": (150, 62, 62), "mug": (98, 80, 76)}
UNSEEN = {"wide mug": (92, 86, 70), "tall mug": (112, 76, 76), "plastic cup": (118, 84, 56)}
_POURS_PER_CONTAINER = {"train": 30, "validation": 5, "test": 8}
_FLOW_ML_PER_S = (22, 34)
_LAST_AIR_COLUMN_MM = 8
_SETTING = Setting(distance_m=0.25, noise_db=-20, tap=True)


def spout_pours(folder: Path, split: Literal["train", "validation", "test"]) -> list[Labelled]:
    """Write a split's pours into `folder` as WAV files, and give their exact levels. Only "test" has `UNSEEN`."""
    folder.mkdir(parents=True, exist_ok=True)
    return [
        _pour(folder / f"{split} {container_id} {index}.wav", container_id)
        for container_id in (SEEN | UNSEEN if split == "test" else SEEN)
        for index in range(_POURS_PER_CONTAINER[split])
    ]


def _pour(path: Path, container_id: str) -> Labelled:
    height_mm, top_mm, bottom_mm = (SEEN | UNSEEN)[container_id]
    container = Container.frustum(height_mm=height_mm, top_diameter_mm=top_mm, bottom_diameter_mm=bottom_mm)
    seed = zlib.crc32(path.stem.encode())
    flow_ml_per_s = np.random.default_rng(seed).uniform(*_FLOW_ML_PER_S)
    ticks = round(container.liquid_ml(_LAST_AIR_COLUMN_MM) / flow_ml_per_s / TICK_S)
    pour = simulate_pour(container, np.full(ticks, flow_ml_per_s), setting=_SETTING, seed=seed)
    with replacing(path) as aside:
        wavfile.write(aside, pour.sample_rate, pour.samples)
    clip = Clip(
        name=path.stem,
        path=path,
        duration_s=ticks * TICK_S,
        container_id=container_id,
        container=container,
        split="train" if container_id in SEEN else "test",
        kind="cup",
        material="simulated",
        visibility="opaque",
        wall_mm=None,
        water="cold",
        box=None,
    )
    return Labelled(clip, pour.time_s, pour.air_column_mm)

"""Measures the errors by which `ullage.hearing.sizing` weighs sound, on cups that each listener never heard.

python benchmarks/heard_sizes.py data/sound-of-water runs/sound

The run directory has the cross-validation models of `ullage train`. Each error is the logarithm of what is heard over
the listed size, in a pour from empty. Each cup counts once.
"""

import argparse
import math
from collections import defaultdict
from pathlib import Path

import numpy as np

from ullage import listen
from ullage.learning.datasets.labelled_pours import MISSIZED, folds
from ullage.learning.datasets.sound_of_water import load_clips
from ullage.learning.evaluation.sampling import spread_over_containers

VIDEOS_A_CUP, LEAST_RISE_MM = 5, 20
NAMES = ("the air column at the start", "the mouth", "the width, from the millilitres in a millimetre")


def errors(clip, model):
    """The three errors in a clip's first pour, or None if it is not heard."""
    pours, cup = listen(clip.path, model=model).pours, clip.container
    if not pours or not pours[0].poured_ml:
        return None
    pour = pours[0]
    start_mm, end_mm = pour.start_air_column_mm, pour.air_column_mm
    if min(start_mm, cup.height_mm) - end_mm < LEAST_RISE_MM:
        return None
    true_ml_per_mm = cup.liquid_ml(end_mm) / (cup.height_mm - end_mm)
    return (
        math.log(start_mm / cup.height_mm),
        math.log(pour.mouth_mm / cup.top_diameter_mm),
        math.log(pour.poured_ml / (start_mm - end_mm) / true_ml_per_mm) / 2,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("run", type=Path)
    args = parser.parse_args()
    clips, by_cup = load_clips(args.data), defaultdict(list)
    for index, names in enumerate(folds(clips)):
        cups = [clip for clip in clips if clip.container_id in names - {MISSIZED} and clip.kind == "cup"]
        for clip in spread_over_containers(cups, VIDEOS_A_CUP):
            if found := errors(clip, args.run / f"fold-{index}.ullage"):
                by_cup[clip.container_id].append(found)
    medians = np.array([np.median(some, axis=0) for some in by_cup.values()])
    for name, column in zip(NAMES, medians.T, strict=True):
        print(f"{name}: bias {np.median(column):+.3f}, spread {column.std():.3f}, in {len(column)} cups")

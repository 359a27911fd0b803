"""Fits the weights with which watching turns a picture's changes into a level, on pours into the train containers.

python benchmarks/surface_motion.py data/sound-of-water

It prints `_WEIGHTS` of `ullage.seeing.surface_motion`. Every other pour is given a half-clear sleeve.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from ullage.learning.datasets.labelled_pours import measured
from ullage.learning.datasets.sound_of_water import load_clips
from ullage.learning.evaluation.sampling import spread_over_containers
from ullage.learning.labelling.frames import VALIDATION
from ullage.seeing.level_filter import HEIGHTS
from ullage.seeing.photo import load_photo
from ullage.seeing.reader import load_reader
from ullage.seeing.surface_motion import SurfaceMotion
from ullage.seeing.video import read_frames

VIDEOS_A_CUP, LONGEST_S = 4, 14
LABEL_SPREAD, WEIGHT_DECAY = 0.015, 1e-3


def sleeve(section, size_px, rng):
    """The (height, width, 1) opacity of a band around a container."""
    lower, upper = (section.ring_px(rng.uniform(*ends), 49)[24:] for ends in ((0.08, 0.25), (0.75, 0.92)))
    mask = Image.new("F", size_px)
    ImageDraw.Draw(mask).polygon(np.r_[lower, upper[::-1]].ravel().tolist(), fill=rng.uniform(0.7, 0.85))
    return np.asarray(mask)[..., None]


def examples(pour, sleeved, rng):
    """The (frame, feature, level) features of one pour, and its true heights."""
    frames = list(read_frames(pour.clip.path))
    photo = frames[1].photo()
    appearance = load_reader().glance(photo, pour.clip.box).appearance
    opacity, grey = sleeved * sleeve(appearance.section, photo.size_px, rng), rng.uniform(45, 95)
    motion, features = SurfaceMotion(appearance), []
    for frame in frames:
        pixels = frame.pixels() * (1 - opacity) + grey * opacity
        features.append(motion.features(load_photo(pixels.astype(np.uint8)), frame.time_s))
    heights = (
        1 - pour.air_column_mm(np.array([frame.time_s for frame in frames])) / pour.clip.container.height_mm
    )
    return np.reshape(features, (len(frames), -1, len(HEIGHTS)))[1:], heights[1:]


def fitted(features, heights):
    """Softmax regression over the levels. It gives the weights and their cross-entropy."""
    wanted = softmax(-0.5 * ((HEIGHTS - heights[:, None]) / LABEL_SPREAD) ** 2, axis=1)

    def loss(weights):
        logs = log_softmax(weights @ features, axis=1)
        slope = np.einsum("nl,nfl->f", np.exp(logs) - wanted, features) / len(logs)
        entropy = -(wanted * logs).sum(axis=1).mean()
        return entropy + WEIGHT_DECAY * weights @ weights, slope + 2 * WEIGHT_DECAY * weights

    result = minimize(loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B")
    return result.x, result.fun


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    clips = [
        pour.clip
        for pour in measured(load_clips(parser.parse_args().data))
        if pour.clip.split == "train" and pour.clip.container_id not in VALIDATION
    ]
    pours = measured(
        spread_over_containers(
            [clip for clip in clips if clip.box and clip.duration_s < LONGEST_S], VIDEOS_A_CUP
        )
    )
    rng = np.random.default_rng(0)
    features, heights = map(
        np.concatenate,
        zip(*(examples(pour, index % 2, rng) for index, pour in enumerate(pours)), strict=True),
    )
    known = np.isfinite(heights)
    weights, entropy = fitted(features[known], heights[known])
    print(weights.reshape(6, -1).round(1))
    print(
        f"{len(pours)} pours: a loss of {entropy:.2f}, where knowing nothing gives {np.log(len(HEIGHTS)):.2f}"
    )

"""Scores millilitres in unmeasured containers, by sight and sound together and by each alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from ullage.errors import PhotoError, SettingError
from ullage.fusion.target import container_in_video
from ullage.geometry.container import Container
from ullage.geometry.unmeasured import SeenShape
from ullage.hearing.decoding import read_sound
from ullage.hearing.listener import Listener
from ullage.hearing.model import Model
from ullage.hearing.recording import Recording, listen
from ullage.learning.datasets.labelled_pours import ROUNDED, measured
from ullage.learning.datasets.level_error import mean
from ullage.learning.datasets.sound_of_water import Clip
from ullage.learning.evaluation.sampling import spread_over_containers
from ullage.learning.evaluation.sound.control import Case
from ullage.learning.evaluation.tables import Cell, Table, percent
from ullage.learning.progress import progress
from ullage.reading import Range
from ullage.seeing.looking import look
from ullage.seeing.scene import Scene
from ullage.seeing.seen import SeenContainer
from ullage.seeing.video import video_frames
from ullage.simulation.sound.splash import SAMPLE_RATE

_ADDED_ML = 200.0
_TIMER_ML_PER_S = 30.0
# A simulated photo's errors, as standard deviations: of the logarithm of its proportions, and of its fill.
_PROPORTION_ERROR, _FILL_ERROR = 0.04, 0.04
_VIDEOS_A_CUP = 6
# A method that cannot tell what was poured guesses this share of the capacity, as most of these pours are.
_USUAL_FILL = 0.9
_CONSTANT, _SOUND_ALONE = "A constant", "Sound alone, told that the cup starts empty"
_SCALES = ("no scale", "the height measured", "the mouth measured", "both measured")
_NOT_TOLD = "Sight and sound, no scale, not told that the cup starts empty"


class _Volumes(NamedTuple):
    """One method's answer for one video."""

    capacity_ml: float
    poured_ml: float
    capacity_range_ml: Range | None = None


def adding(model: Model, pours: int) -> Iterator[Table]:
    """Give the error of "add 200 mL" into simulated mugs, with simulated photos of them and with no known flow."""
    errors = defaultdict(list)
    cases = (Case.random(index, ["cup"]) for index in count())
    roomy = (case for case in cases if case.cup.liquid_ml(20.0) > _ADDED_ML + 40)
    for _, case in zip(progress(range(pours), "Adding 200 mL"), roomy, strict=False):
        rng, cup = np.random.default_rng(case.seed), case.cup
        starts_empty = rng.random() < 0.5
        start_ml = 0.0 if starts_empty else rng.uniform(0.3, 1) * (cup.liquid_ml(20.0) - _ADDED_ML)
        case = replace(case, start_mm=cup.air_column_mm(start_ml))
        containers = {
            "Sound alone": None,
            "A photo with no scale": _photographed(cup, start_ml, 0.15, rng),
            "A photo with a true scale": _photographed(cup, start_ml, 0.03, rng),
            "Measured with a ruler": cup,
        }
        for name, container in containers.items():
            outcome = case.run(Listener(SAMPLE_RATE, container=container, model=model), add_ml=_ADDED_ML)
            errors[name].append(abs(outcome.added_ml / _ADDED_ML - 1))
        errors[f"A timer set for {_TIMER_ML_PER_S:g} mL/s"].append(
            abs(case.rig.flow_ml_per_s / _TIMER_ML_PER_S - 1)
        )
    yield Table(
        f"Adding 200 mL to {pours} simulated mugs, empty or part-full",
        ["Container", "Mean error", "Within 10 %"],
        [[name, percent(mean(some)), percent(mean(np.array(some) <= 0.1))] for name, some in errors.items()],
    )


def _photographed(
    cup: Container, liquid_ml: float, scale_spread: float, rng: np.random.Generator
) -> SeenShape:
    """Give `cup` as a photo might, with errors in its size, its proportions and its fill."""
    factors = rng.lognormal(0, scale_spread) * np.array([1, rng.lognormal(0, _PROPORTION_ERROR)])
    seen = Container.from_profile(np.array(cup.profile) * factors)
    fill = rng.normal(liquid_ml / cup.capacity_ml, _FILL_ERROR)
    low, fill, high = np.clip(fill + 2 * _FILL_ERROR * np.array([-1, 0, 1]), 0, 1).tolist()
    return SeenShape(seen.profile, scale_spread, seen_fill=fill, seen_fill_range=(low, high))


def fusion(clips: Sequence[Clip], model: Model) -> Iterator[Table]:
    """Give the errors of capacity and of poured volume in real videos of the straight-walled test cups.

    Sound alone gives a capacity only when it is told that the cup starts empty, so sight with sound is told too.
    Where a method gives no answer, the constant stands in for it.
    """
    cups = [clip for clip in clips if clip.kind == "cup" and clip.container_id != ROUNDED]
    usual_ml = float(np.median([clip.container.capacity_ml for clip in cups if clip.split == "train"]))
    constant = _Volumes(usual_ml, _USUAL_FILL * usual_ml)
    videos = spread_over_containers([clip for clip in cups if clip.split == "test"], _VIDEOS_A_CUP)
    answers = [
        {_CONSTANT: constant} | _answers(clip, model) for clip in progress(videos, "Looking and listening")
    ]
    truths_ml = np.array([(clip.container.capacity_ml, _poured_ml(clip)) for clip in videos])

    names = [_CONSTANT, _SOUND_ALONE]
    names += [f"{senses}, {scale}" for scale in _SCALES for senses in ("Sight alone", "Sight and sound")]
    names.append(_NOT_TOLD)
    rows: list[list[Cell]] = []
    for name in names:
        volumes = [some.get(name) or constant for some in answers]
        capacity_errors, poured_errors = np.abs(np.array([each[:2] for each in volumes]) / truths_ml - 1).T
        in_range = [
            each.capacity_range_ml[0] <= true_ml <= each.capacity_range_ml[1]
            for each, true_ml in zip(volumes, truths_ml[:, 0], strict=True)
            if each.capacity_range_ml
        ]
        answered = sum(some.get(name) is not None for some in answers)
        rows.append(
            [name, answered, *(percent(mean(each)) for each in (capacity_errors, in_range, poured_errors))]
        )
    yield Table(
        f"Mean errors in {len(videos)} real videos; the poured volume where the level was measured",
        ["Method", "Answered", "Capacity", "Capacity in range", "Poured"],
        rows,
    )


def _poured_ml(clip: Clip) -> float:
    pours = measured([clip])
    return clip.container.liquid_ml(float(np.nanmin(pours[0].level_mm))) if pours else np.nan


def _answers(clip: Clip, model: Model) -> dict[str, _Volumes | None]:
    """Give each method's volumes for one video."""
    samples, sample_rate = read_sound(clip.path)
    answers = {_SOUND_ALONE: _heard(listen(samples, sample_rate, starts_empty=True, model=model))}
    for scale, seen in zip(_SCALES, _seen_at_each_scale(clip), strict=False):
        by_sight = _Volumes(seen.capacity_ml, _USUAL_FILL * seen.capacity_ml, seen.capacity_range_ml)
        answers[f"Sight alone, {scale}"] = by_sight
        answers[f"Sight and sound, {scale}"] = _heard(
            listen(samples, sample_rate, container=seen.assuming(fill=0), model=model)
        )
        if scale == _SCALES[0]:
            answers[_NOT_TOLD] = _heard(listen(samples, sample_rate, container=seen, model=model))
    return answers


def _seen_at_each_scale(clip: Clip) -> list[SeenContainer]:
    """Find the cup in the video. For a true scale, give its first frame, as a photo, some listed sizes."""
    try:
        seen = container_in_video(clip.path)
    except PhotoError:
        return []
    scene = look(video_frames(clip.path, [0])[0], [seen.box])
    height, mouth = (
        {"height_mm": clip.container.height_mm},
        {"top_diameter_mm": clip.container.top_diameter_mm},
    )
    return [seen, *(_with_sizes(scene, sizes) for sizes in (height, mouth, height | mouth))]


def _with_sizes(scene: Scene, sizes: dict[str, Any]) -> SeenContainer:
    """Give the scene's one container at these sizes, or as it was if they are refused."""
    with suppress(SettingError):
        scene = scene.rescaled(scene.containers[0], **sizes)
    return scene.containers[0]


def _heard(recording: Recording) -> _Volumes | None:
    """Give the capacity by the largest pour of a recording, and the volume of them all."""
    pours = [pour for pour in recording.pours if pour.poured_ml]
    largest = max(pours, key=lambda pour: pour.poured_ml or 0, default=None)
    if largest is None or largest.capacity_ml is None:
        return None
    return _Volumes(
        largest.capacity_ml, sum(pour.poured_ml or 0 for pour in pours), largest.capacity_range_ml
    )

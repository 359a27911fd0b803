"""Scores each way of giving a true scale on rendered scenes, whose capacities are known exactly."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ullage.errors import PhotoError, SettingError
from ullage.geometry.container import Floats
from ullage.geometry.shapes import shapes
from ullage.learning.evaluation.photos.figures import Figure, held
from ullage.learning.progress import progress
from ullage.seeing.appearance import Appearance
from ullage.seeing.depth_image import load_depth
from ullage.seeing.intrinsics import Intrinsics
from ullage.seeing.marker import MARGIN, find_marker
from ullage.seeing.photo import load_photo
from ullage.seeing.reader import load_reader, placed
from ullage.seeing.ruler import Ruler
from ullage.seeing.scene import Scene
from ullage.seeing.seen import SeenContainer
from ullage.simulation.rendering.scale_cues import card_corners, on_table, sensed_depth, with_marker
from ullage.simulation.rendering.scenery import Scenery
from ullage.simulation.rendering.tabletop import Render, Subject, render_scene

_CONSTANT_ML = 350
_SIZE_PX, _CARD_MM, _MARKER_MM = 800, 85.6, 50
# A person's errors: in picking each end of a ruler, and in the log of a size that they measure.
_PICKING_PX, _MEASURING_SPREAD = 0.7, 0.01
# A marker is laid on the table only where the camera looks down on it by more than this sine.
_LEAST_SINE = 0.3


def score_scale_on_renders(scenes: int = 100, model: Path | None = None) -> list[Figure]:
    """Render scenes of the held-out shapes, and score the capacities of their upright containers.

    The boxes are given. A scale that is refused, or a marker that is not found, counts as no scale.
    """
    library, scenery, reader = [shape for shape in shapes() if shape.held_out], Scenery(), load_reader(model)
    results: dict[str, list[tuple[Subject, SeenContainer]]] = defaultdict(list)
    for index in progress(range(scenes), "Scoring scale on renders"):
        rng = np.random.default_rng(index)
        render = render_scene(rng, library, scenery, size_px=_SIZE_PX)
        appearances = reader.read_crops(
            load_photo(render.image), [subject.box for subject in render.subjects]
        )
        for way, subject, seen in _each_way(rng, render, appearances):
            results[way].append((subject, seen))
    return [figure for way, pairs in results.items() for figure in _figures(way, pairs)]


def _figures(way: str, pairs: Sequence[tuple[Subject, SeenContainer]]) -> Iterator[Figure]:
    truths_ml = np.array([subject.vessel.interior.capacity_ml for subject, _ in pairs])
    ours, constant = (
        100 * float(np.abs(guesses_ml / truths_ml - 1).mean())
        for guesses_ml in (np.array([seen.capacity_ml for _, seen in pairs]), _CONSTANT_ML)
    )
    yield Figure("renders", f"{way}: capacity error, %", len(pairs), ours, constant=constant)
    ranges_ml = [seen.capacity_range_ml for _, seen in pairs]
    yield Figure("renders", f"{way}: range holds, %", len(pairs), held(ranges_ml, truths_ml))


def _each_way(
    rng: np.random.Generator, render: Render, crops: Sequence[Appearance]
) -> Iterator[tuple[str, Subject, SeenContainer]]:
    """Each upright container, as it is seen with each way of giving a scale."""
    upright = [index for index, subject in enumerate(render.subjects) if subject.section]
    if not upright:
        return
    scenes = dict(_scenes(rng, render, crops))
    for index in upright:
        sized = dict(_with_sizes(rng, scenes["no scale"], index, render.subjects[index]))
        if index == upright[0]:
            by_neighbour = sized["outer height and width"]
        else:
            sized["a neighbour's outer height and width"] = by_neighbour
        for way, scene in (scenes | sized).items():
            yield way, render.subjects[index], scene.containers[index]


def _scenes(
    rng: np.random.Generator, render: Render, crops: Sequence[Appearance]
) -> Iterator[tuple[str, Scene]]:
    camera, bare = render.camera, load_photo(render.image)
    photo = replace(bare, focal_px=camera.focal_px, focal_spread=0)
    intrinsics, size_px = photo.intrinsics, photo.size_px
    appearances = [placed(crop, size_px[1], photo.focal_px) for crop in crops]
    plain = Scene.of(appearances, intrinsics)
    yield "no scale", plain
    yield "depth", _measured(appearances, intrinsics, depth_mm=load_depth(sensed_depth(rng, render), size_px))

    if (card_mm := _free_card(rng, render, _CARD_MM, standing=False)) is not None:
        ends_px = camera.project(card_mm[2:]) + rng.normal(0, _PICKING_PX, (2, 2))
        ruler = Ruler.given([*ends_px.ravel(), _CARD_MM], size_px)
        yield "ruler", _measured(appearances, intrinsics, ruler=ruler)
        guessed = [placed(crop, size_px[1], bare.focal_px) for crop in crops]
        yield "ruler, focal length unknown", _measured(guessed, bare.intrinsics, ruler=ruler)

    for way, standing in (("lying marker", False), ("standing marker", True)):
        card_mm = _free_card(rng, render, _MARKER_MM * (1 + 2 * MARGIN), standing=standing)
        if card_mm is not None and (standing or _sine_down(render, card_mm) > _LEAST_SINE):
            marked, scene = replace(photo, image=with_marker(render.image, camera.project(card_mm))), plain
            with suppress(PhotoError):
                scene = Scene.of(appearances, intrinsics, marker=find_marker(marked, _MARKER_MM))
            yield way, scene


def _measured(appearances: Sequence[Appearance], intrinsics: Intrinsics, **scale: Any) -> Scene:
    """The scene with a true scale, or with none if that is refused."""
    try:
        return Scene.of(appearances, intrinsics, **scale)
    except PhotoError:
        return Scene.of(appearances, intrinsics)


def _with_sizes(
    rng: np.random.Generator, scene: Scene, index: int, subject: Subject
) -> Iterator[tuple[str, Scene]]:
    vessel = subject.vessel
    inner = {"height_mm": vessel.interior.height_mm}
    outer = {"height_mm": vessel.height_mm, "width_mm": 2 * vessel.radius_mm}
    for way, sizes, outside in (("inner height", inner, False), ("outer height and width", outer, True)):
        measured = {name: size * float(rng.lognormal(0, _MEASURING_SPREAD)) for name, size in sizes.items()}
        try:
            told = scene.rescaled(scene.containers[index], outside=outside, **measured)
        except SettingError:
            told = scene
        yield way, told


def _free_card(rng: np.random.Generator, render: Render, side_mm: float, *, standing: bool) -> Floats | None:
    """The (4, 3) corners of a card beside one of the containers, in view and hiding none; None if there is no room."""
    camera = render.camera
    feet = [
        (
            on_table(camera, np.array(subject.section.base_px), subject.vessel.floor_mm) * (1, 1, 0),
            subject.vessel.radius_mm,
        )
        for subject in render.subjects
        if subject.section
    ]
    for _ in range(200):
        foot_mm, radius_mm = feet[rng.integers(len(feet))]
        # To its left, in front of it or to its right.
        bearing = rng.uniform(-1.1 * np.pi, 0.1 * np.pi)
        away_mm = (radius_mm + side_mm / 2 + rng.uniform(5, 60)) * np.array(
            [np.cos(bearing), np.sin(bearing), 0]
        )
        corners_mm = card_corners(foot_mm + away_mm, side_mm, rng.normal(0, 0.3), standing=standing)
        corners_px = camera.project(corners_mm)
        (x1, y1), (x2, y2) = corners_px.min(axis=0).astype(int), corners_px.max(axis=0).astype(int) + 1
        in_view = min(x1, y1) > 2 and x2 < camera.width_px - 2 and y2 < camera.height_px - 2
        if in_view and not render.owners[y1:y2, x1:x2].any():
            return corners_mm
    return None


def _sine_down(render: Render, corners_mm: Floats) -> float:
    sight_mm = render.camera.at - corners_mm.mean(axis=0)
    return float(sight_mm[2] / np.linalg.norm(sight_mm))

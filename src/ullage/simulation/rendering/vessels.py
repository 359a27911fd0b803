"""One random make of a library shape, and its walls, liquid, lid and handle on a stage."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ullage.geometry.container import Container, Floats
from ullage.geometry.shapes import PROPORTION_SPREAD, Shape, rounded
from ullage.simulation.rendering.materials import Walls, random_liquid
from ullage.simulation.rendering.scenery import any_colour
from ullage.simulation.rendering.stage import AIR, Pose, Stage, chain, path, rods


@dataclass(frozen=True)
class Vessel:
    """`floor_mm` is the height of the inner base above the table; `outer` is the outside's (radius, height) path."""

    shape: Shape
    interior: Container
    floor_mm: float
    outer: Floats
    fill: float
    covered: bool

    @property
    def height_mm(self) -> float:
        return self.floor_mm + self.interior.height_mm

    @property
    def radius_mm(self) -> float:
        return float(self.outer[:, 0].max())

    @property
    def level_mm(self) -> float:
        """The surface's height above the table."""
        return self.height_mm - self.interior.air_column_mm(fill=self.fill)

    def outer_radius_mm(self, height_mm: float) -> float:
        return float(np.interp(height_mm, np.maximum.accumulate(self.outer[:, 1]), self.outer[:, 0]))


def random_vessel(rng: np.random.Generator, shape: Shape) -> Vessel:
    size = np.exp(rng.normal(0, shape.spread))
    exact = 0.3 if "sealed" in shape.parts else 1.0
    corners = np.array(shape.corners_mm) * size * np.exp(rng.normal(0, PROPORTION_SPREAD * exact, 2))
    if len(corners) == 2 and exact == 1 and rng.random() < 0.3:
        corners = np.insert(
            corners, 1, corners[0] + (corners[1] - corners[0]) * rng.uniform(0.3, 0.7), axis=0
        )
    corners[:, 1] *= np.exp(rng.normal(0, 0.05 * exact, len(corners)))
    corners[1:, 0] = np.cumsum(
        np.diff(corners[:, 0]) * np.exp(rng.normal(0, 0.1 * exact * (len(corners) > 2), len(corners) - 1))
    )
    profile = rounded(corners, rng.uniform(10, 35))
    # The wall meets the base in a small curve.
    heel = rounded(
        np.array([(0, 0), profile[0], profile[1]]) * (1, 0.5), rng.uniform(1.5, 4 + 2.5 * shape.wall_mm)
    )
    profile = np.vstack([heel[1:-1] * (1, 2), profile[1:]])
    wall_mm = shape.wall_mm * rng.uniform(0.7, 1.35)
    stem_mm = shape.stem_mm * size * rng.uniform(0.7, 1.25)
    floor_mm = stem_mm + max(shape.base_mm * size * rng.uniform(0.5, 1.4), wall_mm + 0.3)
    inner = profile[:, ::-1] * (0.5, 1) + (0, floor_mm)
    tangents = np.gradient(inner, axis=0)
    outer = inner + wall_mm * tangents[:, ::-1] * (1, -1) / np.hypot(*tangents.T)[:, None]
    outer[-1, 1] = inner[-1, 1]
    if stem_mm:
        foot, stem = max(inner[:, 0].max() * rng.uniform(0.7, 0.95), 30 * size), rng.uniform(3, 6)
        below = [(foot, 0.05), (foot, 2), (2 * stem, min(6, stem_mm / 2)), (stem, min(14, stem_mm * 0.6))]
        below += [(stem, max(stem_mm - 8, stem_mm * 0.7))]
        outer = outer[outer[:, 0] > stem + 1]
    else:
        outer = outer[3:]
        foot = outer[0, 0] * rng.uniform(0.9, 1.0)
        below = [(foot - 1.5, 0.05), (foot, min(1.5, floor_mm / 2))]
    punt = 0.05 if stem_mm else 0.05 + rng.uniform(0, 0.35) * floor_mm
    outer = np.vstack([(0, punt), (0.75 * foot, punt), below, outer])
    sealed = "sealed" in shape.parts
    chance = rng.random()
    fill = (
        0.0
        if chance < 0.13 or sealed
        else rng.uniform(0.85, 0.99)
        if chance < 0.2
        else rng.uniform(0.02, 0.95)
    )
    covered = sealed or ("lid" in shape.parts and rng.random() < 0.68)
    return Vessel(shape, Container.from_profile(profile), floor_mm, outer, fill, covered)


def build(
    rng: np.random.Generator, stage: Stage, vessel: Vessel, walls: Walls, pose: Pose, owner: int
) -> None:
    """Put `vessel` on the stage, with its pixels marked as `owner`'s."""
    inner = np.vstack([(0, 0), np.array(vessel.interior.profile)[:, ::-1] * (0.5, 1)]) + np.array(
        [0, vessel.floor_mm]
    )
    (mouth_mm, top_mm), edge_mm = inner[-1], vessel.outer[-1, 0]
    # A thin cup's rim is rolled into a bead.
    bead_mm = rng.uniform(0.8, 2.2) if vessel.shape.wall_mm < 1.3 else 0.0
    crest_mm = top_mm + 0.35 * (edge_mm + bead_mm - mouth_mm)
    lip = [
        (edge_mm + bead_mm, top_mm + 0.01),
        (edge_mm + 0.7 * bead_mm - 0.2 * (edge_mm - mouth_mm), crest_mm),
    ]
    lip += [(mouth_mm + 0.2 * (edge_mm - mouth_mm), crest_mm), (mouth_mm, top_mm)]
    paths = [path(vessel.outer, walls.outer, AIR, walls.medium)]
    paths += [path(np.vstack([vessel.outer[-1], lip]), walls.plain, AIR, walls.medium)]
    stirred = not vessel.covered and vessel.fill > 0 and rng.random() < 0.2
    if vessel.fill > 0:
        water = 0.9 if stirred else 0.35 if walls.style == "opaque" else 0.62
        liquid, surface = random_liquid(rng, stage, water=water, stirred=stirred)
        level_mm = vessel.level_mm
        climb_mm = min(rng.uniform(0.4, 2.0), (top_mm - level_mm) / 2)
        shore = np.array([vessel.interior.diameter_mm(top_mm - level_mm - climb_mm) / 2, level_mm + climb_mm])
        reach_mm = min(3.5, shore[0] / 2)
        meniscus = (
            shore - np.outer((1, 0.45, 0.15, 0), (reach_mm, 0)) - np.outer((1, 0.88, 0.5, 0), (0, climb_mm))
        )
        paths += [
            path(np.vstack([inner[inner[:, 1] < shore[1]], shore]), walls.wet, walls.medium, liquid),
            path(np.vstack([(0, level_mm), meniscus]), surface, liquid, AIR),
        ]
        inner = np.vstack([shore, inner[inner[:, 1] > shore[1]]])
        _add_motion(rng, stage, vessel, pose, stirred=stirred)
    paths += [path(inner, walls.dry, walls.medium, AIR)]
    square = "square" in vessel.shape.parts
    if vessel.covered:
        stage.add_walls(
            [_lid(rng, stage, vessel, walls)], pose, owner, square=square and vessel.shape.kind != "bottle"
        )
    stage.add_walls(paths, pose, owner, square=square, mouth_z=top_mm, mouth_r=mouth_mm)
    _add_limbs(rng, stage, vessel, walls, pose, owner)


def _lid(rng: np.random.Generator, stage: Stage, vessel: Vessel, walls: Walls) -> np.ndarray:
    radius, top = vessel.outer[-1, 0] + rng.uniform(1, 2.5), vessel.height_mm
    finish = stage.finish(
        cover=1, gloss=0.6, colour=any_colour(rng, 0.6), flutes=40, flute_depth=0.4, flute_top=top
    )
    if vessel.shape.kind == "can" or (vessel.shape.kind == "jar" and rng.random() < 0.5):
        finish = stage.finish(
            cover=1, metal=0.7, colour=(0.7, 0.7, 0.7) if rng.random() < 0.7 else (0.7, 0.55, 0.25)
        )
    if vessel.shape.kind in ("kettle", "teapot", "pot"):
        dome = top + radius * rng.uniform(0.1, 0.4)
        points = [
            (radius, top),
            (radius, top + 3),
            (0.6 * radius, dome),
            (6, dome + 4),
            (11, dome + 15),
            (0, dome + 20),
        ]
        finish = walls.plain if walls.style == "opaque" and rng.random() < 0.7 else finish
    else:
        skirt = 2.5 if "sealed" in vessel.shape.parts else rng.uniform(8, 16)
        crown = top + (rng.uniform(3, 25) if vessel.shape.kind == "bottle" and rng.random() < 0.3 else 2.5)
        points = [
            (radius - 2, top - skirt),
            (radius, top - skirt),
            (radius, crown - 1),
            (radius - 1, crown),
            (0, crown),
        ]
    return path(np.array(points), finish)


def _add_limbs(
    rng: np.random.Generator, stage: Stage, vessel: Vessel, walls: Walls, pose: Pose, owner: int
) -> None:
    """Handles on the side of +y, and spouts opposite."""
    parts, top = vessel.shape.parts, vessel.height_mm
    finish = walls.plain
    if vessel.shape.kind in ("kettle", "pot", "pitcher") and rng.random() < (
        0.3 if vessel.shape.kind == "pitcher" else 0.8
    ):
        finish = stage.finish(cover=1, gloss=0.7, colour=np.full(3, 0.02))

    def add(
        outward: Floats | list[float], heights: Floats | list[float], radius: float | Floats, finish: int
    ) -> None:
        stage.add_rods(
            chain(np.column_stack([np.zeros(len(heights)), outward, heights]), radius, finish), pose, owner
        )

    edge = vessel.outer[-1, 0]
    if "handle" in parts:
        low, high, thick = (
            top * rng.uniform(0.15, 0.4),
            top * rng.uniform(0.78, 0.92),
            rng.uniform(3.2, 6) * (top / 95) ** 0.6,
        )
        turn = np.linspace(0, np.pi, 10)
        roots = np.linspace(vessel.outer_radius_mm(high), vessel.outer_radius_mm(low), 10) + 0.6 * thick
        bulge = (high - low) * rng.uniform(0.38, 0.62) * np.sin(turn) ** rng.uniform(0.55, 1)
        add(roots + bulge, (high + low) / 2 + (high - low) / 2 * np.cos(turn), thick, finish)
    if "spout" in parts:
        share = np.linspace(0, 1, 6)
        root = vessel.outer_radius_mm(0.35 * top) + 6
        add(
            -root - 0.42 * top * share**0.8,
            top * (0.35 + 0.62 * share**1.4),
            np.linspace(0.12, 0.06, 5) * top,
            walls.plain,
        )
    if "beak" in parts:
        add([-edge - 1, -edge - 0.06 * top], [0.9 * top, 0.97 * top], 0.035 * top, walls.plain)
    if "grip" in parts:
        add([edge + 8, 2.7 * edge], [0.8 * top, 1.05 * top], 9.0, finish)
    for side in (-1, 1) if "ears" in parts else ():
        add([side * (edge + 6), side * (edge + 30)], [0.82 * top, 0.85 * top], 7.0, finish)


def _add_motion(rng: np.random.Generator, stage: Stage, vessel: Vessel, pose: Pose, *, stirred: bool) -> None:
    """A falling stream, bubbles, ice or a straw. None of them is part of the container's outline."""
    clear = stage.finish(cover=rng.uniform(0, 0.3), colour=(0.9, 0.9, 0.9), wobble=0.25, wobble_scale=0.5)
    mouth, level, top = vessel.interior.top_diameter_mm / 2, vessel.level_mm, vessel.height_mm
    if stirred:
        share = np.linspace(0, 1, 6)
        sway = np.outer(share**3, rng.normal(0, 20, 2)) + rng.uniform(-0.3, 0.3, 2) * mouth
        heights = level + share * (top - level + rng.uniform(60, 220))
        stage.add_rods(chain(np.column_stack([sway, heights]), rng.uniform(1.2, 3.2, 5), clear), pose, 0)
    elif not vessel.covered and rng.random() < 0.04:
        ends = np.array([(-0.3 * mouth, 0, vessel.floor_mm + 6), (1.1 * mouth, 0, top * 1.3)])
        stage.add_rods(chain(ends, 2.8, stage.finish(cover=1, gloss=1, colour=any_colour(rng))), pose, 0)
    width = vessel.interior.diameter_mm(top - level)
    if not stirred and width > 45 and level - vessel.floor_mm > 30 and rng.random() < 0.08:
        count, radius = rng.integers(1, 6), rng.uniform(8, 12)
        reach = 0.3 * (width - 3 * radius)
        # Ice floats with a tenth of it above the surface.
        centres = np.column_stack(
            [rng.uniform(-reach, reach, (count, 2)), np.full(count, level - 0.65 * radius)]
        )
        stage.add_rods(rods(centres, centres + rng.normal(0, (4, 4, 2), (count, 3)), radius, clear), pose, 0)
    if stirred or rng.random() < 0.05:
        depths = (level - vessel.floor_mm) * rng.random(14) ** 2
        spread = 0.28 * vessel.interior.diameter_mm(top - level + depths)[:, None]
        centres = np.column_stack([rng.uniform(-1, 1, (14, 2)) * spread, level - depths])
        stage.add_rods(rods(centres, centres, rng.uniform(0.7, 3, 14), clear), pose, 0)

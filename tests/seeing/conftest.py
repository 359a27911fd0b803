import json

import numpy as np
import pytest

from ullage.apps.cli.photo_demo import SCENES
from ullage.geometry.shapes import kinds
from ullage.seeing.appearance import Appearance


@pytest.fixture(scope="session")
def table():
    """A render of shapes that training never saw: its path, and the truth about each container."""
    return SCENES / "0.jpg", json.loads((SCENES / "0.json").read_text())


@pytest.fixture(scope="session")
def exact_appearance():
    """What a perfect reader would see of a container that stands on the table z = 0, with a wall of 2.5 mm."""

    def make(camera, container, /, kind="glass", fill=0.5, at=(0, 0), floor_mm=10, **flags):
        section = camera.section(container, np.array([*at, floor_mm], float))
        turns = np.linspace(0, 2 * np.pi, 90)
        outside = [(-floor_mm, container.bottom_diameter_mm), *container.profile]
        rings = [
            np.column_stack([np.cos(turns), np.sin(turns), 0 * turns]) * (diameter / 2 + 2.5)
            + (*at, floor_mm + height)
            for height, diameter in outside
        ]
        outline = camera.project(np.vstack(rings))
        level = section.along(1 - container.air_column_mm(fill=fill) / container.height_mm)
        return Appearance(
            box=(*outline.min(axis=0), *outline.max(axis=0)),
            section=section,
            outline_px=tuple(map(tuple, outline)),
            level=(level - 0.02, level, level + 0.02),
            level_quartiles=(level - 0.01, level + 0.01),
            kinds={name: float(name == kind) + 1e-4 for name in kinds()},
            flags={"container": 1, "opaque": 0, "shows": 1, "covered": 0, "upright": 1, "empty": 0} | flags,
        )

    return make

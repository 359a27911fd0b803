"""A drawn glass with stripes, whose picture stirs only where there is liquid."""

import numpy as np
import pytest

from ullage import Container
from ullage.seeing.level_filter import HEIGHTS
from ullage.seeing.photo import load_photo
from ullage.seeing.surface_motion import SurfaceMotion
from ullage.simulation.rendering.camera import aimed

SIZE = (200, 240)
STRIPES = np.broadcast_to(120 + 40 * (np.arange(SIZE[1]) // 15 % 2)[:, None, None], (*SIZE[::-1], 3))


@pytest.fixture
def glass(exact_appearance):
    camera = aimed(np.array([0, 0, 60.0]), 400, 10, 0, 600, SIZE)
    return exact_appearance(camera, Container.frustum(height_mm=100, top_diameter_mm=70))


def photo(pixels):
    return load_photo(np.clip(pixels, 0, 255).astype(np.uint8))


def test_a_still_picture_favours_no_level_even_as_the_light_changes(glass):
    motion = SurfaceMotion(glass)
    for index in range(5):
        assert motion.probabilities(photo(STRIPES + 2 * index), index / 10) == pytest.approx(
            1 / len(HEIGHTS), rel=0.05
        )


def test_the_level_is_at_the_top_of_what_stirs_and_not_on_a_stripe(glass):
    motion, rng = SurfaceMotion(glass), np.random.default_rng(0)
    for index, height in enumerate(np.linspace(0.2, 0.55, 20)):
        is_wet = np.arange(SIZE[1]) > glass.section.ring_px(glass.section.along(height))[:, 1].min()
        ripples = rng.normal(0, 6, (*SIZE[::-1], 1)) * is_wet[:, None, None]
        probabilities = motion.probabilities(photo(STRIPES + ripples), index / 10)
    assert HEIGHTS[probabilities.argmax()] == pytest.approx(0.55, abs=0.1)


def test_a_hand_that_comes_in_front_is_no_evidence_until_the_picture_has_settled(glass):
    covered = STRIPES.copy()
    covered[SIZE[1] // 2 :] = 190, 140, 110
    motion = SurfaceMotion(glass)
    motion.probabilities(photo(STRIPES), 0)
    answers = [motion.probabilities(photo(covered), time_s) for time_s in (0.1, 1, 2.5)]
    assert [answer is None for answer in answers] == [True, True, False]

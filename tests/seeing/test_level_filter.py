import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ullage.seeing.level_filter import HEIGHTS, LevelFilter


def line_at(height):
    weights = np.exp(-0.5 * ((HEIGHTS - height) / 0.025) ** 2)
    return weights / weights.sum()


def follow(frames):
    level_filter = LevelFilter()
    return [level_filter.update(index / 10, frame) for index, frame in enumerate(frames)]


@given(st.floats(-0.3, 0.3))
def test_a_steady_rise_or_fall_is_followed_with_no_lag(rise_per_s):
    heights = 0.5 + rise_per_s * np.arange(-12, 13) / 10
    last = follow(map(line_at, heights))[-1]
    assert last.height == pytest.approx(heights[-1], abs=0.01)
    assert last.rise_per_s == pytest.approx(rise_per_s, abs=0.01)


def test_the_noise_of_a_still_level_is_within_the_rises_range():
    heights = np.random.default_rng(0).normal(0.4, 0.01, 600)
    levels = follow(map(line_at, heights))
    assert np.std([level.height for level in levels]) < 0.007
    assert np.mean([level.rise_range_per_s[0] < 0 < level.rise_range_per_s[1] for level in levels]) > 0.9


def test_a_rib_that_passes_for_the_surface_widens_the_range_and_leaves_the_level():
    heights = np.linspace(0.1, 0.5, 30)
    frames = [line_at(height) for height in heights]
    frames[20:] = [0.2 * frame + 0.8 * line_at(0.85) for frame in frames[20:]]
    last = follow(frames)[-1]
    assert last.height == pytest.approx(0.5, abs=0.02)
    assert last.height_range[1] > 0.8


def test_motion_carries_the_level_up_behind_a_sleeve_whose_edge_the_reader_takes_for_it():
    level_filter, heights = LevelFilter(), np.linspace(0.05, 0.6, 40)
    for index, height in enumerate(heights):
        by_reader = line_at(height if height < 0.15 else 0.88)
        level = level_filter.update(index / 10, by_reader, 0.5 * line_at(height) + 0.5 / len(HEIGHTS))
        assert level.height_range[0] < height < level.height_range[1]
    assert level.height == pytest.approx(0.6, abs=0.03)


def test_a_long_stillness_does_not_hold_the_level_when_it_changes():
    levels = follow([line_at(0.2)] * 1_000 + [line_at(0.8)] * 10)
    assert levels[-1].height == pytest.approx(0.8, abs=0.01)
    assert abs(levels[-1].rise_per_s) < 0.1


def test_after_a_gap_the_level_is_found_afresh():
    level_filter = LevelFilter()
    for index in range(20):
        level_filter.update(index / 10, line_at(0.2))
    assert level_filter.update(5, line_at(0.7)).height == pytest.approx(0.7, abs=0.01)

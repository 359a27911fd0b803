"""The estimates here are worked out from the true cup, so these tests pin the weighing and not the network."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ullage import Container
from ullage.geometry.unmeasured import SeenShape, Unmeasured
from ullage.hearing.sizing import sized_by_ear

CUP = Container.frustum(height_mm=120, top_diameter_mm=80, bottom_diameter_mm=60)


def heard(cup=CUP, start_mm=None, level_mm=20):
    """An estimate with only the usual biases, 5 % in height and 2 % in width, and with the usual ranges."""
    start_mm = start_mm or cup.height_mm
    poured_ml = cup.liquid_ml(level_mm) - cup.liquid_ml(start_mm)
    middles = np.array([level_mm, 10, cup.top_diameter_mm, start_mm - level_mm, poured_ml])
    middles *= 0.95, 1, 0.98, 0.95, 0.95 * 0.98**2
    factors = np.array([1.2, 1.3, 1.14, 1.1, 1.45])
    return np.column_stack([middles / factors, middles, middles * factors]).astype(np.float32)


@given(st.floats(0.7, 1.4))
def test_sound_corrects_a_guessed_size(scale):
    cup, factor = sized_by_ear(Unmeasured(CUP.scaled(scale).profile, 0.2), heard())
    assert cup.capacity_ml == pytest.approx(CUP.capacity_ml, rel=0.16)
    assert 1 / factor < cup.capacity_ml / CUP.capacity_ml < factor < 1.6


def test_a_true_scale_outweighs_the_sound_and_narrows_the_range():
    misheard = heard(CUP.scaled(0.92))
    (guessed, wide), (true, narrow) = (
        sized_by_ear(Unmeasured(CUP.profile, s), misheard) for s in (0.2, 0.02)
    )
    assert guessed.capacity_ml < 0.9 * CUP.capacity_ml
    assert true.capacity_ml == pytest.approx(CUP.capacity_ml, rel=0.06)
    assert narrow < 1.15 < wide


def test_a_seen_fill_keeps_a_part_full_cup_from_passing_for_a_short_empty_one():
    fill, estimate = CUP.fill(85.0), heard(start_mm=85)
    unseen, wide = sized_by_ear(Unmeasured(CUP.profile, 0.2), estimate)
    seen, narrow = sized_by_ear(
        SeenShape(CUP.profile, 0.2, seen_fill=fill, seen_fill_range=(fill - 0.04, fill + 0.04)), estimate
    )
    assert seen.height_mm == pytest.approx(120, rel=0.05)
    assert seen.height_mm > unseen.height_mm and narrow < wide


def test_sound_overrules_a_fill_that_was_misread():
    shape = SeenShape(CUP.profile, 0.2, seen_fill=0.8, seen_fill_range=(0.75, 0.85))
    assert sized_by_ear(shape, heard())[0].capacity_ml == pytest.approx(CUP.capacity_ml, rel=0.12)


@given(st.lists(st.floats(0, 400), min_size=15, max_size=15), st.floats(0.1, 30), st.floats(0.001, 1))
def test_any_estimate_gives_a_container_and_a_finite_range(numbers, scale, spread):
    estimate = np.sort(np.reshape(numbers, (5, 3))).astype(np.float32)
    shape = Unmeasured(CUP.scaled(scale).profile, spread)
    cup, factor = sized_by_ear(shape, estimate)
    assert cup.capacity_ml > 0 and 1 <= factor < np.inf

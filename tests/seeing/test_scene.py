"""Sizes, fits and tilts, from appearances that a known camera gives exactly."""

import dataclasses
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ullage import Container, UllageError
from ullage.geometry.answer import Answer
from ullage.geometry.shapes import kinds, shapes
from ullage.seeing.intrinsics import Intrinsics
from ullage.seeing.scene import Scene
from ullage.seeing.section import off_axis
from ullage.simulation.rendering.camera import aimed

CAMERA = aimed(np.array([0, 0, 50.0]), 600, 20, 0, 800, (800, 600))
TUMBLER = Container.frustum(height_mm=88, top_diameter_mm=76, bottom_diameter_mm=58)
BOTTLE = Container.from_profile([(0, 68), (178, 69), (198, 58), (216, 23), (286, 19)])


@pytest.fixture(scope="module")
def appearance(exact_appearance):
    return partial(exact_appearance, CAMERA)


def scene(*appearances):
    return Scene.of(appearances, Intrinsics.centred((800, 600), 800))


def width(container):
    return container.capacity_range_ml[1] / container.capacity_range_ml[0]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.floats(0, 60), st.floats(250, 2_000), st.floats(-10, 10), st.floats(-80, 80))
def test_a_section_undoes_any_camera(down_deg, distance_mm, roll_deg, x_mm):
    camera = aimed(np.array([0, 0, 40.0]), distance_mm, down_deg, roll_deg, 700, (640, 480))
    section = camera.section(TUMBLER, np.array([x_mm, 0, 0]))
    assert Container.from_profile(section.profile() * 88).capacity_ml == pytest.approx(
        TUMBLER.capacity_ml, rel=1e-3
    )
    assert section.centre_px(section.along(0.3)) == pytest.approx(
        camera.project(np.array([x_mm, 0, 0.3 * 88])), abs=0.1
    )


def test_fill_is_a_share_of_volume_not_of_height(appearance):
    cone = Container.frustum(height_mm=66, top_diameter_mm=110, bottom_diameter_mm=0)
    (glass,) = scene(appearance(cone, "stemware", fill=1 / 8)).containers
    assert glass.fill == pytest.approx(1 / 8, abs=0.003)
    assert glass.liquid_line_px == pytest.approx(CAMERA.project(np.array([0, 0, 10 + 33.0]))[1], abs=0.1)


@pytest.mark.parametrize(("container", "kind"), [(TUMBLER, "glass"), (BOTTLE, "bottle")])
def test_shape_and_kind_alone_give_a_range_that_holds_the_capacity(appearance, container, kind):
    (seen,) = scene(appearance(container, kind)).containers
    assert seen.capacity_range_ml[0] < container.capacity_ml < seen.capacity_range_ml[1]
    assert seen.capacity_ml == pytest.approx(container.capacity_ml, rel=0.2)


@pytest.mark.parametrize("name", ["height_mm", "top_diameter_mm", "capacity_ml"])
def test_one_known_size_fixes_its_container_and_tightens_its_neighbour(appearance, name):
    large = TUMBLER.scaled(1.25)
    before = scene(appearance(large, at=(-60, 0)), appearance(large, at=(60, 30)))
    after = before.rescaled(before.containers[0], **{name: getattr(large, name)})
    assert after.containers[0].capacity_ml == pytest.approx(large.capacity_ml, rel=0.005)
    errors = [abs(each.containers[1].capacity_ml - large.capacity_ml) for each in (before, after)]
    assert errors[1] < errors[0] / 2
    assert width(after.containers[1]) < width(before.containers[1])


@pytest.mark.parametrize(
    "sizes",
    [
        {},
        {"height_mm": 0.12},
        {"height_mm": np.nan},
        {"capacity_ml": -5},
        {"height_mm": 90, "capacity_ml": 3_000},
        {"top_diameter_mm": 90, "width_mm": 70},
    ],
)
def test_a_senseless_known_size_is_refused(appearance, sizes):
    one = scene(appearance(TUMBLER))
    with pytest.raises(UllageError):
        one.rescaled(one.containers[0], **sizes)


@pytest.mark.parametrize(
    "sizes", [{"height_mm": 12}, {"top_diameter_mm": 8}, {"capacity_ml": 0.33}, {"height_mm": 900}]
)
def test_a_size_in_the_wrong_unit_is_refused(appearance, sizes):
    one = scene(appearance(TUMBLER))
    with pytest.raises(UllageError, match="usual for its shape: check the unit"):
        one.rescaled(one.containers[0], **sizes)


@pytest.mark.parametrize("height_mm", [35, 370], ids=["a medicine cup", "a bucket"])
def test_an_unusual_size_is_believed(appearance, height_mm):
    one = scene(appearance(TUMBLER))
    (seen,) = one.rescaled(one.containers[0], height_mm=height_mm).containers
    assert seen.shape.height_mm == pytest.approx(height_mm, abs=0.1)


@pytest.mark.parametrize("mistaken", kinds())
def test_a_mistaken_kind_does_not_move_the_range_off_the_truth(appearance, mistaken):
    for name in ("tumbler", "round mug", "creamer", "wine glass", "water bottle", "honey pot"):
        container = next(shape.container for shape in shapes() if shape.name == name)
        (seen,) = scene(appearance(container, mistaken)).containers
        assert seen.capacity_range_ml[0] < container.capacity_ml < seen.capacity_range_ml[1], name


def test_several_sizes_are_all_met_and_correct_a_misread_shape(appearance):
    misread = Container.frustum(height_mm=95, top_diameter_mm=73, bottom_diameter_mm=61)
    before = scene(appearance(misread))
    (one,) = before.rescaled(before.containers[0], height_mm=88).containers
    (three,) = before.rescaled(
        before.containers[0], height_mm=88, top_diameter_mm=76, bottom_diameter_mm=58
    ).containers
    assert (three.shape.height_mm, three.shape.top_diameter_mm) == pytest.approx((88, 76), abs=0.05)
    assert three.capacity_ml == pytest.approx(TUMBLER.capacity_ml, rel=0.015)
    assert one.capacity_ml < 0.9 * TUMBLER.capacity_ml
    assert width(three) < width(one)


@pytest.mark.parametrize(("kind", "floor_mm"), [("glass", 12), ("stemware", 75)])
def test_outer_sizes_allow_for_the_wall_the_base_and_a_stem(appearance, kind, floor_mm):
    before = scene(appearance(TUMBLER, kind, floor_mm=floor_mm))
    outer = {"height_mm": 88 + floor_mm, "top_diameter_mm": 76 + 5}
    (glass,) = before.rescaled(before.containers[0], outside=True, **outer).containers
    assert (glass.outer_height_mm, glass.outer_top_diameter_mm) == pytest.approx(
        tuple(outer.values()), abs=0.05
    )
    assert glass.capacity_ml == pytest.approx(TUMBLER.capacity_ml, rel=0.05)


def test_sizes_from_several_calls_add_up_and_a_repeated_one_is_replaced(appearance):
    told = scene(appearance(TUMBLER))
    for sizes in ({"height_mm": 120}, {"height_mm": 88}, {"height_mm": 100, "outside": True}):
        told = told.rescaled(told.containers[0], **sizes)
    (glass,) = told.containers
    assert (glass.shape.height_mm, glass.outer_height_mm) == pytest.approx((88, 100), abs=0.05)


def test_what_the_user_knows_settles_a_fit_that_the_photo_cannot(appearance):
    bottle, mug = scene(
        appearance(BOTTLE, "bottle", shows=0, covered=1), appearance(TUMBLER, "mug", at=(100, 0), shows=0)
    ).containers
    assert bottle.fit(mug).needs == "fill"
    bottle = bottle.assuming(fill=0.1)
    assert bottle.fit(mug).needs == "other_fill"
    mug = mug.assuming(fill=0)
    assert (bottle.fit(mug).answer, bottle.fit(mug).needs) == (Answer.CANT_TELL, "uncovered")
    assert (
        bottle.fits_into(mug, uncovered=True) is bottle.assuming(covered=False).fits_into(mug) is Answer.YES
    )
    assert bottle.assuming(fill=0.9, covered=False).fits_into(mug) is Answer.NO


def test_a_volume_that_the_user_gives_stays_exact_whatever_the_size(appearance):
    (glass,) = scene(appearance(TUMBLER, shows=0)).containers
    fit = glass.assuming(liquid_ml=300).fit(TUMBLER)
    assert fit.margin_range_ml == pytest.approx((TUMBLER.capacity_ml - 300,) * 2)
    half_way = glass.assuming(air_column_mm=glass.shape.height_mm / 2)
    assert half_way.fill == pytest.approx(TUMBLER.fill(44), abs=0.002)
    assert half_way.fill_range[0] < half_way.fill < half_way.fill_range[1]


@pytest.mark.parametrize(
    "amounts", [{"fill": 40}, {"fill": np.nan}, {"liquid_ml": 9_000}, {"fill": 0, "liquid_ml": 0}]
)
def test_an_impossible_content_is_refused(appearance, amounts):
    with pytest.raises(UllageError):
        scene(appearance(TUMBLER)).containers[0].assuming(**amounts)


def test_an_upside_down_glass_takes_nothing_even_when_it_is_said_to_be_empty(appearance):
    glass, inverted = scene(
        appearance(TUMBLER, fill=0.1), appearance(TUMBLER, at=(100, 0), upright=0)
    ).containers
    fit = glass.fit(inverted.assuming(fill=0))
    assert (fit.answer, fit.needs) == (Answer.CANT_TELL, None)


def test_fits_is_sure_only_when_the_whole_range_agrees(appearance):
    fills = (0.1, 0.5, 0.5, 0.95)
    little, half, other_half, full = scene(
        *(appearance(TUMBLER, fill=fill, at=(90 * index - 135, 0)) for index, fill in enumerate(fills))
    ).containers
    assert little.fits_into(half) is Answer.YES
    assert full.fits_into(half) is Answer.NO
    close = half.fit(other_half)
    assert close.answer is Answer.CANT_TELL
    assert close.margin_range_ml[0] < close.margin_ml < close.margin_range_ml[1]
    assert full.fits_into(BOTTLE) is Answer.YES


@pytest.mark.parametrize(
    ("flags", "reason"),
    [({"shows": 0}, "opaque"), ({"upright": 0}, "not upright"), ({"container": 0}, "not look like")],
)
def test_an_opaque_or_lying_container_gives_no_number(appearance, flags, reason):
    hidden, clear = scene(appearance(TUMBLER, **flags), appearance(TUMBLER, at=(100, 0))).containers
    assert (hidden.fill, hidden.liquid_line_px, hidden.liquid_ml, hidden.content_class) == (
        None,
        None,
        None,
        6,
    )
    assert reason in hidden.reason
    assert hidden.fits_into(clear) is clear.fits_into(hidden) is Answer.CANT_TELL
    assert (hidden.after_tilt(60).fill, hidden.after_tilt(60).sequence) == (None, (12,))


def test_a_level_that_could_be_anywhere_is_not_reported(appearance):
    anywhere = dataclasses.replace(appearance(TUMBLER), level=(0.02, 0.5, 0.97), level_quartiles=(0.25, 0.75))
    (glass,) = scene(anywhere).containers
    assert glass.fill is None


def test_a_capped_bottle_has_a_fill_but_tilts_only_once_opened(appearance):
    (bottle,) = scene(appearance(BOTTLE, "bottle", fill=0.9, covered=1)).containers
    assert bottle.fill == pytest.approx(0.9, abs=0.01)
    assert bottle.after_tilt(90).fill is None
    assert bottle.after_tilt(90, uncovered=True).fill[-1] == pytest.approx(
        BOTTLE.holds_ml(90) / BOTTLE.capacity_ml, abs=0.01
    )


def test_off_axis_turns_a_view_aimed_at_the_container_into_one_aimed_over_it():
    at_it = aimed(np.array([0, 0, 44.0]), 250, 22, 0, 500, (480, 640))
    level = dataclasses.replace(at_it, axes=aimed(np.zeros(3), 1, 0, 0, 500, (480, 640)).axes)
    aimed_view, level_view = (camera.section(TUMBLER, np.zeros(3)) for camera in (at_it, level))
    nearer, longer = off_axis(level_view.rim_px[1], level_view.base_px[1], 640, 500)
    assert aimed_view.nearness > 1.1
    assert (aimed_view.nearness * nearer, aimed_view.stretch * longer) == pytest.approx((1, 1), abs=0.015)

"""Depth, rulers and markers, on what a known camera sees exactly. The glass is far larger than is usual."""

import pickle

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageFilter

from ullage import Container, UllageError
from ullage.seeing.depth_image import load_depth
from ullage.seeing.intrinsics import Intrinsics
from ullage.seeing.marker import find_marker
from ullage.seeing.photo import load_photo
from ullage.seeing.ruler import Ruler
from ullage.seeing.scene import Scene
from ullage.simulation.rendering.camera import aimed
from ullage.simulation.rendering.scale_cues import card_corners, on_table, with_marker

SIZE = (640, 480)
CAMERA = aimed(np.array([0, 0, 50.0]), 650, 32, 3, 700, SIZE)
INTRINSICS = Intrinsics.centred(SIZE, 700)
GLASS = Container.frustum(height_mm=125, top_diameter_mm=104, bottom_diameter_mm=84)
PIXELS = np.stack(np.meshgrid(np.arange(SIZE[0]), np.arange(SIZE[1])), axis=-1) + 0.5


def depth_of_plane(height_mm=0.0, camera=CAMERA):
    return (on_table(camera, PIXELS, height_mm) - camera.at) @ camera.axes[2]


def with_solid(depth_mm, rings, at=(0, 0)):
    """Draws a surface of revolution, given by (radius, height) corners, into a depth image as a cloud of points."""
    steps = np.linspace(0, len(rings) - 1, 220 * (len(rings) - 1))
    radii, heights = (np.interp(steps, range(len(rings)), column)[:, None] for column in np.array(rings).T)
    turns = np.linspace(0, 2 * np.pi, 700)
    points = np.stack(
        np.broadcast_arrays(at[0] + radii * np.cos(turns), at[1] + radii * np.sin(turns), heights), -1
    )
    columns, rows = CAMERA.project(points).astype(int).T
    drawn = depth_mm.copy()
    np.fmin.at(drawn, (rows, columns), ((points - CAMERA.at) @ CAMERA.axes[2]).T)
    return drawn


def painted_glass(depth_mm, lift_mm=0):
    return with_solid(depth_mm, np.add([(44, 0), (54.5, 135), (52, 135), (42, 10), (0, 10)], (0, lift_mm)))


def measured(appearances, depth_mm, noise_mm=1.5):
    noisy_mm = depth_mm + (depth_mm > 0) * np.random.default_rng(0).normal(0, noise_mm, depth_mm.shape)
    return Scene.of(appearances, INTRINSICS, depth_mm=load_depth(noisy_mm, SIZE)).containers


def assert_true_to_scale(seen, source, rel=0.05):
    low_ml, high_ml = seen.capacity_range_ml
    assert (seen.scale_source, seen.true_scale) == (source, True)
    assert seen.scale_reason is None
    assert seen.capacity_ml == pytest.approx(GLASS.capacity_ml, rel=rel)
    assert low_ml < GLASS.capacity_ml < high_ml < 1.8 * low_ml


def assert_only_guessed(seen):
    assert (seen.scale_source, seen.true_scale, seen.pose) == ("prior", False, None)
    assert seen.capacity_range_ml[1] > 3 * seen.capacity_range_ml[0]
    assert seen.scale_reason


@pytest.fixture(scope="module")
def glass(exact_appearance):
    return exact_appearance(CAMERA, GLASS)


@pytest.fixture(scope="module")
def painted():
    return painted_glass(depth_of_plane())


@pytest.mark.parametrize("on_glass", ["its own", "the table's", 0, np.nan])
def test_a_clear_glass_and_its_painted_twin_get_their_true_size(exact_appearance, painted, on_glass):
    table = depth_of_plane()
    depth_mm = {"its own": painted, "the table's": table}.get(on_glass)
    depth_mm = np.where(painted < table, on_glass, table) if depth_mm is None else depth_mm
    (seen,) = measured([exact_appearance(CAMERA, GLASS, opaque=on_glass == "its own")], depth_mm)
    assert_true_to_scale(seen, "depth")
    assert (seen.outer_height_mm, seen.outer_top_diameter_mm) == pytest.approx((135, 109), rel=0.02)


@pytest.mark.parametrize(
    ("opaque", "height_mm"), [(0, 118), (1, 140)], ids=["taken for clear", "seen to be opaque"]
)
def test_a_painted_wall_corrects_a_misread_height_and_width(exact_appearance, painted, opaque, height_mm):
    misread = Container.frustum(height_mm=height_mm, top_diameter_mm=97, bottom_diameter_mm=80)
    (seen,) = measured([exact_appearance(CAMERA, misread, opaque=opaque, floor_mm=3)], painted)
    assert (seen.outer_height_mm, seen.shape.top_diameter_mm) == pytest.approx((135, 104), rel=0.025)


def test_a_wall_that_contradicts_the_shape_that_was_read_leaves_a_wide_range(exact_appearance):
    # The lower half is the glass's, and the upper half narrows to a neck.
    flask = with_solid(depth_of_plane(), [(44, 0), (49, 65), (12, 75), (12, 215), (0, 215)])
    (seen,) = measured([exact_appearance(CAMERA, GLASS, opaque=1)], flask)
    assert not seen.true_scale and seen.scale_reason
    assert seen.capacity_range_ml[1] > 2.5 * seen.capacity_range_ml[0]


@pytest.mark.parametrize(("milk_mm", "is_sure"), [(110, True), (124, False)])
def test_the_surface_of_milk_in_a_clear_glass_is_not_taken_for_its_rim(glass, milk_mm, is_sure):
    (seen,) = measured([glass], with_solid(depth_of_plane(), [(44, 0), (52, milk_mm), (0, milk_mm)]))
    assert seen.capacity_ml == pytest.approx(GLASS.capacity_ml, rel=0.05)
    assert seen.true_scale == is_sure


def test_the_pose_is_the_rims_centre_and_the_axis_in_the_cameras_frame(exact_appearance):
    (seen,) = measured([exact_appearance(CAMERA, GLASS, at=(120, 40))], depth_of_plane())
    assert seen.pose.rim_centre_mm == pytest.approx(CAMERA.axes @ ((120, 40, 135) - CAMERA.at), abs=6)
    assert seen.pose.axis == pytest.approx(CAMERA.axes[:, 2], abs=0.005)
    assert pickle.loads(pickle.dumps(seen)) == seen


def test_a_glass_on_a_stem_stands_on_its_foot_not_on_its_bowl(exact_appearance):
    (seen,) = measured([exact_appearance(CAMERA, GLASS, "stemware", floor_mm=70)], depth_of_plane())
    assert_true_to_scale(seen, "depth", rel=0.08)


def test_a_glass_at_the_tables_edge_is_not_measured_against_the_floor(glass):
    beyond_the_edge = on_table(CAMERA, PIXELS)[..., 1] < -48
    (seen,) = measured([glass], np.where(beyond_the_edge, depth_of_plane(-400), depth_of_plane()))
    assert_true_to_scale(seen, "depth")


@pytest.mark.parametrize("radius_mm", [75, 130, 250])
def test_a_glass_on_a_tray_is_measured_against_the_tray(glass, radius_mm):
    on_tray = radius_mm > np.hypot(*on_table(CAMERA, PIXELS)[..., :2].T).T
    (seen,) = measured([glass], np.where(on_tray, depth_of_plane(), depth_of_plane(-25)))
    assert_true_to_scale(seen, "depth")


def test_on_a_tin_a_painted_glass_is_measured_and_a_clear_one_is_not(exact_appearance):
    tin = with_solid(depth_of_plane(), [(50, 0), (50, 70), (0, 70)])
    on_tin = aimed(np.array([0, 0, -20.0]), 650, 32, 3, 700, SIZE)
    assert_true_to_scale(
        *measured([exact_appearance(on_tin, GLASS, opaque=1)], painted_glass(tin, 70)), "depth"
    )
    assert_only_guessed(*measured([exact_appearance(on_tin, GLASS)], tin))


@pytest.mark.parametrize(
    "depth_mm",
    [
        np.zeros(SIZE[::-1]),
        np.full(SIZE[::-1], 900.0),
        np.random.default_rng(1).uniform(300, 1_500, SIZE[::-1]),
    ],
    ids=["none", "a wall", "noise"],
)
@pytest.mark.parametrize("opaque", [0, 1])
def test_depth_that_shows_no_table_and_no_container_leaves_the_wide_range(exact_appearance, depth_mm, opaque):
    assert_only_guessed(*measured([exact_appearance(CAMERA, GLASS, opaque=opaque)], depth_mm))


def test_with_no_depth_on_the_table_a_painted_glass_gives_its_scale_to_a_clear_one(exact_appearance):
    pair = [exact_appearance(CAMERA, GLASS, opaque=1), exact_appearance(CAMERA, GLASS, at=(150, 70))]
    first, second = measured(pair, painted_glass(np.full(SIZE[::-1], np.nan)))
    assert_true_to_scale(first, "depth")
    assert_true_to_scale(second, "neighbour")


@pytest.mark.parametrize("factor", [0.1, 5, 10])
def test_depth_in_another_unit_is_refused(glass, factor):
    with pytest.raises(UllageError, match="unit is millimetres"):
        measured([glass], factor * depth_of_plane(), noise_mm=0)


def ruled(appearances, ends_mm, camera=CAMERA):
    length_mm = np.linalg.norm(np.subtract(*ends_mm))
    ruler = Ruler.given([*camera.project(np.array(ends_mm, float)).ravel(), length_mm], SIZE)
    return Scene.of(appearances, INTRINSICS, ruler=ruler).containers


@pytest.mark.parametrize(
    "ends_mm",
    [
        [(80, -60, 0), (165.6, -60, 0)],
        [(80, -60, 0), (150, -20, 0)],
        [(-110, -70, 2), (-84, -70, 2)],
        [(90, 0, 0), (90, 0, 150)],
        [(-54.5, 0, 135), (54.5, 0, 135)],
    ],
    ids=["a card", "at an angle", "a coin", "upright", "across the mouth"],
)
def test_a_ruler_gives_the_true_size_however_it_is_placed(glass, ends_mm):
    (seen,) = ruled([glass], ends_mm)
    assert seen.capacity_ml == pytest.approx(GLASS.capacity_ml, rel=0.1)
    assert seen.capacity_range_ml[0] < GLASS.capacity_ml < seen.capacity_range_ml[1]
    assert seen.scale_source == "ruler"


@settings(max_examples=25)
@given(st.floats(20, 60), st.floats(-150, 150), st.floats(-60, 200))
def test_a_ruler_carries_to_a_neighbour_anywhere_on_the_table(exact_appearance, down_deg, x_mm, y_mm):
    camera = aimed(np.array([0, 0, 50.0]), 650, down_deg, 0, 700, SIZE)
    pair = [exact_appearance(camera, GLASS, at=at) for at in ((0, 0), (x_mm, y_mm))]
    for seen in ruled(pair, [(-40, -90, 0), (45, -90, 0)], camera):
        assert seen.capacity_ml == pytest.approx(GLASS.capacity_ml, rel=0.15)
        assert seen.capacity_range_ml[0] < GLASS.capacity_ml < seen.capacity_range_ml[1]


@pytest.mark.parametrize(
    ("ruler", "cause"),
    [
        ((10, 10, 10, 10, 85), "has no length"),
        ((10, 10, 90, 10, 0), "a length of 0 mm"),
        ((10, 10, 90, 10, 0.0856), "a length of 0.0856 mm"),
        ((10, 10, 90, 10, np.nan), "a length of nan"),
        ((10, 10, 900, 10, 85), "reaches outside"),
        ((10, 10, 90, 10), "length_mm"),
    ],
)
def test_a_senseless_ruler_is_named(ruler, cause):
    with pytest.raises(UllageError, match=cause):
        Ruler.given(ruler, SIZE)


@pytest.mark.parametrize(("length_mm", "cause"), [(8.56, "times smaller"), (856, "times as large")])
def test_a_ruler_in_the_wrong_unit_is_refused(glass, length_mm, cause):
    ends_px = CAMERA.project(np.array([(80, -60, 0), (165.6, -60, 0)], float))
    with pytest.raises(UllageError, match=f"the ruler would make .* {cause} .* unit"):
        Scene.of([glass], INTRINSICS, ruler=Ruler.given([*ends_px.ravel(), length_mm], SIZE))


def test_the_top_edge_of_a_card_that_stands_behind_the_glass_is_not_refused(exact_appearance):
    camera = aimed(np.array([0, 0, 50.0]), 650, 12, 0, 700, SIZE)
    (seen,) = ruled([exact_appearance(camera, GLASS)], [(90, 40, 170), (175, 40, 170)], camera)
    assert seen.capacity_range_ml[0] < GLASS.capacity_ml < seen.capacity_range_ml[1]


def test_a_ruler_that_tells_too_little_says_so_and_leaves_the_guess_as_it_was(glass):
    (guessed,) = Scene.of([glass], INTRINSICS).containers
    (seen,) = Scene.of([glass], INTRINSICS, ruler=Ruler.given((620, 20, 624, 21, 4), SIZE)).containers
    assert seen.capacity_range_ml == guessed.capacity_range_ml
    assert guessed.scale_reason is None and "how far the ruler is" in seen.scale_reason


def test_a_ruler_beside_an_upturned_glass_says_that_it_is_not_used(exact_appearance):
    (seen,) = ruled([exact_appearance(CAMERA, GLASS, upright=0)], [(80, -60, 0), (165.6, -60, 0)])
    assert "upright" in seen.scale_reason


def marked(*, standing, cells=None, zoom=1):
    card_px = CAMERA.project(card_corners(np.array([130, -70, 0]), 75, 0.3, standing=standing))
    return load_photo(
        with_marker(Image.new("RGB", (zoom * SIZE[0], zoom * SIZE[1]), "tan"), zoom * card_px, cells)
    )


@pytest.mark.parametrize("standing", [False, True])
@pytest.mark.parametrize("family", [None, "DICT_6X6_250", "DICT_APRILTAG_36h11"])
def test_a_marker_that_lies_or_stands_gives_the_true_size(glass, standing, family):
    cells = family and cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, family)).generateImageMarker(3, 8)
    marker = find_marker(marked(standing=standing, cells=cells), 50)
    assert marker.is_own == (family is None)
    assert_true_to_scale(*Scene.of([glass], INTRINSICS, marker=marker).containers, "marker", rel=0.08)


def test_a_marker_in_a_huge_photo_has_that_photos_pixels():
    small, huge = (find_marker(marked(standing=False, zoom=zoom), 50) for zoom in (1, 6))
    assert huge.corners_px / 6 == pytest.approx(small.corners_px, abs=0.6)


def test_a_large_dim_marker_that_is_out_of_focus_is_found():
    card_px = np.array([(0, 0), (400, 0), (400, 400), (0, 400)]) + 100.0
    sharp = with_marker(Image.new("RGB", (1_280, 720), (234, 234, 234)), card_px)
    soft = sharp.filter(ImageFilter.GaussianBlur(6)).point(lambda value: value // 3)
    assert np.ptp(find_marker(load_photo(soft), 50).corners_px, axis=0) == pytest.approx(
        (400 / 1.5,) * 2, rel=0.04
    )


def test_a_missing_marker_or_a_size_in_metres_is_named():
    with pytest.raises(UllageError, match="no ArUco or AprilTag marker"):
        find_marker(load_photo(np.random.default_rng(0).integers(0, 255, (240, 320, 3), np.uint8)), 50)
    with pytest.raises(UllageError, match=r"0\.05 mm"):
        find_marker(marked(standing=False), 0.05)

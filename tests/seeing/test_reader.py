"""The shipped reader, on rendered scenes whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import ImageFilter

from ullage.seeing.level import seen_level
from ullage.seeing.photo import load_photo
from ullage.seeing.reader import Reader, load_reader


def test_each_single_view_puts_the_level_where_both_together_do(table):
    photo, box = load_photo(table[0]), table[1][1]["box"]
    (both,) = load_reader().read_crops(photo, [box], twice=True)
    for mirrored in (False, True):
        appearance, rows_px, probabilities = load_reader().glance(photo, box, mirrored=mirrored)
        assert probabilities.sum() == pytest.approx(1)
        assert rows_px @ probabilities == pytest.approx(both.section.centre_px(both.level[1])[1], abs=5)
        assert np.subtract(appearance.section.rim_px, both.section.rim_px) == pytest.approx(0, abs=5)


def test_only_a_box_that_leaves_doubt_gets_a_second_view(table, monkeypatch):
    views, view = [], Reader._view
    monkeypatch.setattr(
        Reader, "_view", lambda *given, mirrored: views.append(mirrored) or view(*given, mirrored)
    )
    photo, box = load_photo(table[0]), table[1][2]["box"]
    load_reader().read(photo, [box])
    assert views == [False]
    load_reader().read(replace(photo, image=photo.image.filter(ImageFilter.GaussianBlur(25))), [box])
    assert views == [False, False, True]


def test_a_faint_rival_to_a_plain_level_widens_its_range_and_does_not_hide_it(table):
    (appearance,) = load_reader().read(load_photo(table[0]), [table[1][2]["box"]])
    level = seen_level(replace(appearance, level=(0.05, 0.8, 0.85), level_quartiles=(0.77, 0.82)))
    assert level.along == 0.8
    assert level.height_shares[0] < 0.05


def test_a_box_reads_the_same_alone_as_among_others(table):
    photo, boxes = load_photo(table[0]), [truth["box"] for truth in table[1]]
    assert load_reader().read(photo, boxes)[2] == load_reader().read(photo, boxes[2:])[0]


@pytest.mark.parametrize(("reach", "widened"), [(0.03, 0.045), (0.15, 0.2175)])
def test_only_an_unsure_levels_range_is_widened_beyond_the_rims_own_error(table, reach, widened):
    (appearance,) = load_reader().read(load_photo(table[0]), [table[1][2]["box"]])
    low, _, high = seen_level(replace(appearance, level=(0.5 - reach, 0.5, 0.5 + reach))).height_shares
    assert [appearance.section.along(low), appearance.section.along(high)] == pytest.approx(
        [0.5 - widened, 0.5 + widened]
    )

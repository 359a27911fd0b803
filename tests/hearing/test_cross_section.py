import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ullage.hearing.cross_section import CrossSection


@given(st.floats(0.1, 1), st.floats(0.7, 1.4))
def test_the_levels_correct_a_rate_of_rise_that_is_misheard(mm_per_ml, rise_error):
    section, estimate = CrossSection(), np.zeros((6, 3), np.float32)
    estimate[1] = 30 * mm_per_ml * rise_error
    for risen_mm in np.arange(0, 90, 0.6):
        estimate[0] = 100 - risen_mm + np.array([-4, 0, 4])
        section.hear(estimate, risen_mm / mm_per_ml, 30)
    assert section.mm_per_ml == pytest.approx(mm_per_ml, rel=0.05)

import numpy as np
import pytest

from ullage.pouring.guidance import Guidance, Phase

TIMES_S = np.arange(0, 10, 0.064)


def spoken(lefts_s):
    """The guidance, and the times of each sound that it asks for."""
    guidance, times_s = Guidance(), {"tick": [], "nearly": [], "go-on": [], None: []}
    for time_s, left_s in zip(TIMES_S, lefts_s, strict=False):
        times_s[guidance.advance(time_s, left_s)].append(time_s)
    return guidance, times_s


def test_nearly_comes_once_about_1_5_s_before_the_stop_and_the_ticks_quicken():
    _, times_s = spoken(10 - TIMES_S)
    assert times_s["nearly"] == pytest.approx([8.5], abs=0.25)
    intervals_s = np.diff(times_s["tick"])
    assert (intervals_s[0], intervals_s[-1]) == pytest.approx((0.5, 0.25), abs=0.03)


def test_a_brief_scare_does_not_bring_nearly():
    _, times_s = spoken(np.where((TIMES_S > 2) & (TIMES_S < 2.25), 1.0, 10 - TIMES_S))
    assert times_s["nearly"] == pytest.approx([8.5], abs=0.25)


def test_nearly_is_withdrawn_when_the_pour_slows_and_is_said_again():
    _, times_s = spoken(np.where(TIMES_S < 2, 3 - TIMES_S, 10 - TIMES_S))
    assert times_s["nearly"] == pytest.approx([1.5, 8.5], abs=0.25)
    assert times_s["go-on"] == pytest.approx([2.3], abs=0.2)


def test_the_phase_tells_of_a_level_that_is_lost():
    assert Guidance().phase_at(1) is Phase.READY
    guidance, _ = spoken([9.0] * 16)
    assert [guidance.phase_at(time_s) for time_s in (1.2, 1.6)] == [Phase.FILLING, Phase.UNHEARD]

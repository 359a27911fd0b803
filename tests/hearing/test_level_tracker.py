import numpy as np
import pytest

from ullage.hearing.detection import Phase, PourDetector
from ullage.hearing.level_tracker import Level, LevelTracker
from ullage.hearing.model import Output
from ullage.hearing.spectrogram import STEP_S
from ullage.hearing.stream import Step


def output(pouring, *, level_mm=60.0, width_mm=10.0, diverted=0.0, rise=0.0):
    estimate = np.zeros((6, 3), np.float32)
    estimate[0] = level_mm - width_mm / 2, level_mm, level_mm + width_mm / 2
    estimate[1] = rise
    return Output(pouring, diverted, estimate)


def follow(outputs, powers=None):
    detector, tracker, levels = PourDetector(), LevelTracker(), []
    for each, power in zip(outputs, powers or [1.0] * len(outputs), strict=True):
        phase = detector.update(each)
        tracker.update(Step(0.0, phase, detector.pouring_s, each, np.full((1, 1), power), np.empty(0), False))
        levels.append(tracker.level)
    return tracker, levels


def test_a_moment_of_certainty_is_no_pour():
    detector = PourDetector()
    phases = [detector.update(output(probability)) for probability in (1, 0, 1, 0, 1, 1)]
    assert phases == [Phase.IDLE] * 5 + [Phase.POURING]


def test_the_level_that_is_held_is_the_last_sure_one():
    tracker, _ = follow([output(1)] * 20 + [output(0.6, level_mm=50), output(0.1, level_mm=20)])
    assert (tracker.level, tracker.estimate[0, 1]) == (Level.HELD, 60)


def test_a_long_pour_with_no_level_leaves_no_earlier_level_behind():
    _, levels = follow([output(1)] * 20 + [output(1, width_mm=100)] * 32 + [output(0)])
    assert [levels[19], levels[35], levels[-1]] == [Level.LIVE, Level.VAGUE, Level.UNKNOWN]


def test_a_level_outlasts_a_few_vague_steps_unless_they_rule_it_out():
    agreeing, disagreeing = output(1, level_mm=110, width_mm=110), output(1, level_mm=200, width_mm=200)
    assert follow([output(1)] * 20 + [agreeing] * 4)[1][-1] is Level.LIVE
    assert follow([output(1)] * 20 + [disagreeing])[1][-1] is Level.VAGUE


def test_vague_steps_that_admit_a_full_cup_soon_end_a_level():
    tracker, levels = follow([output(1)] * 20 + [output(1, width_mm=120)] * 8)
    assert levels[-1] is Level.VAGUE
    assert tracker.estimate[0, 0] < 10


def test_a_rising_level_is_smoothed_with_no_lag():
    true_mm = 100 - 10 * STEP_S * np.arange(100)
    heard_mm = true_mm + 3 * (-1) ** np.arange(100)
    tracker, _ = follow([output(1, level_mm=level_mm, rise=10) for level_mm in heard_mm])
    assert tracker.estimate[0, 1] == pytest.approx(true_mm[-1], abs=0.6)


def test_a_sound_that_stays_fairly_likely_becomes_a_pour_and_is_tentative_until_then():
    early, levels = follow([output(0.8)] * 3)
    assert (levels[-1], early.tentative[0, 1]) == (Level.UNKNOWN, 60)
    assert follow([output(0.8)] * 16)[1][-1] is Level.LIVE
    assert follow([output(0.6, width_mm=100)] * 200)[1][-1] is Level.UNKNOWN


@pytest.mark.parametrize(("power", "is_diverted"), [(2.0, True), (100.0, False)])
def test_a_stream_is_diverted_unless_a_far_louder_noise_may_be_drowning_it(power, is_diverted):
    tracker, _ = follow([output(1)] * 20 + [output(0, diverted=0.9)] * 6, [1.0] * 20 + [power] * 6)
    assert tracker.diverted == is_diverted

"""Pins what the shipped model does with real recordings of containers that it never heard.

The limits guard against getting worse, and are not the goals: they sit a little beyond the model's figures on a
sample of the recordings. `ullage evaluate` gives the full figures.
"""

from functools import partial

import numpy as np
import pytest

from ullage.learning.evaluation.sound import outcomes
from ullage.learning.evaluation.sound.bench import Bench, Comparison, Row
from ullage.learning.evaluation.sound.live_methods import listener_method
from ullage.learning.evaluation.sound.sources import DataFolder

SHIPPED = listener_method("shipped", None)


@pytest.fixture(scope="module")
def data(shared_data):
    return DataFolder(shared_data)


@pytest.fixture(scope="module")
def replay(data):
    """Replays every nth unseen recording of a kind in one case, and gives its outcomes."""

    def run(case, *, every, kind="cup"):
        sources = [each for each in data.sources if each.use == "unseen" and each.kind == kind]
        sources = [each for each in sources if each.is_measured or each.truth is None][::every]
        row = Row(case, lambda source: True, (case,), outcomes.on_target, "%")
        return Bench([Comparison(case, [row], [SHIPPED])], sources, data.noises).outcomes(row, SHIPPED)

    return run


@pytest.fixture(scope="module")
def cups(replay):
    return replay("untouched", every=2)


def values(measure, replayed):
    found = np.concatenate([measure(outcome) for outcome in replayed])
    assert len(found) >= 8
    return found


def test_the_level_is_close_in_the_second_half(cups):
    assert values(outcomes.level_error, cups).mean() < 4


def test_the_range_holds_the_truth_about_nine_times_in_ten_and_in_the_first_second(cups):
    holds = partial(outcomes.range_holds, "air_column_mm")
    assert 0.85 < values(holds, cups).mean() < 0.98
    assert values(partial(holds, within_s=1), cups).mean() > 0.85


def test_stops_land_close_and_seldom_claim_a_target_that_is_far(cups):
    assert values(outcomes.stop_error_mm, cups).mean() < 9
    assert np.median(values(outcomes.stop_error_mm, cups)) < 3.5
    assert values(partial(outcomes.stops_for, "target"), cups).mean() > 0.87
    assert values(outcomes.false_target, cups).mean() <= 0.015


def test_most_pours_from_empty_get_past_the_limit_on_blind_flow(replay):
    assert (
        values(partial(outcomes.stops_for, "target", driven=True), replay("from empty", every=4)).mean() > 0.7
    )


@pytest.mark.parametrize(
    ("case", "least"), [("junk", 0.75), ("clicks", 0.75), ("playback", 0.75), ("pump", 0.5), ("motor", 0.5)]
)
def test_a_bad_channel_or_a_machine_leaves_most_stops_on_target(replay, case, least):
    assert values(outcomes.on_target, replay(case, every=6)).mean() >= least


def test_sounds_with_no_container_seldom_get_a_level(replay):
    assert values(outcomes.reports_a_level, replay("untouched", every=6, kind="no container")).mean() < 0.12

import numpy as np
import pytest

from ullage.learning.datasets.spout_pours import SEEN, spout_pours
from ullage.learning.evaluation.sound.sources import Source
from ullage.learning.evaluation.sound.sweeps import SWEEPS
from ullage.learning.evaluation.sound.trials import Trial


@pytest.fixture(scope="module")
def pours(tmp_path_factory):
    return spout_pours(tmp_path_factory.mktemp("spout"), "validation")


@pytest.fixture(scope="module")
def whole(pours):
    return Trial.read(Source(pours[0].clip.path, "spout", "glass", truth=pours[0], is_measured=True))


def test_the_spout_fills_only_seen_containers_outside_the_test_and_at_a_steady_rate(pours):
    assert {pour.clip.container_id for pour in pours} == set(SEEN)
    for pour in pours:
        flow_ml_per_s = np.diff(pour.clip.container.liquid_ml(pour.level_mm)) / np.diff(pour.time_s)
        assert flow_ml_per_s == pytest.approx(flow_ml_per_s.mean(), rel=0.05)


@pytest.mark.parametrize("height_mm", [10, 40])
def test_a_cut_pour_starts_at_its_height(whole, height_mm):
    (trial,) = SWEEPS[f"Cut to start at {height_mm} mm of liquid"](whole)
    assert np.nanmax(trial.truth_mm) == pytest.approx(SEEN["glass"][0] - height_mm, abs=1)


def test_twice_as_far_from_the_cup_the_same_motor_is_6_db_louder_against_the_pour(whole):
    near, far = (SWEEPS[f"Simulated microphone at {m} m, near motor"](whole)[0] for m in (0.5, 1))
    before_the_flow = slice(round(0.4 * whole.sample_rate))
    assert far.samples[before_the_flow] == pytest.approx(
        2 * near.samples[before_the_flow], abs=0.1 * float(far.samples.std())
    )

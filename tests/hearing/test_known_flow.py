import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ullage
from ullage.hearing.flow_tracker import FlowTracker
from ullage.hearing.landing import Landing
from ullage.hearing.level_tracker import Level
from ullage.simulation.pour_sound import Setting, simulate_pour
from ullage.simulation.sound.noises import distraction
from ullage.simulation.sound.splash import TICK, TICK_S

RATE = 16_000
LAG_TICKS = 5
BOTTLE = ullage.Container.from_profile([(0, 66), (140, 66), (175, 28), (195, 28)])


def hear(pour, samples=None, *, flow_factor=1.0, estimate=False, **options):
    """A reading for each tick, by a listener that is told the flow as it leaves the spout."""
    listener = ullage.Listener(RATE, **options)
    leaving = np.append(pour.flow_ml_per_s[LAG_TICKS:], np.zeros(LAG_TICKS)) * flow_factor
    chunks = (pour.samples if samples is None else samples).reshape(-1, TICK)
    return [
        listener.feed(chunk, flow_ml_per_s=flow, flow_is_estimate=estimate)
        for chunk, flow in zip(chunks, leaving, strict=True)
    ]


def column(readings, name="air_column_mm"):
    return np.array([getattr(reading, name) for reading in readings], float)


def hiss(length):
    return np.random.default_rng(0).normal(0, 2e-5, length).astype(np.float32)


@given(st.lists(st.tuples(st.floats(0.001, 0.5), st.floats(0, 100)), min_size=1, max_size=30))
def test_all_that_left_the_spout_lands(spans):
    landing, time_s = Landing(0.0), 0.0
    for duration_s, flow_ml_per_s in [*spans, (1, 0)]:
        time_s += duration_s
        landing.record(time_s, flow_ml_per_s)
        landing.advance(time_s, 0.0)
    assert landing.landed_ml == pytest.approx(sum(duration_s * flow for duration_s, flow in spans), abs=1e-6)


def test_the_millilitres_are_the_sum_of_what_has_landed(steady_pour):
    poured_ml = column(hear(steady_pour), "poured_ml")
    landed_ml = np.cumsum(steady_pour.flow_ml_per_s) * TICK_S
    assert poured_ml[-1] == pytest.approx(landed_ml[-1])
    np.testing.assert_allclose(poured_ml[100:], landed_ml[100:], rtol=0.06)


def test_a_shut_valve_moves_no_level_whatever_is_heard(steady_pour):
    listener = ullage.Listener(RATE)
    for chunk in steady_pour.samples[: 100 * TICK].reshape(-1, TICK):
        listener.feed(chunk, flow_ml_per_s=57)
    readings = [
        listener.feed(chunk, flow_ml_per_s=0) for chunk in steady_pour.samples[100 * TICK :].reshape(-1, TICK)
    ]
    assert np.ptp(column(readings[25:])) == 0
    assert not any(reading.pouring or reading.rise_mm_per_s for reading in readings[25:])


@pytest.mark.parametrize("trouble", ["silence", "noise"])
@pytest.mark.parametrize("measured", [False, True])
def test_the_level_goes_on_truly_through_silence_and_noise(trouble, measured, steady_pour, tumbler):
    samples, lost = steady_pour.samples.copy(), slice(120 * TICK, 195 * TICK)
    if trouble == "silence":
        samples[lost] = hiss(75 * TICK)
    else:
        samples[lost] += 20 * distraction("fan", 75 * TICK_S, np.random.default_rng(1))
    readings = hear(steady_pour, samples, container=tumbler if measured else None)[120:195]
    np.testing.assert_allclose(column(readings), steady_pour.air_column_mm[120:195], atol=7)
    assert all(reading.pouring and not reading.fault for reading in readings)
    assert trouble == "noise" or readings[-1].unheard_s == pytest.approx(2.2, abs=0.4)


def test_a_level_that_rises_far_slower_than_the_flow_demands_is_a_fault(pour_into):
    pour = pour_into(to_mm=85, duration_s=8)
    assert not any(reading.fault for reading in hear(pour))
    assert "missing_cup" in [reading.fault for reading in hear(pour, flow_factor=6)[:160]]


def test_a_flow_that_is_never_heard_to_land_is_a_fault_and_gives_no_level(steady_pour):
    readings = hear(steady_pour, hiss(len(steady_pour.samples)))
    assert np.isnan(column(readings)).all()
    assert readings[190].fault == "missing_cup"


def test_an_estimated_flow_counts_only_while_a_pour_is_heard(steady_pour):
    assert hear(steady_pour, hiss(len(steady_pour.samples)), estimate=True)[-1].poured_ml == 0
    low_ml, high_ml = hear(steady_pour, estimate=True)[-1].poured_range_ml
    assert low_ml < steady_pour.flow_ml_per_s.sum() * TICK_S < high_ml


@pytest.mark.parametrize("flow", [-1, math.inf, math.nan, "30"])
def test_a_senseless_flow_is_an_error(flow):
    with pytest.raises(ullage.UllageError, match="flow_ml_per_s must be"):
        ullage.Listener(RATE).feed(np.zeros(256), flow_ml_per_s=flow)


def test_a_cup_that_starts_empty_has_a_fill_with_no_container(steady_pour, tumbler):
    listener = ullage.Listener(RATE, starts_empty=True)
    assert listener.feed(steady_pour.samples[:1_000]).fill == 0
    live = listener.feed(steady_pour.samples[1_000:])
    recording = ullage.listen(steady_pour.samples, RATE, starts_empty=True)
    for heard in (live, recording.pours[0]):
        assert heard.fill == pytest.approx(tumbler.fill(25), abs=0.05)
        assert heard.fill_range[0] < tumbler.fill(25) < heard.fill_range[1]
    true_fill = tumbler.fill(np.interp(recording.time_s, steady_pour.time_s, steady_pour.air_column_mm))
    np.testing.assert_allclose(recording.fill[15:], true_fill[15:], atol=0.06)


def test_the_fill_counts_what_was_poured_before_a_pause(steady_pour, tumbler):
    samples = np.insert(steady_pour.samples, 56_000, hiss(3 * RATE))
    live = ullage.Listener(RATE, starts_empty=True).feed(samples)
    whole = ullage.listen(samples, RATE, starts_empty=True).pours[-1]
    assert [live.fill, whole.fill] == pytest.approx([tumbler.fill(25)] * 2, abs=0.06)


def test_a_second_cup_does_not_inherit_the_liquid_of_the_first(steady_pour, pour_into, tumbler):
    samples = np.concatenate([steady_pour.samples, hiss(RATE), pour_into(to_mm=70).samples])
    assert ullage.Listener(RATE, starts_empty=True).feed(samples).fill == pytest.approx(
        tumbler.fill(70), abs=0.08
    )


def test_a_known_flow_gives_the_capacity_and_the_fill_of_a_bottle():
    ticks = 330
    flow = np.pad(np.full(ticks, 0.8 * BOTTLE.capacity_ml / (ticks * TICK_S)), 16)
    for seed in range(20_000_000, 20_000_003):
        last = hear(simulate_pour(BOTTLE, flow, setting=Setting(tap=True), seed=seed), starts_empty=True)[-1]
        assert last.capacity_ml == pytest.approx(BOTTLE.capacity_ml, rel=0.1)
        assert last.fill == pytest.approx(0.8, abs=0.08)


def test_a_level_that_was_heard_for_a_moment_is_not_carried_for_long():
    tracker = FlowTracker(None)
    estimate = np.array(
        [[65, 70, 75], [5, 7, 9], [70, 75, 80], [0, 1, 2], [0, 4, 8], [280, 300, 320]], np.float32
    )
    levels = []
    for step, heard in enumerate([Level.LIVE] + [Level.VAGUE] * 6):
        tracker.update(2.0 * (step + 1), 30.0, heard, estimate)
        levels.append(tracker.level)
    assert (levels[:3], levels[-2:]) == ([Level.LIVE] * 3, [Level.VAGUE] * 2)


@pytest.mark.parametrize(("heard_rise", "is_widened"), [(10, False), (4, True)])
def test_a_heard_level_that_lags_the_flow_widens_its_range_towards_the_brim(heard_rise, is_widened):
    """40 mL/s raises the level by 10 mm/s in a cylinder of 4 mL to the millimetre."""
    tracker, estimate = FlowTracker(None), np.zeros((6, 3), np.float32)
    estimate[1], estimate[2] = heard_rise, math.sqrt(16_000 / math.pi)
    for time_s in np.arange(1, 32) * 0.064:
        estimate[0] = 35 - heard_rise * time_s + np.array([-5, 0, 5])
        tracker.update(40 * time_s, 40, Level.LIVE, estimate.copy())
    widened_mm = estimate[0, 0] - tracker.estimate[0, 0]
    assert widened_mm > 6 if is_widened else widened_mm < 1

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ullage import Container, Listener, Reading, StopRule, UllageError
from ullage.geometry.unmeasured import Unmeasured
from ullage.hearing.decoding import read_sound

ML_PER_MM, DEPTH_MM = 4.0, 100.0
CUP = Container.frustum(height_mm=100, top_diameter_mm=80)


def exact(time_s, *, start_mm=DEPTH_MM, rise=10.0, doubt_mm=3.0, **changes):
    """What a perfect listener reads of a steady pour into a cylinder."""
    level_mm = max(start_mm - rise * time_s, 0)
    fields = {
        "pouring": True,
        "air_column_mm": level_mm,
        "air_column_range_mm": (max(level_mm - doubt_mm, 0), level_mm + doubt_mm),
        "liquid_ml": (DEPTH_MM - level_mm) * ML_PER_MM,
        "capacity_ml": DEPTH_MM * ML_PER_MM,
        "rise_mm_per_s": rise,
        "flow_ml_per_s": rise * ML_PER_MM,
        "poured_ml": (start_mm - level_mm) * ML_PER_MM,
    }
    return Reading(time_s, **fields | changes)


def first_stop(rule, reading_at, step_s=0.016):
    return next(filter(None, (rule.update(reading_at(time_s)) for time_s in np.arange(0, 200, step_s))))


def vague(time_s, low_mm, high_mm, *, pouring=True):
    middle_mm = low_mm + (high_mm - low_mm) / 3
    return Reading(time_s, pouring, vague_air_column_mm=middle_mm, vague_range_mm=(low_mm, high_mm))


@given(st.floats(10, 60), st.floats(2, 30), st.floats(0, 0.5))
def test_the_water_still_on_its_way_brings_the_level_to_the_target(target_mm, rise, lead_s):
    stop = first_stop(
        StopRule(air_column_mm=target_mm, lead_s=lead_s), lambda time_s: exact(time_s, rise=rise)
    )
    assert stop.reason == "target"
    assert DEPTH_MM - rise * (stop.time_s + lead_s) == pytest.approx(target_mm, abs=0.035 * rise)


@pytest.mark.parametrize(
    ("target", "time_s"), [({"fill": 0.5}, 3), ({"liquid_ml": 240}, 4), ({"add_ml": 240}, 6)]
)
def test_a_target_can_be_a_fill_a_volume_or_an_addition(target, time_s):
    stop = first_stop(StopRule(**target, lead_s=0), lambda time_s: exact(time_s, start_mm=80))
    assert (stop.reason, stop.time_s) == ("target", pytest.approx(time_s, abs=0.04))


def test_an_addition_counts_what_was_poured_before_a_pause():
    def reading_at(time_s):
        if 2 < time_s < 3.2:
            return Reading(time_s)
        return exact(time_s) if time_s <= 2 else exact(time_s, start_mm=112, poured_ml=40 * (time_s - 3.2))

    assert first_stop(StopRule(add_ml=200, lead_s=0), reading_at).time_s == pytest.approx(6.2, abs=0.06)


@given(
    st.sampled_from([{"air_column_mm": 0}, {"fill": 1}, {"add_ml": 5_000}]),
    st.floats(1, 12),
    st.floats(0, 0.5),
)
def test_the_brim_overrides_every_target_and_errs_early(target, doubt_mm, lead_s):
    stop = first_stop(StopRule(**target, lead_s=lead_s), lambda time_s: exact(time_s, doubt_mm=doubt_mm))
    assert stop.reason == "brim"
    assert DEPTH_MM - 10 * (stop.time_s + lead_s) > doubt_mm


@pytest.mark.parametrize(
    ("reading_at", "reason", "time_s"),
    [
        (lambda t: exact(t, start_mm=12), "past", 0.1),
        (Reading, "no_pour", 3),
        (lambda t: exact(t, start_mm=10, pouring=False), "no_pour", 3),
        (lambda t: exact(t) if t < 2 else Reading(t), "no_pour", 3.5),
        (lambda t: exact(t) if t < 7 else Reading(t), "unsure", 8),
        (lambda t: Reading(t, pouring=True), "unsure", 2),
        (lambda t: Reading(t, pouring=t > 2.9), "unsure", 4),
        (lambda t: exact(t, start_mm=10, doubt_mm=40), "brim", 0),
        (lambda t: exact(t, start_mm=40, doubt_mm=45 if t < 0.5 else 3), "target", 2),
        (lambda t: exact(t, doubt_mm=60), "unsure", 2),
        (lambda t: exact(t, air_column_mm=math.nan), "unsure", 2),
        (lambda t: exact(t, fault="dropped" if t > 1 else None), "fault", 1),
        (lambda t: vague(t, 0, 36), "brim", 0),
        (lambda t: exact(t, fault="missing_cup" if t > 1 else None), "fault", 1),
        (lambda t: exact(t, fault="muted" if t > 1 else None), "fault", 1),
        (lambda t: Reading(t, fault="muted"), "fault", 0.25),
        (lambda t: Reading(t, fault="muted") if t < 0.2 else exact(t), "target", 8),
        (lambda t: exact(t, rise=0.1), "timeout", 120),
    ],
)
def test_every_kind_of_trouble_stops_the_pour_with_its_reason(reading_at, reason, time_s):
    stop = first_stop(StopRule(air_column_mm=20, lead_s=0), reading_at)
    assert (stop.reason, stop.time_s) == (reason, pytest.approx(time_s, abs=0.07))


def test_a_fill_cannot_be_reached_without_a_container():
    stop = StopRule(fill=0.8).update(exact(0, liquid_ml=None, capacity_ml=None))
    assert stop.reason == "unsure"
    assert "container" in stop.message


def test_a_stop_stays_until_the_rule_is_reset():
    rule = StopRule(air_column_mm=20)
    stop = first_stop(rule, exact)
    assert rule.update(Reading(500)) is stop
    rule.reset()
    assert rule.update(Reading(500)) is None


@pytest.mark.parametrize(
    "options",
    [{}, {"fill": 80}, {"fill": 0.5, "add_ml": 9}, {"add_ml": math.nan}, {"air_column_mm": 20, "lead_s": -1}],
)
def test_a_senseless_target_is_refused(options):
    with pytest.raises(UllageError):
        StopRule(**options)


def test_by_default_the_stop_comes_half_a_second_early():
    assert first_stop(StopRule(air_column_mm=20), exact).time_s == pytest.approx(7.5, abs=0.05)


@pytest.mark.parametrize(
    ("target", "container", "cause"),
    [
        ({"fill": 0.8}, None, "give the container"),
        ({"liquid_ml": 100}, None, "give the container"),
        ({"air_column_mm": 200}, CUP, "100 mm deep"),
        ({"liquid_ml": 600}, CUP, "holds 503 mL"),
        ({"add_ml": 600}, CUP, "holds 503 mL"),
        ({"add_ml": 0}, None, "needs no pour"),
        ({"air_column_mm": 200}, Unmeasured(CUP.profile, 0.05), "100 mm deep"),
    ],
)
def test_a_target_that_cannot_be_told_or_reached_is_refused(target, container, cause):
    with pytest.raises(UllageError, match=cause):
        StopRule(**target).check(container)


def test_a_start_from_empty_or_an_unsure_size_makes_a_target_possible():
    assert StopRule(fill=0.8).check(None, starts_empty=True) is None
    assert StopRule(liquid_ml=600).check(Unmeasured(CUP.profile, 0.3)) is None


@pytest.mark.parametrize(
    ("target", "start_mm", "reason"),
    [
        ({"air_column_mm": 20}, 0, "past"),
        ({"air_column_mm": 20}, 14, "past"),
        ({"air_column_mm": 20}, 17, "target"),
        ({"fill": 0.5}, 43, "past"),
        ({"fill": 0.5}, 47, "target"),
        ({"liquid_ml": 200}, 43, "past"),
    ],
)
def test_a_level_first_heard_over_5_mm_beyond_the_target_is_past_it(target, start_mm, reason):
    stop = first_stop(StopRule(**target), lambda time_s: exact(time_s, start_mm=start_mm))
    assert stop.reason == reason
    assert stop.time_s < 0.15


@pytest.mark.parametrize("wrong_s", [0, 0.512, 3.2])
def test_one_wrong_reading_at_the_target_does_not_end_the_pour(wrong_s):
    def reading_at(time_s):
        is_wrong = wrong_s <= time_s < wrong_s + 0.064
        return exact(time_s, start_mm=20 + 10 * time_s if is_wrong else DEPTH_MM)

    stop = first_stop(StopRule(air_column_mm=20, lead_s=0), reading_at)
    assert (stop.reason, stop.time_s) == ("target", pytest.approx(8, abs=0.05))


def test_a_level_that_keeps_being_lost_is_never_the_target():
    def reading_at(time_s):
        return exact(time_s, start_mm=45, doubt_mm=14) if time_s % 0.5 < 0.35 else vague(time_s, 10, 70)

    assert first_stop(StopRule(air_column_mm=30), reading_at).reason == "unsure"


@pytest.mark.parametrize("step_s", [0.016, 0.1, 0.25])
@pytest.mark.parametrize("lead_s", [0, 0.5, 1])
@pytest.mark.parametrize(
    ("reading_at", "reason"), [(Reading, "no_pour"), (lambda t: vague(t, 0, 120), "unsure")]
)
def test_a_driven_flow_runs_blind_for_at_most_1_5_s_with_its_lead(reading_at, reason, lead_s, step_s):
    stop = first_stop(StopRule(air_column_mm=20, lead_s=lead_s, drives_flow=True), reading_at, step_s)
    assert stop.reason == reason
    assert 1.5 - step_s - 1e-9 <= stop.time_s + lead_s <= 1.5


def test_an_explicit_wait_overrides_the_limit_on_blind_flow():
    stop = first_stop(StopRule(air_column_mm=20, wait_s=3, drives_flow=True), Reading)
    assert (stop.reason, stop.time_s) == ("no_pour", pytest.approx(3, abs=0.02))


def test_a_vague_level_that_rules_out_a_full_cup_lets_the_flow_go_on():
    rule = StopRule(air_column_mm=20, drives_flow=True)
    assert first_stop(rule, lambda t: vague(t, 50, 180) if t < 1.9 else exact(t)).reason == "target"


@pytest.mark.parametrize(
    ("target", "reason"),
    [({"air_column_mm": 20}, "target"), ({"air_column_mm": 45}, "unsure"), ({"add_ml": 300}, "unsure")],
)
def test_a_first_level_may_be_long_in_coming_only_while_the_target_is_surely_ahead(target, reason):
    stop = first_stop(StopRule(**target, lead_s=0), lambda t: vague(t, 40, 280) if t < 5 else exact(t))
    assert stop.reason == reason


@pytest.mark.parametrize(("low_mm", "reason"), [(50, "target"), (5, "no_pour")])
def test_a_sound_that_is_only_likely_to_be_a_driven_pour_counts_if_it_shows_room(low_mm, reason):
    rule = StopRule(air_column_mm=20, drives_flow=True)
    stop = first_stop(rule, lambda t: vague(t, low_mm, 180, pouring=False) if t < 2 else exact(t))
    assert stop.reason == reason


def test_room_that_later_readings_do_not_bear_out_is_soon_taken_back():
    rule = StopRule(air_column_mm=20, drives_flow=True)
    stop = first_stop(rule, lambda t: exact(t, start_mm=150) if t < 1.5 else vague(t, 0, 180))
    assert (stop.reason, stop.time_s) == ("unsure", pytest.approx(2.1, abs=0.05))


def test_a_vague_level_that_shows_room_to_spare_does_not_end_a_tracked_pour():
    rule = StopRule(air_column_mm=20, drives_flow=True)
    assert first_stop(rule, lambda t: vague(t, 50, 280) if 1 < t < 4 else exact(t)).reason == "target"


@pytest.mark.parametrize(("silent_until_s", "reason"), [(6, "target"), (99, "unsure")])
def test_a_level_that_only_a_known_flow_carries_is_stopped_at_but_not_claimed(silent_until_s, reason):
    def reading_at(time_s):
        return exact(time_s, unheard_s=time_s - 4 if 4 < time_s < silent_until_s else 0)

    stop = first_stop(StopRule(air_column_mm=20, drives_flow=True), reading_at)
    assert (stop.reason, stop.time_s) == (reason, pytest.approx(7.5, abs=0.05))


def test_a_driven_flow_stops_soon_after_the_pour_is_lost():
    stop = first_stop(
        StopRule(air_column_mm=20, drives_flow=True), lambda t: exact(t) if t < 3 else Reading(t)
    )
    assert (stop.reason, stop.time_s) == ("no_pour", pytest.approx(3.6, abs=0.05))


@pytest.mark.parametrize("shape_is_known", [False, True])
@pytest.mark.parametrize("flow_ml_per_s", [10, 40, 80])
def test_a_bottle_is_stopped_before_its_neck_can_overflow(flow_ml_per_s, shape_is_known):
    bottle = Container.from_profile([(0, 65), (160, 65), (190, 24), (220, 24)])

    def reading_at(time_s):
        level_mm = bottle.air_column_mm(flow_ml_per_s * time_s)
        rise = flow_ml_per_s / (math.pi / 4_000 * bottle.diameter_mm(level_mm) ** 2)
        least_ml, room_ml, most_ml = bottle.capacity_ml - bottle.liquid_ml(level_mm + np.array([-3, 0, 3]))
        known = {"room_ml": room_ml, "room_range_ml": (least_ml, most_ml)}
        return Reading(
            time_s,
            pouring=True,
            air_column_mm=level_mm,
            air_column_range_mm=(level_mm - 3, level_mm + 3),
            rise_mm_per_s=rise,
            flow_ml_per_s=flow_ml_per_s,
            mouth_mm=24,
            mouth_range_mm=(24, 24) if shape_is_known else (20, 30),
            **(known if shape_is_known else {}),
        )

    stop = first_stop(StopRule(air_column_mm=20), reading_at)
    fill = flow_ml_per_s * (stop.time_s + 0.5) / bottle.capacity_ml
    assert (0.95 if shape_is_known else 0.5) < fill < 1


def test_a_fill_needs_no_volumes_after_a_start_from_empty():
    def reading_at(time_s):
        return exact(time_s, liquid_ml=None, capacity_ml=None, fill=time_s / 10)

    stop = first_stop(StopRule(fill=0.8), reading_at)
    assert (stop.reason, stop.time_s) == ("target", pytest.approx(7.5, abs=0.05))


def test_an_addition_leaves_out_what_the_listener_counted_before():
    def reading_at(time_s):
        return Reading(0, poured_ml=300) if time_s == 0 else exact(time_s, poured_ml=300 + 40 * time_s)

    assert first_stop(StopRule(add_ml=200, lead_s=0), reading_at).time_s == pytest.approx(5, abs=0.05)


def seen(time_s, *, from_s=0.0, start_mm=DEPTH_MM, **changes):
    """What a camera reads of a pour that begins at `from_s`. It takes a moment to notice the rise."""
    rising = time_s > from_s + 0.8
    level_mm = start_mm - 10 * max(0, time_s - from_s)
    fields = {"seen": True, "pouring": rising, "rise_mm_per_s": 10 * rising, "flow_ml_per_s": 40 * rising}
    return exact(time_s, start_mm=level_mm + 10 * time_s, **fields | changes)


@pytest.mark.parametrize("drives_flow", [False, True])
@pytest.mark.parametrize(
    ("reading_at", "reason", "time_s"),
    [
        (lambda t: seen(t, from_s=0.5), "target", 5),
        (lambda t: seen(t, air_column_range_mm=(50 - 5 * t, 200 - 20 * t)), "target", 4.5),
        (lambda t: seen(t, from_s=99, start_mm=30), "past", 0),
        (lambda t: seen(t, from_s=99, start_mm=48), "target", 0),
        (lambda t: seen(t, from_s=99, start_mm=90 + 0.3 * math.sin(9 * t)), "no_pour", 3),
        (lambda t: Reading(t, seen=True), "unsure", 3),
        (lambda t: seen(t) if t < 2 else Reading(t, seen=True), "unsure", 2.5),
    ],
)
def test_the_same_rule_serves_ten_readings_a_second_by_eye(reading_at, reason, time_s, drives_flow):
    stop = first_stop(StopRule(fill=0.5, drives_flow=drives_flow), reading_at, step_s=0.1)
    assert (stop.reason, stop.time_s) == (reason, pytest.approx(time_s, abs=0.11))
    assert "heard" not in stop.message


@pytest.mark.parametrize("lead_s", [0, 0.25, 0.5])
def test_a_real_pour_that_is_misheard_at_first_is_not_on_target_with_100_mm_left(lead_s, shared_data):
    samples, rate = read_sound(shared_data / "sound-of-water/videos/VID_20240323_002414_2.8_17.9.mp4")
    rule, listener = StopRule(air_column_mm=20, lead_s=lead_s), Listener(rate)
    stops = (rule.update(listener.feed(samples[at : at + 768])) for at in range(0, len(samples), 768))
    stop = next(filter(None, stops))
    assert stop.reason != "target" or stop.time_s > 9


@pytest.mark.parametrize("was_tracked", [False, True])
def test_a_moments_level_after_a_long_vague_stretch_is_not_the_target(was_tracked):
    def reading_at(time_s):
        has_level = 1.5 < time_s < 2.1 or (was_tracked and time_s < 0.3)
        return exact(time_s, start_mm=40, doubt_mm=12) if has_level else vague(time_s, 10, 170)

    assert first_stop(StopRule(air_column_mm=20, lead_s=0.25), reading_at).reason != "target"


@pytest.mark.parametrize(("doubt_mm", "reason"), [(5, "target"), (18, "unsure")])
def test_a_level_that_is_lost_just_short_of_the_target_is_claimed_only_if_it_was_sharp(doubt_mm, reason):
    rule = StopRule(air_column_mm=40, lead_s=0)
    assert first_stop(rule, lambda t: exact(t, doubt_mm=doubt_mm) if t < 5.7 else Reading(t)).reason == reason

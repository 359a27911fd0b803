from pathlib import Path

import numpy as np
import pytest
from scipy.signal import resample_poly

import ullage
from ullage.geometry.unmeasured import SeenShape
from ullage.simulation.sound.noises import KINDS, distraction

RATE = 16_000


def hear(samples, rate=RATE, **options):
    """A reading every 64 ms."""
    listener, size = ullage.Listener(rate, **options), 0.064 * rate
    edges = np.ceil(np.arange(1, len(samples) / size) * size).astype(int)
    return [listener.feed(chunk) for chunk in np.split(samples, edges)[:-1]]


def column(readings, name="air_column_mm"):
    return np.array([getattr(reading, name) for reading in readings], float)


def late_error_mm(readings, pour, delay_s=0.0):
    truth_mm = np.interp(column(readings, "time_s") - delay_s, pour.time_s, pour.air_column_mm)
    return np.abs(column(readings) - truth_mm)[
        column(readings, "time_s") - delay_s > pour.time_s[-1] / 2
    ].mean()


@pytest.fixture(scope="module")
def clean(steady_pour):
    return hear(steady_pour.samples)


def test_it_follows_a_pour_into_a_cup_that_it_knows_nothing_of(clean, steady_pour):
    assert late_error_mm(clean, steady_pour) < 4
    assert [clean[step].pouring for step in (3, 60, -1)] == [False, True, False]
    assert clean[3].air_column_mm is None
    assert clean[60].liquid_ml is None


def test_it_tells_the_rise_the_mouth_the_volume_and_the_time_left(clean, steady_pour, tumbler):
    reading = clean[70]
    level_mm = np.interp(reading.time_s, steady_pour.time_s, steady_pour.air_column_mm)
    left_s = steady_pour.time_s[np.argmax(steady_pour.air_column_mm <= 30)] - reading.time_s
    assert reading.rise_mm_per_s == pytest.approx(95 / 6, rel=0.2)
    assert reading.mouth_mm == pytest.approx(72, rel=0.15)
    assert reading.poured_ml == pytest.approx(tumbler.liquid_ml(level_mm), rel=0.3)
    assert reading.time_until_s(air_column_mm=30) == pytest.approx(left_s, abs=0.5)
    sooner_s, later_s = reading.time_until_range_s(air_column_mm=30)
    assert sooner_s < left_s < later_s


def test_a_container_adds_millilitres_and_fill(steady_pour, tumbler):
    last = hear(steady_pour.samples, container=tumbler)[-1]
    assert last.liquid_ml == pytest.approx(tumbler.liquid_ml(25), abs=20)
    assert last.fill == pytest.approx(last.liquid_ml / tumbler.capacity_ml)
    assert last.rise_mm_per_s == 0


def test_any_chunking_gives_the_same_readings_even_through_a_reused_buffer(steady_pour):
    samples, listener, buffer = (
        steady_pour.samples[:60_000],
        ullage.Listener(RATE),
        np.empty(60_000, np.float32),
    )
    for chunk in np.split(samples, np.sort([5, 5, *np.random.default_rng(0).integers(60_000, size=200)])):
        buffer[: len(chunk)] = chunk
        reading = listener.feed(buffer[: len(chunk)])
    whole = ullage.Listener(RATE).feed(samples)
    assert (reading.time_s, reading.pouring) == (3.75, True)
    assert reading.air_column_range_mm == pytest.approx(whole.air_column_range_mm, abs=0.01)


def test_two_listeners_share_no_state(steady_pour, clean):
    one, other = ullage.Listener(RATE), ullage.Listener(RATE)
    for chunk in steady_pour.samples[: 60 * 1_024].reshape(60, -1):
        other.feed(chunk[::-1] * 3)
        reading = one.feed(chunk)
    assert reading == clean[59]


TIME_S = np.arange(10 * RATE) / RATE
SAME_SOUND = {
    "int16": lambda x: (x / np.abs(x).max() * 30_000).astype(np.int16),
    "int32": lambda x: (x * 2**31).astype(np.int32),
    "float64": lambda x: x.astype(np.float64),
    "a list of integers": lambda x: np.array((x / np.abs(x).max() * 30_000).astype(int).tolist()),
    "30 dB quieter": lambda x: x / 31.6,
    "DC offset": lambda x: x + 0.2,
    "a dead channel": lambda x: np.column_stack([0 * x, x]),
    "an inverted channel": lambda x: np.column_stack([x, -x]),
}


@pytest.mark.parametrize("change", SAME_SOUND)
def test_the_same_sound_in_another_form_gives_the_same_level(change, steady_pour, clean):
    readings = hear(SAME_SOUND[change](steady_pour.samples))
    # Step 103 is the flow's fading end, which may fall either side of a threshold.
    np.testing.assert_allclose(*(np.delete(column(each), 103)[25:] for each in (readings, clean)), atol=0.3)
    assert not any(reading.fault for reading in readings)


@pytest.mark.parametrize("mains_hz", [50, 60])
def test_mains_hum_as_loud_as_the_pour_leaves_the_level(mains_hz, steady_pour, clean):
    samples = steady_pour.samples
    hum = sum(np.sin(2 * np.pi * mains_hz * n * TIME_S[: len(samples)]) / n**2 for n in (1, 2, 3, 5))
    assert np.abs(column(hear(samples + hum * samples.std() / hum.std())) - column(clean))[25:].mean() < 1.5


@pytest.mark.parametrize("rate", [22_050, 44_100, 48_000, 192_000])
def test_every_rate_gives_the_same_level(rate, steady_pour, clean):
    readings = hear(resample_poly(steady_pour.samples, rate, RATE, window=("kaiser", 3)), rate)
    assert np.abs(column(readings)[25:100] - column(clean)[25:100]).mean() < 1


def test_8_khz_works_with_a_range_that_admits_what_was_lost(pour_into):
    widths = {}
    for rate in (8_000, RATE):
        pours = [pour_into(seed=20_000_000 + seed) for seed in range(6)]
        heard = [hear(resample_poly(pour.samples, rate, RATE), rate) for pour in pours]
        assert np.mean([late_error_mm(*pair) for pair in zip(heard, pours, strict=True)]) < 5
        widths[rate] = np.mean([np.ptp(each.air_column_range_mm) for some in heard for each in some[55:]])
    assert widths[8_000] > widths[RATE]


def junk(kind, length):
    rng = np.random.default_rng(0)
    if kind == "noise":
        return rng.uniform(-0.9, 0.9, length)
    if kind == "clipped noise":
        return rng.normal(0, 1, length).clip(-1, 1)
    if kind == "clicks":
        return 0.8 * (rng.random(length) < 20 / RATE)
    return 30 * distraction("voice", length / RATE, rng)


@pytest.mark.parametrize("kind", ["noise", "clipped noise", "clicks", "a loudspeaker"])
@pytest.mark.parametrize(("channels", "place"), [(2, 0), (2, 1), (5, 4)])
def test_a_junk_channel_is_passed_over_with_no_option_given(kind, channels, place, steady_pour, clean):
    sound = np.column_stack([steady_pour.samples] * channels)
    sound[:, place] = junk(kind, len(sound))
    readings = hear(sound)
    np.testing.assert_allclose(column(readings)[25:], column(clean)[25:], atol=1)
    assert not any(reading.fault for reading in readings)


def test_one_channel_can_be_picked(steady_pour, pour_into, clean):
    both = np.column_stack([pour_into(from_mm=60).samples, steady_pour.samples])
    np.testing.assert_allclose(column(hear(both, channel=1)), column(clean), atol=0.01)


def test_clipping_is_a_fault_in_the_channel_that_hears_the_pour(steady_pour):
    sound = np.column_stack([junk("clicks", len(steady_pour.samples)), steady_pour.samples])
    sound[48_000:, 1] = np.clip(sound[48_000:, 1] / sound[48_000:50_000, 1].std(), -1, 1)
    faults = [reading.fault for reading in hear(sound)]
    assert (set(faults[:46]), faults[48]) == ({None}, "clipping")


@pytest.mark.parametrize("chunk_size", [160, 1_024, 3_000])
def test_exact_zeros_are_a_muted_microphone_at_once_or_within_a_quarter_second(chunk_size, steady_pour):
    sound = np.concatenate(
        [np.zeros(6_000), steady_pour.samples[1:24_001], np.zeros(12_000), np.full(6_000, 1e-4)]
    )
    listener = ullage.Listener(RATE)
    for start in range(0, len(sound), chunk_size):
        reading = listener.feed(sound[start : start + chunk_size])
        if reading.time_s <= 0.375 or 1.875 + 0.25 <= reading.time_s <= 2.625:
            assert reading.fault == "muted"
        elif reading.time_s <= 1.875 + 0.15 or reading.time_s > 2.625 + 0.2:
            assert reading.fault is None


def test_reset_begins_another_cup(steady_pour):
    listener = ullage.Listener(RATE)
    assert listener.feed(steady_pour.samples).air_column_mm == pytest.approx(25, abs=6)
    listener.reset()
    reading = listener.feed(steady_pour.samples[:4_000])
    assert (reading.air_column_mm, reading.time_s) == (None, (len(steady_pour.samples) + 4_000) / RATE)


def test_a_model_of_format_1_still_follows_a_pour(steady_pour):
    stored = Path(__file__).parents[1] / "stored" / "listener-format-1.ullage"
    readings = hear(steady_pour.samples, model=stored, starts_empty=True)
    assert late_error_mm(readings, steady_pour) < 4
    assert readings[-1].fill == pytest.approx(0.77, abs=0.08)
    assert ullage.listen(steady_pour.samples, RATE, model=stored).pours[0].air_column_mm == pytest.approx(
        25, abs=4
    )


@pytest.mark.parametrize("kind", ["silence", *KINDS])
def test_other_sounds_give_no_level(kind):
    samples = np.zeros(15 * RATE) if kind == "silence" else distraction(kind, 15, np.random.default_rng(77))
    readings = hear(samples)
    assert column(readings, "pouring").mean() < 0.02
    assert np.isnan(column(readings)).all()


@pytest.mark.parametrize(("from_mm", "to_mm"), [(70, 25), (120, 70)])
def test_it_assumes_neither_an_empty_start_nor_a_full_end(from_mm, to_mm, pour_into):
    pour = pour_into(from_mm=from_mm, to_mm=to_mm)
    assert late_error_mm(hear(pour.samples), pour) < 5


@pytest.mark.parametrize("pause_s", [3.072, 20.48])
def test_the_level_holds_through_a_pause_and_is_heard_afresh(pause_s, steady_pour):
    quiet = np.random.default_rng(0).normal(0, 2e-5, round(pause_s * RATE))
    readings = hear(np.insert(steady_pour.samples, 30 * 1_024, quiet))
    resumed = 30 + round(pause_s / 0.064)
    assert not any(reading.pouring for reading in readings[42:resumed])
    held_mm = np.interp(1.92, steady_pour.time_s, steady_pour.air_column_mm)
    np.testing.assert_allclose(column(readings[42:resumed]), held_mm, atol=8)
    assert late_error_mm(readings, steady_pour, pause_s) < 4


def test_a_second_cup_does_not_inherit_the_level_of_the_first(steady_pour, pour_into):
    second = pour_into(ullage.Container.frustum(height_mm=150, top_diameter_mm=65), to_mm=80, seed=20_000_004)
    readings = hear(np.concatenate([steady_pour.samples, second.samples]))
    flowing = [each for each in readings if each.pouring and each.time_s > steady_pour.time_s[-1] + 0.5]
    assert np.nanmin(column(flowing)) > 65
    assert late_error_mm(readings, second, steady_pour.time_s[-1]) < 6


def test_it_follows_a_pour_that_lasts_a_minute(pour_into):
    pour = pour_into(duration_s=60)
    assert late_error_mm(hear(pour.samples), pour) < 6


@pytest.mark.parametrize("fault", ["dropped", "clipping", "invalid"])
def test_a_fault_is_reported_at_once_and_then_passes(fault, steady_pour, clean):
    listener, (before, bad, after) = (
        ullage.Listener(RATE),
        np.split(steady_pour.samples.copy(), [30_000, 31_000]),
    )
    assert listener.feed(before).fault is None
    spoiled = {
        "dropped": bad,
        "clipping": np.clip(bad / bad.std(), -1, 1),
        "invalid": np.append(bad, [np.nan, np.inf]),
    }
    assert listener.feed(spoiled[fault], dropped=fault == "dropped").fault == fault
    last = listener.feed(after)
    assert last.fault is None
    assert last.air_column_mm == pytest.approx(clean[-1].air_column_mm, abs=5)


def test_a_fault_early_in_a_long_chunk_is_not_missed(steady_pour):
    assert ullage.Listener(RATE).feed(np.insert(steady_pour.samples, 9, np.nan)).fault == "invalid"


@pytest.mark.parametrize(
    ("options", "chunk", "cause"),
    [
        ({"sample_rate": 48}, [0.0], "sample rate"),
        ({}, b"\0\0", "frombuffer"),
        ({}, np.zeros((2, 1_000)), "transpose"),
        ({"channel": 2}, np.zeros((100, 2)), "no channel 2"),
        ({"model": __file__}, [0.0], "not a whole Ullage model"),
    ],
)
def test_a_mistake_is_named(options, chunk, cause):
    with pytest.raises(ullage.UllageError, match=cause):
        ullage.Listener(**{"sample_rate": RATE} | options).feed(chunk)


@pytest.mark.parametrize(("seen_fill", "believed_fill"), [(0.12, 0.0), (0.7, 0.7)])
def test_a_start_from_empty_overrules_a_photo_unless_that_surely_shows_liquid(seen_fill, believed_fill):
    cup = ullage.Container.frustum(height_mm=100, top_diameter_mm=80)
    glass = SeenShape(cup.profile, seen_fill=seen_fill, seen_fill_range=(seen_fill - 0.1, seen_fill + 0.1))
    listener = ullage.Listener(RATE, container=glass, starts_empty=True)
    assert listener.feed([]).fill == pytest.approx(believed_fill)
    listener.reset()
    assert listener.feed([]).fill == 0

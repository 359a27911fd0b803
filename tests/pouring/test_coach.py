from itertools import groupby

import numpy as np
import pytest
from scipy.signal import resample_poly

import ullage
from ullage.apps.web.server import STATIC
from ullage.apps.web.words import SOUNDS
from ullage.hearing.decoding import read_sound
from ullage.learning.datasets.labelled_pours import measured
from ullage.learning.datasets.sound_of_water import load_clips
from ullage.pouring.coach import Coach
from ullage.simulation.sound.noises import distraction

RATE = 16_000
ROOM = np.random.default_rng(0).normal(0, 1e-4, 8 * RATE).astype(np.float32)


def clip(name):
    return read_sound(STATIC / "sounds" / f"{name}.wav")[0][:, 0]


def follow(samples, *, gain=0.0, rate=RATE, chunk=512, **options):
    """Every update, with what the page says fed back into the microphone at `gain`."""
    coach, sound, updates = Coach(rate, **options), np.concatenate([samples, 0 * samples]), []
    for start in range(0, len(samples), chunk):
        for update in coach.feed(sound[start : start + chunk].clip(-1, 1)):
            updates.append(update)
            for name in update.say if gain and not update.stop else ():
                sound[start + 2 * chunk :][: len(clip(name))] += gain * clip(name)
    assert {name for update in updates for name in update.say} <= set(SOUNDS)
    return updates


def words(updates):
    return [word for word, _ in groupby(word for update in updates for word in update.say)]


def after_ready(samples):
    """The sound, from 1.5 s into a quiet room. The room goes on for 5 s after it."""
    padded = np.pad(samples, (round(1.5 * RATE), 5 * RATE))
    return padded + np.resize(ROOM, len(padded))


@pytest.fixture(scope="module")
def brimming(pour_into):
    return pour_into(to_mm=0, duration_s=8)


@pytest.fixture(scope="module")
def stop_s(brimming):
    return follow(brimming.samples)[-1].stop.time_s


@pytest.mark.parametrize(("stop_at_mm", "reaction_s"), [(30, 1), (15, 0.3), (30, 2)])
def test_stop_is_said_one_reaction_before_the_target(brimming, stop_at_mm, reaction_s):
    updates = follow(brimming.samples, air_column_mm=stop_at_mm, reaction_s=reaction_s)
    assert words(updates) == ["ready", "tick", "nearly", "tick", "stop", "full"]
    landed_mm = np.interp(updates[-1].stop.time_s + reaction_s, brimming.time_s, brimming.air_column_mm)
    assert landed_mm == pytest.approx(stop_at_mm, abs=12)


@pytest.mark.parametrize(
    ("rate", "chunk"), [(16_000, 16_000), (44_100, 1_411), (48_000, 128), (192_000, 50_000)]
)
def test_the_rate_and_the_chunks_change_nothing(brimming, stop_s, rate, chunk):
    updates = follow(resample_poly(brimming.samples, rate, RATE), rate=rate, chunk=chunk)
    assert updates[-1].stop.time_s == pytest.approx(stop_s, abs=0.15)
    assert np.diff([update.reading.time_s for update in updates]) == pytest.approx(0.064, abs=1e-4)


def test_its_own_voice_barely_moves_the_stop(brimming, stop_s):
    gain = 10 * brimming.samples.std() / clip("nearly").std()
    updates = follow(brimming.samples, gain=gain)
    assert "nearly" in words(updates)
    assert updates[-1].stop.time_s == pytest.approx(stop_s, abs=0.5)


def test_its_own_ready_is_no_pour_and_no_fault_even_when_it_overloads_the_microphone():
    updates = follow(ROOM, gain=5)
    assert words(updates) == ["ready", "stop", "no-pour"]
    assert not any(update.reading.pouring for update in updates)


def test_its_own_nearly_is_no_fault_even_when_it_overloads_the_microphone(brimming):
    heard_at = next(update.reading.time_s for update in follow(brimming.samples) if update.say == ("nearly",))
    sound = brimming.samples.copy()
    sound[round((heard_at + 0.1) * RATE) :][: len(clip("nearly"))] += 5 * clip("nearly")
    stop = follow(sound)[-1].stop
    assert stop.reason != "fault"
    assert np.interp(stop.time_s + 1, brimming.time_s, brimming.air_column_mm) > 15


def test_splashing_with_no_cup_is_named():
    splashes = [np.pad(distraction("rain", 7, np.random.default_rng(seed)), (RATE, 0)) for seed in range(12)]
    ends = [follow(ROOM + splash)[-1] for splash in splashes]
    named = [end for end in ends if end.say[-1] in ("no-cup", "little-room") and end.stop.time_s < 4]
    assert len(named) >= 9


def test_ticks_end_with_the_pour_and_stop_follows(brimming):
    updates = follow(np.concatenate([brimming.samples[: 3 * RATE], ROOM]))
    ticks_s = [update.reading.time_s for update in updates if update.say == ("tick",)]
    assert 2 < max(ticks_s) < 3.7
    assert updates[-2].phase == "unheard"
    assert updates[-1].say == ("stop", "pour-ended") and updates[-1].stop.time_s < 5.5


@pytest.mark.parametrize(("spoilt", "reason"), [(np.nan, "garbled"), (1.0, "too-loud")])
def test_faulty_sound_says_stop_at_once_and_is_named(brimming, spoilt, reason):
    sound = brimming.samples.copy()
    sound[2 * RATE : 2 * RATE + 800] = spoilt
    last = follow(sound)[-1]
    assert last.say == ("stop", reason)
    assert last.stop.time_s < 2.1


def test_a_channel_can_be_picked_out_of_junk(brimming, stop_s):
    junk = np.random.default_rng(0).uniform(-1, 1, len(brimming.samples))
    stereo = np.column_stack([junk, brimming.samples])
    assert follow(stereo, channel=1)[-1].stop.time_s == stop_s
    assert "tick" not in words(follow(stereo, channel=0))


@pytest.mark.parametrize("residue", ["zeros", "an offset", "the last bit"])
def test_a_microphone_that_dies_is_named_within_0_4_s(brimming, residue):
    sound = brimming.samples + np.resize(3 * ROOM, len(brimming.samples))
    flicker = np.random.default_rng(0).integers(-1, 2, len(sound) - 3 * RATE) / 32_768
    sound[3 * RATE :] = {"zeros": 0, "an offset": 0.01, "the last bit": flicker}[residue]
    last = follow(sound)[-1]
    assert (last.say, last.stop.time_s < 3.4) == (("stop", "muted"), True)


def test_an_alarm_is_never_later_than_the_stop_by_much_and_allows_for_a_hitch(brimming):
    *updates, last = follow(brimming.samples)
    patience_s = np.array([update.alarm.time_s - update.reading.time_s for update in updates])
    far_off = np.array([update.reading.time_s < last.stop.time_s - 1 for update in updates])
    assert patience_s[far_off].min() > 0.5
    assert max(update.alarm.time_s for update in updates) < last.stop.time_s + 0.4
    assert updates[-1].alarm.say == last.say == ("stop", "full")


def test_a_top_up_is_stopped_before_its_level_is_sure(pour_into):
    mug = ullage.Container.frustum(height_mm=95, top_diameter_mm=80)
    pours = [
        pour_into(mug, from_mm=22, to_mm=0, duration_s=2.5, seed=20_000_000 + seed) for seed in range(10)
    ]
    updates = [follow(after_ready(pour.samples)) for pour in pours]
    # The flow begins 2 s into the stream.
    assert np.median([each[-1].stop.time_s for each in updates]) < 2.5
    assert sum(words(each) == ["ready", "stop", "little-room"] for each in updates) >= 8


def test_settings_that_leave_no_room_are_named(brimming):
    # The tumbler is 120 mm deep, and fills by 30 mm in this reaction.
    assert words(follow(after_ready(brimming.samples), air_column_mm=110, reaction_s=2))[-1] == "no-room"


def test_an_unmeasured_cup_is_filled_to_a_share(brimming, tumbler):
    last = follow(after_ready(brimming.samples), fill=0.8)[-1]
    landed_mm = np.interp(last.stop.time_s - 1.5 + 1, brimming.time_s, brimming.air_column_mm)
    assert last.say == ("stop", "full")
    assert tumbler.liquid_ml(landed_mm) / tumbler.capacity_ml == pytest.approx(0.8, abs=0.08)


def test_a_share_keeps_clear_of_the_rim(pour_into):
    pour = pour_into(to_mm=0, duration_s=14)
    last = follow(after_ready(pour.samples), fill=0.97)[-1]
    assert last.say == ("stop", "full")
    assert np.interp(last.stop.time_s - 1.5 + 1, pour.time_s, pour.air_column_mm) == pytest.approx(18, abs=6)


def recording(path):
    return read_sound(path, sample_rate=RATE)[0][:, 0]


@pytest.fixture(scope="module")
def real_pours(shared_data):
    """Six filmed pours into a cup that training never saw."""
    clips = [
        clip for clip in load_clips(shared_data / "sound-of-water") if clip.container_id == "container_37"
    ]
    return [(pour, recording(pour.clip.path)) for pour in measured(clips)[:6]]


@pytest.mark.parametrize(
    ("from_share", "beside"), [(0, None), (0.4, None), (0, "speech_5703"), (0, "music_hung")]
)
def test_real_pours_end_on_target_and_none_is_late(shared_data, real_pours, from_share, beside):
    on_target = 0
    for pour, samples in real_pours:
        skipped = round(from_share * len(samples))
        sound = after_ready(samples[skipped:])
        if beside:
            noise = np.resize(recording(next(shared_data.glob(f"noise/{beside}*"))), len(sound))
            sound += 0.3 * samples.std() * noise / noise.std()
        last = follow(sound, gain=0.1)[-1]
        landed_s = last.stop.time_s - 1.5 + skipped / RATE + 1
        # A recording ends short of the brim. These pours would have gone on at about 10 mm a second.
        landed_mm = pour.bridged_mm(landed_s) - 10 * max(0, landed_s - pour.clip.duration_s)
        assert landed_mm > 2
        on_target += last.say[-1] == "full" and abs(landed_mm - 30) <= 15
    assert on_target >= (3 if beside else 4)


def test_real_pours_from_a_tap_are_guided_and_none_is_late(shared_data):
    heard = []
    for name in ("01", "02", "03", "31", "32", "33"):
        samples = recording(shared_data / "tap-pours" / f"{name}.m4a")
        heard.append(follow(after_ready(samples)))
        assert heard[-1][-1].stop.time_s - 1.5 + 1 < len(samples) / RATE
    assert sum("tick" in words(each) and words(each)[-1] == "full" for each in heard) >= 4


@pytest.mark.parametrize("name", ["speech_5703", "music_hung"])
def test_real_speech_or_music_brings_no_tick_and_no_word_of_water(shared_data, name):
    noise = recording(next(shared_data.glob(f"noise/{name}*")))
    for piece in np.array_split(noise[: 15 * RATE], 3):
        *before, reason = words(follow(after_ready(0.03 * piece / piece.std())))
        assert before == ["ready", "stop"] and reason in ("no-cup", "no-pour", "little-room")

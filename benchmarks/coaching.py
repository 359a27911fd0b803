"""Replays pours through the coach, with the page's defaults, and tells what a person would hear and be left with.

What the page says is fed back into its microphone. The person stops only at the word "stop".
"""

from __future__ import annotations

import argparse
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ullage.apps.cli.batch import each
from ullage.apps.quantities import count
from ullage.apps.web.server import STATIC
from ullage.geometry.container import Container, Floats
from ullage.hearing.decoding import read_sound
from ullage.hearing.spectrogram import STEP_S, Floats32
from ullage.learning.datasets.noise_recordings import sound_files
from ullage.learning.evaluation.sound.cases import Setup
from ullage.learning.evaluation.sound.sources import DataFolder, Noises, Source
from ullage.learning.evaluation.sound.trials import CHUNK_S, Trial
from ullage.learning.evaluation.tables import Table, percent
from ullage.pouring.coach import Coach
from ullage.simulation.pour_sound import Setting, simulate_pour
from ullage.simulation.sound.draws import log_uniform, wander
from ullage.simulation.sound.splash import SAMPLE_RATE, TICK_S, Splash

# Far from the seeds that the listener was trained on. With --fold, the next million are used.
SEED = 30_000_000
TARGET_MM, FILL, REACTION_S = 30.0, 0.8, 1.0
# A real pour begins this long into the stream. Speech or music beside it is this much quieter than the pour.
WAIT_S, BESIDE_DB = 1.6, 10
VOICE_DB = 15.0
# A stop is on target within this distance, and late if the level ends this near the rim.
ON_TARGET_MM, LATE_MM = 15.0, 2.0
# There is room to react if the pour takes this long to reach the target.
ROOM_TO_REACT_S = REACTION_S + 0.5
# After the reaction, the kettle is righted and the last water lands. The flow fades over this long.
RIGHTING_S = 0.3
# The baseline knows when the flow began, and stops an average empty mug 30 mm below its rim.
TIMER_S = 5.0


@dataclass
class Said:
    """All that the page said in one pour: each sound's name, and its time on the stream's clock."""

    sounds: list[tuple[str, float]] = field(default_factory=list)

    @property
    def stop_s(self) -> float:
        return self.sounds[-1][1]

    @property
    def reason(self) -> str:
        return self.sounds[-1][0]

    def times_s(self, name: str) -> list[float]:
        return [time_s for said, time_s in self.sounds if said == name]


@cache
def clip(name: str, sample_rate: int) -> Floats32:
    return read_sound(STATIC / "sounds" / f"{name}.wav", sample_rate=sample_rate)[0]


def coached(
    samples: Floats32, sample_rate: int, voice_rms: float, delay_s: float = 0.0, **options: Any
) -> Said:
    """Play (n, channels) samples to a coach, and act on its updates as the page does, `delay_s` late."""
    coach, size, said = Coach(sample_rate, **options), round(CHUNK_S * sample_rate), Said()
    gain = voice_rms / clip("nearly", sample_rate).std()
    sound, alarm = samples.copy(), None
    for start in range(0, len(sound), size):
        for update in coach.feed(np.clip(sound[start : start + size], -1, 1)):
            now_s = update.reading.time_s + delay_s
            if alarm and alarm.time_s <= now_s:
                return Said([*said.sounds, (alarm.say[-1], max(alarm.time_s, now_s - STEP_S))])
            said.sounds += [(name, now_s) for name in update.say]
            if update.stop:
                return said
            alarm = update.alarm
            for name in update.say:
                heard = sound[round((now_s + CHUNK_S) * sample_rate) :][: len(clip(name, sample_rate))]
                heard += gain * clip(name, sample_rate)[: len(heard)]
    return Said([*said.sounds, ("nothing", np.inf)])


def tally(words: Iterable[str]) -> str:
    return ", ".join(f"{word} {times}" for word, times in Counter(words).most_common())


class Replay(NamedTuple):
    """One real pour. Its levels are those after the reaction: at the page's "stop", and at the baseline's."""

    said: Said
    target_mm: float
    left_mm: float
    timer_left_mm: float
    had_room: bool
    is_measured: bool


def true_levels(trial: Trial) -> tuple[Floats, Floats]:
    """Give a flow's times and air columns. It is carried on past the recording's end, at its mean rise."""
    flowing = (trial.start_s < trial.time_s) & (trial.time_s <= trial.end_s)
    time_s = trial.time_s[flowing]
    level_mm = np.minimum.accumulate(trial.source.pour.bridged_mm(trial.source_s[flowing]))
    rise_mm_per_s = (level_mm[0] - level_mm[-1]) / (time_s[-1] - time_s[0])
    return np.append(time_s, time_s[-1] + 60), np.append(level_mm, level_mm[-1] - 60 * rise_mm_per_s)


def staged(setup: Setup, from_share: float, beside: bool) -> Trial:
    """Make a quiet room, the flow from a share of the way through it, and the room again."""
    whole = setup.whole
    flow = whole.part(whole.start_s + from_share * (whole.end_s - whole.start_s), whole.end_s).delayed(WAIT_S)
    trial = setup.in_quiet_room(flow.then(flow.silence(5)))
    return (
        trial.plus(setup.noise("playback", len(trial.samples)), setup.loudness(BESIDE_DB))
        if beside
        else trial
    )


class Start(NamedTuple):
    """A way to replay a recording."""

    from_share: float = 0.0
    beside: bool = False
    to_fill: bool = False
    delay_s: float = 0.0


STARTS = {
    "From empty": Start(),
    "From half full": Start(from_share=0.5),
    "From empty, beside speech or music": Start(beside=True),
    "From empty, to 80 %": Start(to_fill=True),
    "From empty, readings 200 ms late": Start(delay_s=0.2),
}


def prepared(source: Source, noises: Noises) -> Setup:
    return Setup(Trial.read(source), noises, np.random.default_rng(zlib.crc32(source.name.encode())))


def hear(setup: Setup, trial: Trial, **options: Any) -> Said:
    return coached(trial.samples, trial.sample_rate, setup.loudness(-VOICE_DB), **options)


def filmed_pour(noises: Noises, model: Path | None, source: Source) -> dict[str, Replay]:
    setup, container, replays = prepared(source, noises), source.pour.clip.container, {}
    for name, start in STARTS.items():
        trial = staged(setup, start.from_share, start.beside)
        said = hear(
            setup, trial, delay_s=start.delay_s, model=model, **({"fill": FILL} if start.to_fill else {})
        )
        target_mm = container.air_column_mm(FILL * container.capacity_ml) if start.to_fill else TARGET_MM
        told_s = np.array([said.stop_s, trial.start_s + TIMER_S]) + REACTION_S
        left_mm, timer_left_mm, early_mm = np.interp(
            [*told_s, trial.start_s + ROOM_TO_REACT_S], *true_levels(trial)
        )
        replays[name] = Replay(
            said, target_mm, left_mm, timer_left_mm, early_mm > target_mm, source.is_measured
        )
    return replays


def landing_row(name: str, replays: Sequence[Replay]) -> list[Any]:
    errors_mm = np.array([abs(max(one.left_mm, 0) - one.target_mm) for one in replays])
    says_target = np.array([one.said.reason == "full" for one in replays])
    timer_errors_mm = np.array([abs(max(one.timer_left_mm, 0) - one.target_mm) for one in replays])
    return [
        name,
        f"{len(replays)} ({sum(one.is_measured for one in replays)} measured)",
        percent(np.mean(says_target & (errors_mm <= ON_TARGET_MM))),
        percent(np.mean(timer_errors_mm <= ON_TARGET_MM)),
        sum(one.left_mm <= LATE_MM for one in replays),
        sum(one.left_mm <= LATE_MM and one.is_measured for one in replays),
        sum(one.timer_left_mm <= LATE_MM for one in replays),
        float(np.median(errors_mm)),
        tally(one.said.reason for one in replays),
    ]


def nearly_row(replays: Sequence[Replay]) -> list[Any]:
    """Time the last "nearly" before each stop, and count the pours in which an earlier one was withdrawn."""
    pours = [one.said for one in replays if one.said.reason == "full"]
    warned = [said for said in pours if said.times_s("nearly")]
    leads_s = np.array([said.stop_s - said.times_s("nearly")[-1] for said in warned])
    withdrawn = sum(bool(said.times_s("go-on")) for said in pours)
    return [
        len(pours),
        len(warned),
        *np.percentile(leads_s, [50, 10, 90]).tolist(),
        int((leads_s > 3).sum()),
        withdrawn,
    ]


def ticks_row(saids: Sequence[Said]) -> list[Any]:
    """Count the pours in which a person who obeys silence would stop: it lasts 2 s at first, or 1.5 s later."""
    heard_s = [[time_s - WAIT_S for name, time_s in said.sounds if name != "ready"] for said in saids]
    late_start = sum(times_s[0] > 2 for times_s in heard_s)
    long_gap = sum(bool((np.diff(times_s) > 1.5).any()) for times_s in heard_s)
    return [len(saids), float(np.median([times_s[0] for times_s in heard_s])), late_start, long_gap]


def filmed(data: DataFolder, model: Path | None) -> Iterator[Table]:
    sources = [source for source in data.sources if source.truth and source.use == "unseen"]
    results = list(each(partial(filmed_pour, data.noises, model), sources))
    rows = []
    for name in STARTS:
        by_kind: dict[str, list[Replay]] = {"": [], ", no room to react": [], ", bottles and bowls": []}
        for source, result in zip(sources, results, strict=True):
            is_cup, replay = source.kind == "cup", result[name]
            by_kind[
                ", bottles and bowls" if not is_cup else "" if replay.had_room else ", no room to react"
            ].append(replay)
        rows += [landing_row(name + kind, replays) for kind, replays in by_kind.items() if replays]
    columns = [
        "Pour",
        "Count",
        "On target",
        "Timer",
        "Late",
        "By a measured level",
        "Timer",
        "Median error, mm",
        "What it said",
    ]
    yield Table("Real pours", columns, rows)
    columns = ["Pours", "With the word", "Median, s", "10 %", "90 %", "Over 3 s", "Withdrawn"]
    rows = [nearly_row([result["From empty"] for result in results])]
    yield Table('From "nearly" to "stop", in real pours from empty that end with "full"', columns, rows)
    columns = ["Pours", "First tick: median, s", "Over 2 s", "With a gap over 1.5 s"]
    rows = [
        ticks_row(
            [result["From empty"].said for result in results if result["From empty"].said.reason == "full"]
        )
    ]
    yield Table("Ticks in those pours", columns, rows)


def tap_pour(model: Path | None, source: Source) -> tuple[Said, float, float]:
    """Give what was said, and how long the flow had run and had left when the person stopped."""
    setup = prepared(source, {})
    trial = staged(setup, 0.0, beside=False)
    said = hear(setup, trial, model=model)
    return said, said.stop_s + REACTION_S - trial.start_s, trial.end_s - said.stop_s - REACTION_S


def taps(data: DataFolder, model: Path | None) -> Iterator[Table]:
    """Their levels are unknown, but they end full. So a stop is on target in the second half of the flow."""
    if pours := list(each(partial(tap_pour, model), [one for one in data.sources if one.kind == "tap"])):
        on_target = sum(said.reason == "full" and 0 < left_s < run_s for said, run_s, left_s in pours)
        late = sum(left_s <= 0 for *_, left_s in pours)
        row = [len(pours), on_target, late, tally(said.reason for said, *_ in pours)]
        yield Table("Real pours from a tap", ["Count", "On target", "Late", "What it said"], [row])


def no_water(model: Path | None, sound: Floats32) -> Said:
    samples = np.pad(0.03 * sound / sound.std(), ((round(WAIT_S * SAMPLE_RATE), 0), (0, 0)))
    hiss = np.random.default_rng(0).normal(0, 3e-4, samples.shape).astype(np.float32)
    return coached(samples + hiss, SAMPLE_RATE, 0.1, model=model)


def speech_and_music(data: DataFolder, model: Path | None) -> Iterator[Table]:
    """Each recording is cut into pieces of 6 s, which begin after "ready"."""
    size, rows = 6 * SAMPLE_RATE, []
    others = [
        path
        for path in sound_files(data.path / "noise")
        if path.name.startswith(("speech_", "music", "song"))
    ]
    tests = data.noises["playback"]
    groups = {
        "Kept from training": tests,
        "Heard in training": [path for path in others if path not in tests],
    }
    for name, paths in groups.items() if data.fold is None else [("Heard in training", tests)]:
        sounds = [read_sound(path, sample_rate=SAMPLE_RATE)[0][:, :1] for path in paths]
        pieces = [sound[at : at + size] for sound in sounds for at in range(0, len(sound) - size, size // 2)]
        saids = list(each(partial(no_water, model), pieces))
        ticked = sum(bool(said.times_s("tick")) for said in saids)
        rows.append([name, len(saids), ticked, tally(said.reason for said in saids)])
    yield Table(
        "Real speech or music, with no water", ["Recordings", "Pieces", "With a tick", "What it said"], rows
    )


class Mugs(NamedTuple):
    """`headroom_mm` is None for a mug that is empty to half full. `voice_db` is against the pour."""

    name: str
    headroom_mm: float | None = None
    voice_db: float = VOICE_DB


MUGS = [
    Mugs("Empty to half full"),
    Mugs("The same, words 30 dB above the pour", voice_db=30.0),
    Mugs("Starting 40 mm below the rim", headroom_mm=40.0),
    Mugs("Starting 25 mm below the rim", headroom_mm=25.0),
]


@dataclass(frozen=True)
class KettlePour:
    """A simulated person's pour, which goes on until well past the brim unless they are told to stop."""

    mug: Container
    start_ml: float
    reaction_s: float
    begins_s: float
    time_s: Floats
    flow_ml_per_s: Floats
    samples: Floats32

    @classmethod
    def draw(cls, headroom_mm: float | None, first_seed: int, number: int) -> KettlePour:
        rng = np.random.default_rng([first_seed, number])
        top_mm = rng.uniform(68, 92)
        mug = Container.frustum(
            height_mm=rng.uniform(80, 115),
            top_diameter_mm=top_mm,
            bottom_diameter_mm=top_mm * rng.uniform(0.75, 1),
        )
        start_ml = max(0.0, rng.uniform(-0.5, 0.5)) * mug.capacity_ml
        start_ml = start_ml if headroom_mm is None else mug.liquid_ml(headroom_mm)
        reaction_s, begins_s, usual_ml_per_s = rng.uniform(0.3, 1.5), rng.uniform(0.8, 3), rng.uniform(25, 70)
        ends_s = begins_s + 1.3 * (mug.capacity_ml - start_ml) / usual_ml_per_s + 3
        time_s = np.arange(0, ends_s, TICK_S) + TICK_S
        flow = usual_ml_per_s * np.clip((time_s - begins_s) / 0.5, 0, 1)
        flow *= np.exp(0.15 * wander(rng, len(flow), span=1.5 / TICK_S))
        setting = Setting(rng.uniform(10, 95), log_uniform(rng, 0.15, 0.6), rng.uniform(-55, -25))
        samples = simulate_pour(
            mug, flow, start_ml=start_ml, setting=setting, seed=first_seed + number
        ).samples
        return cls(mug, start_ml, reaction_s, begins_s, time_s, flow, samples)

    def liquid_ml(self, told_s: float) -> float:
        """Give all that has been poured if "stop" is said at `told_s`."""
        share = np.clip((told_s + self.reaction_s + RIGHTING_S - self.time_s) / RIGHTING_S, 0, 1)
        return self.start_ml + float(self.flow_ml_per_s @ share) * TICK_S

    def spill_ml(self, told_s: float) -> float:
        return max(0.0, self.liquid_ml(told_s) - self.mug.capacity_ml)


def kettle_pour(mugs: Mugs, first_seed: int, model: Path | None, number: int) -> tuple[Any, ...]:
    """Give the air column that is left, the spills after the page's "stop" and the baselines', and the reason."""
    pour = KettlePour.draw(mugs.headroom_mm, first_seed, number)
    voice_rms = pour.samples[round(pour.begins_s * SAMPLE_RATE) :].std() * 10 ** (mugs.voice_db / 20)
    said = coached(pour.samples[:, None], SAMPLE_RATE, voice_rms, model=model)
    spills_ml = map(pour.spill_ml, (said.stop_s, pour.begins_s + TIMER_S))
    return pour.mug.air_column_mm(pour.liquid_ml(said.stop_s)), *spills_ml, said.reason


def missed_cup(first_seed: int, model: Path | None, number: int) -> Said:
    """Splashing that no cup colours."""
    splash = Splash(np.random.default_rng([first_seed, number])).feed(np.ones(200), np.zeros(200))
    return no_water(model, splash.reshape(-1, 1).astype(np.float32))


def simulated(pours: int, first_seed: int, model: Path | None) -> Iterator[Table]:
    rows = []
    for mugs in MUGS:
        *numbers, reasons = zip(
            *each(partial(kettle_pour, mugs, first_seed, model), range(pours)), strict=True
        )
        left_mm, spills_ml, timer_ml = map(np.array, numbers)
        overflows = [int((spills > 0).sum()) for spills in (spills_ml, timer_ml)]
        landed = f"{np.median(left_mm):.0f} ({left_mm.min():.0f} to {left_mm.max():.0f})"
        rows.append([mugs.name, *overflows, round(spills_ml.max()), landed, tally(reasons)])
    columns = [
        "Mug",
        "Overflows",
        "Timer",
        "Worst spill, mL",
        "Air column left, mm: median (range)",
        "What it said",
    ]
    yield Table(f"{pours} simulated kettle pours in each row", columns, rows)
    saids = list(each(partial(missed_cup, first_seed, model), range(pours)))
    stops_s = [said.stop_s - WAIT_S for said in saids]
    row = [pours, float(np.median(stops_s)), max(stops_s), tally(said.reason for said in saids)]
    yield Table(
        "Simulated splashing with no cup", ["Tries", "Median to stop, s", "Longest, s", "What it said"], [row]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds sound-of-water, tap-pours and noise")
    parser.add_argument(
        "--only", nargs="+", choices=["filmed", "taps", "speech", "simulated"], help="default: all"
    )
    parser.add_argument("--pours", type=count, default=300, help="simulated pours in each row (default: 300)")
    parser.add_argument(
        "--fold", type=int, help="for tuning: use this validation fold, and nothing kept for tests"
    )
    parser.add_argument("--model", type=Path, help="a sound model, such as that fold's")
    args = parser.parse_args()
    folder = DataFolder(args.data, args.fold)
    parts = {
        "filmed": filmed(folder, args.model),
        "taps": taps(folder, args.model),
        "speech": speech_and_music(folder, args.model),
        "simulated": simulated(args.pours, SEED if args.fold is None else SEED + 1_000_000, args.model),
    }
    for part in args.only or parts:
        for table in parts[part]:
            print(table, flush=True)

"""One pour by hand: sound goes in, and out come the readings and what the page is to say."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ullage.geometry.container import Container
from ullage.hearing.faults import HOLD_S
from ullage.hearing.listener import Listener
from ullage.hearing.model import ModelSource
from ullage.hearing.samples import as_samples
from ullage.hearing.spectrogram import STEP_S, Floats32, decibels
from ullage.pouring.guidance import Guidance, Phase
from ullage.pouring.loudness import Loudness
from ullage.pouring.stop_rule import Reason, State, Stop, StopRule
from ullage.pouring.stop_target import Gap
from ullage.reading import Range, Reading

DEFAULT_AIR_COLUMN_MM = 30.0

# A share of a short or tapered cup lies nearer its rim than the level is heard and a person stops.
_LEAST_AIR_FOR_A_SHARE_MM = 18.0

# "Ready" is over within this many steps. A new listener then takes over, which has never heard the word.
_READY_STEPS = 10
# From sending a word until it has been played and heard, over a slow network too.
_WORD_S = 0.8
# A noise may last this long before it has shown room in a cup.
_NO_CUP_S = 2.0
# Room is measured in seconds of a kettle's usual rise in a mug, beyond the person's reaction.
_USUAL_RISE_MM_PER_S = 10.0
# The sound has shown room once the fullest level in its range has left this much.
_SHOWN_ROOM_S = 1.0
# Until then the likeliest level must leave this much. Less will do while a pour is only likely, since the first
# splash on a dry bottom can sound like a full cup.
_HEARD_ROOM_S, _GUESSED_ROOM_S = 2.5, 1.6
# A stop this soon after the first level tells of how the cup began, and not of the pour.
_AT_ONCE_S = 1.0
# A stop for the brim leaves the cup full enough if the level will settle this near the target.
_FULL_ENOUGH_MM = 10.0
# How long the page may wait for the next update: close to a stop, before there is a level, and with room to spare.
_LEAST_PATIENCE_S, _BLIND_PATIENCE_S, _MOST_PATIENCE_S = 0.28, 0.55, 1.0

# The coach's own stops, by the sound that explains each.
_OWN_STOPS: dict[str, tuple[Reason, str]] = {
    "no-cup": ("unsure", "a noise is heard, but no cup is heard to fill"),
    "little-room": ("brim", "the sound has not shown room in the cup"),
    "muted": ("fault", "the microphone has gone silent"),
}
_FAULT_SOUNDS = {
    "muted": "muted",
    "clipping": "too-loud",
    "dropped": "dropped",
    "invalid": "garbled",
    "missing_cup": "missed",
}


@dataclass(frozen=True)
class Alarm:
    """What the page must say by itself, unless the next update has come by then.

    Attributes:
        time_s: When to say it, on the stream's clock.
        say: "stop", and the reason.
    """

    time_s: float
    say: tuple[str, ...]


@dataclass(frozen=True)
class Update:
    """What the page shows and says for one step of sound.

    Attributes:
        reading: What the listener knows.
        phase: What the person is being told.
        time_left_s: How long until "stop", if that is known.
        stop: The stop, in the last update.
        say: The names of files in the page's static/sounds, to be played in turn.
        alarm: What to say if no update follows. The last update has none.
        power_db: A row of the spectrogram. It is empty at a fault.
    """

    reading: Reading
    phase: Phase
    time_left_s: float | None
    stop: Stop | None
    say: tuple[str, ...]
    alarm: Alarm | None
    power_db: list[int]


class Coach:
    """Guides a person through one pour, by words and ticks.

    Args:
        sample_rate: The rate of the sound, in hertz.
        air_column_mm: The air column to aim for. It is 30 mm if no target is given.
        fill: The share of the cup to fill, from 0 to 1. With no `container`, the cup is taken to start empty.
            It never aims closer than 18 mm to the rim.
        reaction_s: The time from the word "stop" to the end of the flow.
        wait_s: A pour must be heard within this time.
        container: The container, if it is known.
        channel: The one channel to hear, counted from 0. By default all are heard.
        model: The sound model. By default it is the shipped one.

    Attributes:
        stop: The stop, once it has been said.
    """

    def __init__(
        self,
        sample_rate: int,
        *,
        air_column_mm: float | None = None,
        fill: float | None = None,
        reaction_s: float = 1.0,
        wait_s: float = 6.0,
        container: Container | None = None,
        channel: int | None = None,
        model: ModelSource = None,
    ) -> None:
        if air_column_mm is None and fill is None:
            air_column_mm = DEFAULT_AIR_COLUMN_MM
        starts_empty = fill is not None and container is None
        new_rule = partial(StopRule, lead_s=reaction_s, wait_s=wait_s)
        self._rules = [new_rule(air_column_mm=air_column_mm, fill=fill)]
        self._rule.check(container, starts_empty=starts_empty)
        if fill is not None:
            self._rules.append(new_rule(air_column_mm=_LEAST_AIR_FOR_A_SHARE_MM))
        self._new_listener = partial(
            Listener, sample_rate, container=container, starts_empty=starts_empty, model=model
        )
        self._listener = self._new_listener()
        self._loudness, self._guidance = Loudness(), Guidance()
        self._sample_rate, self._channel, self._reaction_s = sample_rate, channel, reaction_s
        self._samples = self._steps = 0
        self._speaking_until_s = _WORD_S
        self._has_shown_room = False
        self.stop: Stop | None = None

    def feed(self, chunk: Floats32, *, dropped: bool = False) -> Iterator[Update]:
        """Give an update for each step of 64 ms that `chunk` completes, and at a fault. One with a stop is the last."""
        samples = as_samples(chunk, self._channel)
        while self.stop is None and (len(samples) or dropped):
            step_end = round((self._steps + 1) * STEP_S * self._sample_rate)
            piece, samples = np.split(samples, [step_end - self._samples])
            reading = self._hear(piece, dropped)
            if self._samples == step_end:
                yield self._step(reading)
            elif reading.fault and (stop := self._judge(reading)):
                yield self._finish(stop, self._explain(stop, reading), reading, [])
            dropped = False

    @property
    def _rule(self) -> StopRule:
        """The rule whose stop is nearest."""
        return min(self._rules, key=lambda rule: math.inf if rule.time_left_s is None else rule.time_left_s)

    def _judge(self, reading: Reading) -> Stop | None:
        stops = [rule.update(reading) for rule in self._rules]
        return next(filter(None, stops), None)

    def _hear(self, piece: Floats32, dropped: bool) -> Reading:
        """Give the listener's reading, less what the page's own voice may have done to it."""
        reading = self._listener.feed(piece, dropped)
        self._samples += len(piece)
        time_s = self._samples / self._sample_rate
        fault = reading.fault
        # A phone's speaker is next to its microphone, and can overload it.
        if fault == "clipping" and time_s < self._speaking_until_s:
            fault = None
        if self._steps < _READY_STEPS:
            return Reading(time_s, fault=fault)
        return replace(reading, time_s=time_s, fault=fault)

    def _step(self, reading: Reading) -> Update:
        self._steps += 1
        power_db = decibels(self._listener.band_power[-1:]).ravel()
        row = np.rint(power_db).astype(int).tolist()
        if row:
            self._loudness.feed(power_db)
        if stop := self._judge(reading):
            return self._finish(stop, self._explain(stop, reading), reading, row)
        if sound := self._own_stop(reading):
            reason, message = _OWN_STOPS[sound]
            return self._finish(
                Stop(reason, reading.time_s, reading.air_column_mm, message), sound, reading, row
            )
        if self._steps == _READY_STEPS:
            self._listener = self._new_listener()
        sound = self._guide(reading)
        if sound not in (None, "tick"):
            self._speaking_until_s = reading.time_s + _WORD_S + HOLD_S
        phase = self._guidance.phase_at(reading.time_s)
        say = (sound,) if sound else ()
        return Update(reading, phase, self._rule.time_left_s, None, say, self._alarm(reading), row)

    def _finish(self, stop: Stop, sound: str, reading: Reading, row: list[int]) -> Update:
        self.stop = stop
        return Update(reading, Phase.STOP, 0.0, stop, ("stop", sound), None, row)

    def _own_stop(self, reading: Reading) -> str | None:
        """Name one of `_OWN_STOPS`, if it is due. A person is too slow to wait until the stop rule is sure."""
        if self._has_shown_room:
            return "muted" if self._loudness.is_dead else None
        if guess := _guess_mm(reading):
            likeliest_mm, (fullest_mm, _) = guess
            if fullest_mm > self._rise_mm(_SHOWN_ROOM_S):
                # A sound that is only likely to be a pour may be a voice, and vouches for nothing after it.
                self._has_shown_room = reading.pouring
                return None
            if likeliest_mm < self._rise_mm(_HEARD_ROOM_S if reading.pouring else _GUESSED_ROOM_S):
                return "little-room"
        return "no-cup" if self._rule.time_left_s is None and self._loudness.loud_s >= _NO_CUP_S else None

    def _rise_mm(self, beyond_reaction_s: float) -> float:
        return _USUAL_RISE_MM_PER_S * (self._reaction_s + beyond_reaction_s)

    def _guide(self, reading: Reading) -> str | None:
        if self._steps == 1:
            return "ready"
        # A tick means "go on", so there is none for a level that is only carried forward, or may be a noise's.
        if self._rule.time_left_s is None or not self._level_is_believed:
            return None
        return self._guidance.advance(reading.time_s, self._rule.time_left_s)

    @property
    def _level_is_believed(self) -> bool:
        return self._rule.state is State.TRACKING and self._rule.level_is_consistent

    def _alarm(self, reading: Reading) -> Alarm:
        """Let the page wait for as long as the sound so far allows, and never beyond the expected stop."""
        left_s = self._rule.time_left_s
        if left_s is None:
            # Nobody pours before they have heard "ready".
            return Alarm(max(reading.time_s, _READY_STEPS * STEP_S) + _BLIND_PATIENCE_S, ("stop", "slow"))
        if not self._level_is_believed:
            patience_s = min(max(left_s, _LEAST_PATIENCE_S), _BLIND_PATIENCE_S)
            return Alarm(reading.time_s + patience_s, ("stop", "slow"))
        gap = self._gap(reading)
        is_for_target = gap is not None and gap.left_s - self._reaction_s <= left_s + STEP_S
        if is_for_target and left_s <= _MOST_PATIENCE_S:
            return Alarm(reading.time_s + left_s, ("stop", "full"))
        return Alarm(reading.time_s + min(max(left_s, _LEAST_PATIENCE_S), _MOST_PATIENCE_S), ("stop", "slow"))

    def _gap(self, reading: Reading) -> Gap | None:
        return self._rule.target.gap(reading, added_ml=None) if reading.has_usable_level else None

    def _explain(self, stop: Stop, reading: Reading) -> str:
        """Name the sound that explains one of the rule's stops, in words that hold even if no water is running."""
        if stop.reason == "fault":
            return _FAULT_SOUNDS.get(reading.fault or "", "garbled")
        if stop.reason == "no_pour":
            return "no-pour" if stop.air_column_mm is None else "pour-ended"
        if stop.reason == "unsure":
            return "no-cup" if stop.air_column_mm is None else "unsure"
        if stop.reason in ("past", "brim"):
            return self._explain_level(stop, reading)
        return "full" if stop.reason == "target" else stop.reason

    def _explain_level(self, stop: Stop, reading: Reading) -> str:
        """Name a stop for the brim or beyond the target by where the level is, and by when it was first heard."""
        gap = self._gap(reading)
        is_at_once = stop.time_s - self._guidance.since_s < _AT_ONCE_S
        if gap is None or (is_at_once and (reading.air_column_mm or 0.0) <= self._rise_mm(_SHOWN_ROOM_S)):
            return "little-room" if is_at_once else stop.reason
        short_mm = gap.left_mm - (reading.rise_mm_per_s or 0.0) * self._reaction_s
        if stop.reason == "brim" and gap.left_mm > 0 and abs(short_mm) <= _FULL_ENOUGH_MM:
            return "full"
        return "no-room" if is_at_once and short_mm <= 0 else stop.reason


def _guess_mm(reading: Reading) -> tuple[float, Range] | None:
    """Give the likeliest air column of a pour that is heard or likely, and its range, however vague they are."""
    if reading.vague_range_mm and reading.vague_air_column_mm is not None:
        return reading.vague_air_column_mm, reading.vague_range_mm
    if reading.pouring and reading.air_column_range_mm and reading.air_column_mm is not None:
        return reading.air_column_mm, reading.air_column_range_mm
    return None

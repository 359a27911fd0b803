"""Decides, from readings alone, when a pour must stop."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from ullage.errors import SettingError
from ullage.geometry.container import Container
from ullage.hearing.spectrogram import STEP_S
from ullage.pouring.bookkeeping import AddedVolume, PourClock
from ullage.pouring.headroom import BRIM_MM, sure_room_s, time_to_brim_s, vaguely_at_brim
from ullage.pouring.stop_target import Gap, StopTarget
from ullage.pouring.tracking import Track
from ullage.reading import Reading

Reason = Literal["target", "past", "brim", "no_pour", "unsure", "fault", "timeout"]
_Verdict = tuple[Reason, str]

DEFAULT_LEAD_S = 0.5
DEFAULT_TIMEOUT_S = 120.0
# Where Ullage drives the flow, this much of it may land before the readings show that there is room.
BLIND_FLOW_S = 1.5

# A reading is up to one step old, and the next chance to stop is a moment away.
_DELAY_S = STEP_S / 2
# A pour that Ullage does not drive must be heard within this time, and has a little longer to give a level.
_WAIT_S, _GRACE_S = 3.0, 1.0
# Files and microphones often begin with zeros. They are waited out, but only this long if liquid may be flowing.
_MUTED_S = 0.25
# A level is carried forward for this long after it is lost, since a smooth stream can go silent.
_COAST_S = 0.6
_SILENCE_S = 1.5
# A reading that shows room may be wrong, so a driven flow goes on for only this long unless later ones bear it out.
_VOUCHES_S = 0.6
# A known flow carries the level through a longer silence, but the cup may have gone meanwhile.
_UNHEARD_S = 1.0
# So may it have if the level is lost while its range reaches this much emptier than its middle.
_LOOSE_MM = 15.0
# A pour may lack a level for this long. A vague level with this much room to spare does not count as lacking.
_UNSURE_S, _ROOMY_S = 2.0, 0.5
# A track that reaches the target before it is consistent has this long to become so.
_CONFIRM_S = 0.4
# The level is past the target if it was first found this far beyond it, or will settle this far beyond it.
_FOUND_PAST_MM, _SETTLES_PAST_MM = 5.0, 10.0
# Not even the levels that the listener learns from are known better than this.
_MEASURABLE_MM = 2.0

_TARGET: _Verdict = ("target", "the target is reached")
_PAST: _Verdict = ("past", "the level is already beyond the target")
_BRIM: _Verdict = ("brim", "the container may be about to overflow")
_FAULTS = {
    "muted": "the microphone is muted or denied: it gives only zeros",
    "missing_cup": "the stream is missing the container, or the container has gone",
}


@dataclass(frozen=True)
class Stop:
    """Why and when a pour was stopped.

    Attributes:
        reason: "target", "past", "brim", "no_pour", "unsure", "fault" or "timeout".
        time_s: The time of the reading that decided it.
        air_column_mm: The last level before the stop, if there was one.
        message: The reason in words.
        settled_air_column_mm: Where the level came to rest, if `pour` heard the flow end.
        measured_lead_s: How long the flow took to end, if `pour` heard it. Pass it as `lead_s` next time.
    """

    reason: Reason
    time_s: float
    air_column_mm: float | None
    message: str
    settled_air_column_mm: float | None = None
    measured_lead_s: float | None = None


class State(Enum):
    """Where a `StopRule` is in a pour."""

    STARTING = auto()  # Live sound, or a first level by eye, has yet to arrive. No flow may start.
    WAITING = auto()  # No pour has been found.
    SEARCHING = auto()  # There is a pour, but it has given no usable level yet.
    TRACKING = auto()  # The newest reading has a usable level.
    COASTING = auto()  # The level is lost, and the last one is carried forward.
    STOPPED = auto()


class StopRule:
    """Watches readings, by ear or by eye, and says when to stop a pour. Give it exactly one target.

    Args:
        air_column_mm: Stop this far below the rim.
        fill: Stop at this share of the capacity, from 0 to 1. It needs a container, or a start from empty.
        liquid_ml: Stop at this volume in all. It needs the same.
        add_ml: Stop when this pour has added this volume.
        lead_s: How long the flow takes to stop, the liquid in flight included.
        wait_s: How long to wait for a pour. By default it is 3 s or, where Ullage drives the flow, so long that
            at most 1.5 s of flow lands before the readings show that there is room.
        timeout_s: The longest that the whole pour may last.
        drives_flow: Whether Ullage starts the flow. A `Controller` sets it, from its actuator.

    Attributes:
        state: Where the rule is in the pour.
        stop: The decision, once it is made.
        time_left_s: How long until the stop at the present rise, or None while that is unknown.
    """

    def __init__(
        self,
        *,
        air_column_mm: float | None = None,
        fill: float | None = None,
        liquid_ml: float | None = None,
        add_ml: float | None = None,
        lead_s: float = DEFAULT_LEAD_S,
        wait_s: float | None = None,
        timeout_s: float = DEFAULT_TIMEOUT_S,
        drives_flow: bool = False,
    ) -> None:
        targets = {"air_column_mm": air_column_mm, "fill": fill, "liquid_ml": liquid_ml, "add_ml": add_ml}
        given = {name: value for name, value in targets.items() if value is not None}
        if len(given) != 1:
            raise SettingError(f"a StopRule takes exactly one target: {', '.join(targets)}")
        times = {"lead_s": lead_s, "wait_s": wait_s or 0.0, "timeout_s": timeout_s}
        for name, value in (given | times).items():
            check_amount(name, value)
        if fill is not None and fill > 1:
            raise SettingError(f"fill is a share from 0 to 1, not {fill}")
        self.target = StopTarget(*given.popitem())
        self.lead_s, self.wait_s, self.timeout_s = lead_s, wait_s, timeout_s
        self.drives_flow = drives_flow
        self.reset()

    def check(self, container: Container | None = None, *, starts_empty: bool = False) -> None:
        """Raise `SettingError` if the target cannot be told or reached. Call it before any flow starts.

        Args:
            container: The container that the listener was given, if any.
            starts_empty: Whether the listener was told that the container starts empty.
        """
        self.target.check(container, starts_empty=starts_empty)

    @property
    def level_is_consistent(self) -> bool:
        """Whether the level has followed on from reading to reading for long enough to be believed."""
        return self._track is not None and self._track.is_consistent

    def reset(self) -> None:
        """Forget the last pour and its stop."""
        self.state = State.STARTING
        self.stop: Stop | None = None
        self.time_left_s: float | None = None
        self._clock = PourClock()
        self._added = AddedVolume()
        self._track: Track | None = None
        self._first_seen_mm: float | None = None

    def update(
        self, reading: Reading, *, flowing: bool = True, dispensed_ml: float | None = None
    ) -> Stop | None:
        """Take the next reading. Give None while the pour may go on, and then the same `Stop` until `reset`.

        Args:
            reading: The newest reading.
            flowing: Whether liquid should be on its way. The rule's waits begin when it is, or a pour is found.
            dispensed_ml: What the pour adds in all if it is stopped now, where that is known without the readings.
        """
        if self.stop is None and (verdict := self._judge(reading, flowing, dispensed_ml)):
            reason, message = verdict
            self.stop = Stop(reason, reading.time_s, self._last_level_mm(reading), message)
            self.state, self.time_left_s = State.STOPPED, 0.0
        return self.stop

    def _last_level_mm(self, reading: Reading) -> float | None:
        if self._track:
            return self._track.last.air_column_mm
        return reading.air_column_mm if reading.seen else None

    @property
    def is_at_target(self) -> bool:
        """Whether the level, on a consistent track, is as near the target as can be measured.

        A pour whose readings end there has reached its target, though the rule was about to wait a moment more.
        """
        if self.state is not State.TRACKING or self.target.quantity == "add_ml":
            return False
        assert self._track is not None
        gap = self.target.gap(self._track.last, added_ml=None)
        return self._track.is_consistent and gap is not None and abs(gap.left_mm) <= _MEASURABLE_MM

    def _judge(self, reading: Reading, flowing: bool, dispensed_ml: float | None) -> _Verdict | None:
        if not reading.time_s >= self._clock.now_s:
            return "fault", "the readings went back in time: reset the rule for a new listener"
        self._clock.advance(reading, flowing)
        if self.state is State.STARTING and not _is_live(reading):
            return self._judge_start(reading)
        if reading.fault:
            return "fault", describe_fault(reading.fault)
        return (
            self._take(reading)
            or self._judge_dispensed(reading, dispensed_ml)
            or self._judge_level(by_level=dispensed_ml is None or self.target.quantity != "add_ml")
            or self._judge_waits(reading)
        )

    def _judge_start(self, reading: Reading) -> _Verdict | None:
        """Wait for the source to come alive, and give up if it does not."""
        waited_s = reading.time_s - self._clock.first_s
        if reading.fault == "muted":
            patience_s = _MUTED_S if self._clock.flowing_s < math.inf else self._patience_s
            return ("fault", describe_fault("muted")) if waited_s >= patience_s else None
        return ("unsure", "the level cannot be seen") if waited_s >= self._patience_s else None

    def _take(self, reading: Reading) -> _Verdict | None:
        """Move to the state that `reading` calls for. A single reading can be reason enough to stop."""
        if self._has_present_level(reading):
            self._follow(reading)
            return None
        if self._track:
            self.state = State.COASTING
        else:
            self.state = State.WAITING if self._clock.poured_s is None else State.SEARCHING

        if self.state is State.WAITING:
            self._added.ignore(reading)
        if reading.pouring or self._may_be_our_flow(reading):
            self._clock.allow_flow(min(sure_room_s(reading), _VOUCHES_S + self.lead_s))
            if reading.pouring and not self._can_do_without_a_level(reading):
                self._clock.unsure_s += self._clock.interval_s
            return _BRIM if vaguely_at_brim(reading) else None
        if reading.seen and reading.air_column_mm is not None:
            self._first_seen_mm = reading.air_column_mm
            return self._judge_still(reading)
        return None

    def _may_be_our_flow(self, reading: Reading) -> bool:
        """Whether a sound that is only likely to be a pour has come just when a driven flow should be landing."""
        is_due = self.drives_flow and self._clock.flowing_s < math.inf
        return is_due and self._track is None and reading.vague_range_mm is not None

    def _can_do_without_a_level(self, reading: Reading) -> bool:
        """Whether a vague level leaves room to spare, and cannot hide that the target is being passed."""
        is_watched = self._track is not None or self.target.lies_above(reading.vague_range_mm)
        return is_watched and sure_room_s(reading) >= self.lead_s + _ROOMY_S

    def _has_present_level(self, reading: Reading) -> bool:
        if not reading.seen:
            return reading.pouring and reading.has_usable_level
        # A seen level's range in millimetres includes the unknown scale, so its width does not count against it.
        if reading.air_column_mm is None or reading.air_column_range_mm is None:
            return False
        # A photo may be stale, and its level never changes. A camera's level does.
        has_changed = self._first_seen_mm not in (None, reading.air_column_mm)
        return reading.pouring or has_changed or self._track is not None

    def _follow(self, reading: Reading) -> None:
        if self._track is None:
            self._track = Track(reading, searched_s=self._clock.unsure_s)
            self._added.count(reading, resumed=True)
        else:
            self._added.count(reading, resumed=reading.time_s - self._track.last.time_s > _COAST_S)
            self._track.extend(reading, after_gap=self.state is State.COASTING)
        self.state = State.TRACKING
        self._clock.unsure_s = max(0.0, self._clock.unsure_s - self._clock.interval_s)
        self._clock.allow_flow(_VOUCHES_S + self.lead_s)

    def _judge_still(self, reading: Reading) -> _Verdict | None:
        """Give no flow to a container that is seen to need none, or to have no room."""
        gap = self.target.gap(reading, added_ml=0.0)
        if gap and gap.left_mm <= 0:
            return _PAST if gap.left_mm < -_FOUND_PAST_MM else _TARGET
        if self.target.cannot_fit(reading):
            return "brim", "the container is seen to have no room for that much"
        if reading.air_column_range_mm and reading.air_column_range_mm[0] <= BRIM_MM:
            return _BRIM
        return None

    def _judge_dispensed(self, reading: Reading, dispensed_ml: float | None) -> _Verdict | None:
        """A known volume is the target only if it was found to go into a container."""
        if self.target.quantity != "add_ml" or dispensed_ml is None or dispensed_ml < self.target.value:
            return None
        poured_s = self._clock.poured_s
        if poured_s is None or reading.time_s - poured_s > _COAST_S or reading.unheard_s > _UNHEARD_S:
            return "unsure", "the volume has left the valve, but was not found to land in a container"
        return _TARGET

    def _judge_level(self, *, by_level: bool) -> _Verdict | None:
        """Carry the last level forward to where a stop now would leave it, against the target and the brim."""
        if self._track is None:
            return None
        last = self._track.last
        gap = self.target.gap(last, self._added.total_ml) if by_level else Gap(math.inf, math.inf)
        if gap is None:
            return "unsure", self.target.untold_message
        age_s = self._clock.now_s - last.time_s
        ahead_s = age_s + _DELAY_S + self.lead_s
        to_target_s = gap.left_s - ahead_s
        to_brim_s = time_to_brim_s(last) - ahead_s
        self.time_left_s = max(0.0, min(to_target_s, to_brim_s))
        overdue_s = self._clock.overdue_s(is_due=to_target_s <= 0)
        if self.time_left_s > 0:
            return None
        if age_s > _COAST_S:
            return "unsure", "the level was lost close to the target"
        if to_target_s > 0:
            return _BRIM
        if not (self._track.is_consistent or to_brim_s <= 0 or overdue_s >= _CONFIRM_S):
            return None
        return self._name_the_stop(self._track, gap, ahead_s, at_brim=to_brim_s <= 0)

    def _name_the_stop(self, track: Track, gap: Gap, ahead_s: float, *, at_brim: bool) -> _Verdict:
        """Say what it means that the level has reached the target."""
        first_gap = self.target.gap(track.first, added_ml=0.0) or gap
        if max(first_gap.left_mm, gap.left_mm) < -_FOUND_PAST_MM:
            return _PAST
        assert track.last.air_column_mm is not None
        settles_past_mm = (track.last.rise_mm_per_s or 0.0) * ahead_s - gap.left_mm
        on_target = track.is_consistent and settles_past_mm <= _SETTLES_PAST_MM
        if on_target and self._may_have_missed(track.last):
            return "unsure", "the flow should have reached the target, but was not heard to land"
        if on_target and track.last.air_column_mm > BRIM_MM:
            return _TARGET
        if at_brim:
            return _BRIM
        return _PAST if track.is_consistent else ("unsure", "the level near the target is not steady")

    def _may_have_missed(self, last: Reading) -> bool:
        """Whether the pour has lately gone unheard, so that the cup may have gone with its level well short."""
        assert last.air_column_mm is not None and last.air_column_range_mm is not None
        is_lost = self.state is State.COASTING or last.unheard_s > 0
        is_loose = last.air_column_range_mm[1] - last.air_column_mm > _LOOSE_MM
        return last.unheard_s > _UNHEARD_S or (is_lost and is_loose)

    def _judge_waits(self, reading: Reading) -> _Verdict | None:
        """Stop a pour that has gone on for too long unheard, with no level, or at all."""
        clock, found = self._clock, "seen" if reading.seen and self._track else "heard"
        flowed_s = clock.now_s - clock.began_s
        if self._is_flowing_blind():
            if self.state is State.WAITING:
                return "no_pour", f"no pour was {found} in the first {BLIND_FLOW_S:g} s of flow"
            if not reading.pouring and not reading.seen:
                return "no_pour", "the pour can no longer be heard"
            return "unsure", "the flow is running, but nothing shows that there is room for it"
        if clock.poured_s is None and flowed_s >= self._patience_s:
            return "no_pour", f"no pour was {found} within {self._patience_s:g} s"
        # A driven flow does not pause, so its silence soon means that the cup has gone. A camera is slower to tell.
        is_steady = self.drives_flow and not reading.seen and clock.now_s > clock.flowing_s + BLIND_FLOW_S
        silence_s = _COAST_S if is_steady else _SILENCE_S
        if clock.poured_s is not None and clock.now_s - clock.poured_s >= silence_s:
            return "no_pour", f"the pour can no longer be {found}"
        if reading.seen and self._track and clock.now_s - self._track.last.time_s > _COAST_S:
            return "unsure", "the level can no longer be seen"
        never_told = self.state is State.SEARCHING and flowed_s >= self._patience_s + _GRACE_S
        if (never_told and not self._can_do_without_a_level(reading)) or clock.unsure_s >= _UNSURE_S:
            return "unsure", f"a pour is {found}, but not its level"
        if flowed_s >= self.timeout_s:
            return "timeout", f"the pour has lasted {self.timeout_s:g} s"
        return None

    def _is_flowing_blind(self) -> bool:
        """Whether a driven flow, if stopped only at the next reading, would run beyond the room shown so far."""
        if not self.drives_flow or (self.wait_s is not None and self._track is None):
            return False
        ends_s = self._clock.now_s + self._clock.interval_s + self.lead_s
        return ends_s > max(self._clock.flowing_s + BLIND_FLOW_S, self._clock.room_until_s)

    @property
    def _patience_s(self) -> float:
        return _WAIT_S if self.wait_s is None else self.wait_s


def check_amount(name: str, value: float) -> None:
    """Raise `SettingError`, naming the setting, unless `value` is a finite number that is not negative."""
    if not 0 <= value < math.inf:
        raise SettingError(f"{name} must be a finite number, 0 or more, not {value}")


def _is_live(reading: Reading) -> bool:
    """Whether the source has come alive. Any fault but silence counts, so that it is reported at once."""
    if reading.fault:
        return reading.fault != "muted"
    return not reading.seen or reading.air_column_mm is not None


def describe_fault(fault: str) -> str:
    """Put a reading's fault into words."""
    return _FAULTS.get(fault, f"the sound is faulty: {fault}")

"""The live listener."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ullage.geometry.container import Container
from ullage.geometry.unmeasured import SeenLike, as_container, capacity_fields, without_seen_fill
from ullage.hearing.detection import SHORTEST_POUR_S, Phase
from ullage.hearing.empty_start import EmptyStart, known_empty
from ullage.hearing.estimates import fields_of, heard_flow_ml_per_s, vague_fields
from ullage.hearing.flow_tracker import FlowTracker
from ullage.hearing.landing import Landing, check_flow
from ullage.hearing.level_tracker import POURING_LEVELS, Level, LevelTracker
from ullage.hearing.model import ModelSource
from ullage.hearing.sizing import seen_fields
from ullage.hearing.spectrogram import BAND_WEIGHTS, BANDS_HZ, Floats32
from ullage.hearing.stream import Step, Stream
from ullage.reading import Reading

_NO_BANDS = np.empty((0, len(BANDS_HZ)), np.float32)
_STILL = {"rise_mm_per_s": 0.0, "rise_range_mm_per_s": (0.0, 0.0), "flow_ml_per_s": 0.0}
# The range of a summed flow: a valve's or a meter's, and an estimated one's, as shares of the sum.
_FLOW_ERROR = 0.03
_ESTIMATED_FLOW_ERROR = 0.2


class Listener:
    """Follows one stream of sound, in constant memory, and never looks ahead.

    Args:
        sample_rate: The sound's rate, in hertz.
        container: Adds millilitres and fill, and sharpens the level. A container from `look` is sized by ear, and its
            level is the one that was seen until a pour is heard.
        starts_empty: Whether the container is empty before the pour. That gives fill and millilitres with no
            `container`.
        channel: The one channel to hear, counted from 0. By default the listener finds the ones that hear the pour.
        model: A file from `ullage train` or `ullage adapt`, in place of the shipped one.

    Attributes:
        container: The container that was given, if any.
        starts_empty: As given.
    """

    def __init__(
        self,
        sample_rate: float,
        *,
        container: Container | SeenLike | None = None,
        starts_empty: bool = False,
        channel: int | None = None,
        model: ModelSource = None,
    ) -> None:
        self.container = as_container(container)
        self.starts_empty = starts_empty
        self._stream = Stream(sample_rate, self.container, channel, model)
        self._begin_cup()

    def _begin_cup(self) -> None:
        if self.starts_empty:
            self.container = known_empty(self.container)
        self._by_sound = LevelTracker()
        self._by_flow = FlowTracker(self.container)
        self._tracker: LevelTracker | FlowTracker = self._by_sound
        self._landing: Landing | None = None
        self._flow_is_estimate = False
        self._empty_start = EmptyStart() if self.starts_empty and self.container is None else None
        self._is_untouched = True
        self._first_pour_is_over = False
        self._is_missing_cup = False
        self._fields = self._measures()

    @property
    def band_power(self) -> Floats32:
        """The (steps, bands) rows of the spectrogram that the last `feed` completed."""
        spectra = self._stream.spectra
        # A controller asks after every chunk, and most chunks complete no step.
        return spectra.mean(axis=1) @ BAND_WEIGHTS if len(spectra) else _NO_BANDS

    def reset(self) -> None:
        """Begin another cup: forget the level, the liquid poured, and a fill that was seen. The clock goes on."""
        self.container = without_seen_fill(self.container)
        self._stream.restart()
        self._begin_cup()

    def feed(
        self,
        chunk: ArrayLike,
        dropped: bool = False,
        *,
        flow_ml_per_s: float | None = None,
        flow_is_estimate: bool = False,
    ) -> Reading:
        """Hear more sound, and tell what is known at its end.

        Args:
            chunk: Samples of any length, shaped (n,) or (n, channels). Integers span their type's range, and floats
                span -1 to 1.
            dropped: Whether sound was lost before the chunk. A chunk from `microphone` says so itself.
            flow_ml_per_s: What left the spout during the chunk: 0 when it is shut, and None when that is unknown.
            flow_is_estimate: Whether the flow is only worked out, as an arm's is. It then counts only while the sound
                agrees that something is pouring.

        Raises:
            SettingError: The flow is negative, infinite or not a number.
            SoundError: The chunk is not an array of samples.
        """
        if flow_ml_per_s is not None:
            check_flow(flow_ml_per_s)
            self._flow_is_estimate = flow_is_estimate
            self._landing = self._landing or Landing(self._stream.time_s)
        if flow_is_estimate and not (flow_ml_per_s and self._stream.phase is not Phase.IDLE):
            flow_ml_per_s = None
        steps = self._stream.feed(chunk, dropped=dropped, expects_pour=bool(flow_ml_per_s))
        if self._landing:
            self._landing.record(self._stream.time_s, flow_ml_per_s)
        if steps:
            self._take(steps)
        fault = self._stream.fault or ("missing_cup" if self._is_missing_cup else None)
        return Reading(self._stream.time_s, self._tracker.level in POURING_LEVELS, fault, **self._fields)

    def _take(self, steps: list[Step]) -> None:
        """Follow the level through `steps`, and bring the reading's fields up to date."""
        is_unchanged = self._is_at_rest
        for step in steps:
            self._take_step(step)
            is_unchanged &= self._is_at_rest
        if self._landing or not is_unchanged:
            self._fields = self._measures()

    @property
    def _is_at_rest(self) -> bool:
        return self._tracker.level is Level.HELD and self._by_sound.tentative is None

    def _take_step(self, step: Step) -> None:
        was_pouring = self._tracker.level in POURING_LEVELS
        # A fill that was seen is where the first pour began, and no later one.
        if self._by_sound.level is Level.HELD and step.phase is Phase.IDLE:
            self._first_pour_is_over = True
        if self._first_pour_is_over and step.phase is Phase.POURING:
            self.container = without_seen_fill(self.container)
        self._by_sound.update(step)
        self._is_missing_cup = self._by_sound.diverted
        if self._landing:
            self._take_flow(step, self._landing)
        if was_pouring and self._tracker.level is Level.HELD and self._empty_start:
            assert self._tracker.estimate is not None
            self._empty_start.mark_break(self._tracker.estimate)
        if step.pouring_s > SHORTEST_POUR_S or (self._landing and self._landing.landed_ml):
            self._is_untouched = False

    def _take_flow(self, step: Step, landing: Landing) -> None:
        heard_ml_per_s = 0.0
        if step.phase is Phase.POURING:
            landing.hear_onset(step.time_s)
            heard_ml_per_s = heard_flow_ml_per_s(step.output.estimate)
        landing.advance(step.time_s, heard_ml_per_s)
        is_known = landing.flow_ml_per_s is not None
        flow_ml_per_s = heard_ml_per_s if landing.flow_ml_per_s is None else landing.flow_ml_per_s
        level = self._by_sound.level
        # Under a sudden loud noise the network only guesses at the rise, which a known flow tells better.
        if is_known and self._by_sound.is_drowned:
            level = Level.HELD
        self._by_flow.update(landing.landed_ml, flow_ml_per_s, level, self._by_sound.estimate)
        self._tracker = self._by_flow
        self._is_missing_cup |= self._by_flow.missing and is_known and not self._flow_is_estimate

    def _measures(self) -> dict[str, Any]:
        """Give the fields of the reading, but for its time, its fault and whether it is pouring."""
        level, estimate = self._tracker.level, self._tracker.estimate
        if estimate is None:
            fields = self._before_the_pour() if self._is_untouched else {}
        elif level is Level.VAGUE:
            fields = vague_fields(estimate)
        else:
            fields = fields_of(estimate, self.container)
            if self._empty_start:
                fields |= self._empty_start.fields(estimate)
        if level not in POURING_LEVELS and self._by_sound.tentative is not None:
            fields |= vague_fields(self._by_sound.tentative)
        if self._landing:
            fields |= self._flow_fields(self._landing)
        return fields | _STILL if level is Level.HELD else fields

    def _before_the_pour(self) -> dict[str, Any]:
        if seen := seen_fields(self.container):
            return seen | {"seen": True}
        fields: dict[str, Any] = {}
        if self.starts_empty:
            fields = {"fill": 0.0, "fill_range": (0.0, 0.0), "liquid_ml": 0.0, "liquid_range_ml": (0.0, 0.0)}
        return fields | capacity_fields(self.container) if self.container else fields

    def _flow_fields(self, landing: Landing) -> dict[str, Any]:
        error_ml = landing.landed_ml * (_ESTIMATED_FLOW_ERROR if self._flow_is_estimate else _FLOW_ERROR)
        fields: dict[str, Any] = {
            "poured_ml": landing.landed_ml,
            "poured_range_ml": (landing.landed_ml - error_ml, landing.landed_ml + error_ml),
        }
        if self._by_flow.level in POURING_LEVELS:
            fields["unheard_s"] = self._by_flow.unheard_s
        if landing.flow_ml_per_s is not None:
            fields["flow_ml_per_s"] = landing.flow_ml_per_s
        return fields

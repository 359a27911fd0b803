"""A whole recording, heard with hindsight and split into pours."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ullage.errors import SoundError
from ullage.geometry.container import Container, Floats
from ullage.geometry.unmeasured import SeenLike, as_container, without_seen_fill
from ullage.hearing.decoding import Source, open_sound
from ullage.hearing.empty_start import EmptyStart, known_empty
from ullage.hearing.estimates import at_heard_size, fields_of
from ullage.hearing.hindsight import HEARD_ABOVE, hear_with_hindsight, never_falling, pour_spans, summarise
from ullage.hearing.model import AIR_COLUMN, RISE, ModelSource
from ullage.hearing.samples import as_samples
from ullage.hearing.spectrogram import STEP_S, Floats32, step_times_s
from ullage.hearing.stream import Stream
from ullage.reading import Fault, Measures, is_usable_level

_PIECE = 2**16


@dataclass(frozen=True, slots=True)
class Pour(Measures):
    """A stretch of flow with no pause of a second or more. Its levels are those at its end; its rise is the median.

    Attributes:
        start_s: When the flow begins.
        end_s: When it ends.
        start_air_column_mm: The air column when it begins.
    """

    start_s: float
    end_s: float
    start_air_column_mm: float | None = None


@dataclass(frozen=True, eq=False)
class Recording:
    """What was heard in a whole recording.

    The arrays have a row for every 64 ms, with NaN where there is no estimate. A level holds until the next pour.

    Attributes:
        duration_s: The recording's length.
        fault: The first fault that was found in the sound, if any.
        pours: Each pour, in order.
        air_column_range_mm: The (n, 2) ends of the air column's 90 % range. The other arrays are as in `Reading`.
    """

    duration_s: float
    fault: Fault | None
    pours: tuple[Pour, ...]
    time_s: Floats
    pouring: NDArray[np.bool_]
    air_column_mm: Floats
    air_column_range_mm: Floats
    liquid_ml: Floats
    fill: Floats
    rise_mm_per_s: Floats


def listen(
    sound: Source | ArrayLike,
    sample_rate: float | None = None,
    *,
    container: Container | SeenLike | None = None,
    starts_empty: bool = False,
    channel: int | None = None,
    model: ModelSource = None,
) -> Recording:
    """Hear a whole recording: a path, an open binary file, or samples with their `sample_rate`.

    The other arguments are those of `Listener`.
    """
    container = as_container(container)

    def hear(chunks: Iterable[Floats32], rate: float) -> Recording:
        return _hear(chunks, Stream(rate, container, channel, model), container, starts_empty)

    if isinstance(sound, str | os.PathLike) or hasattr(sound, "read"):
        if sample_rate is not None:
            raise SoundError("a file states its own rate: give sample_rate only with an array of samples")
        with open_sound(cast(Source, sound)) as (chunks, rate):
            return hear(chunks, rate)
    if sample_rate is None:
        raise SoundError("an array of samples needs its sample_rate")
    samples = as_samples(cast(ArrayLike, sound))
    return hear((samples[start : start + _PIECE] for start in range(0, len(samples), _PIECE)), sample_rate)


def _hear(
    chunks: Iterable[Floats32], stream: Stream, container: Container | None, starts_empty: bool
) -> Recording:
    probabilities, estimates, fault = hear_with_hindsight(chunks, stream)
    timeline = _Timeline(len(probabilities), container, starts_empty)
    spans = [*pour_spans(probabilities, estimates), (len(probabilities), 0)]
    for (start, end), (next_start, _) in pairwise(spans):
        timeline.add_pour(start, next_start, probabilities[start:end] > HEARD_ABOVE, estimates[start:end])
    return Recording(
        duration_s=stream.time_s,
        fault=fault,
        pours=tuple(timeline.pours),
        time_s=step_times_s(len(probabilities)),
        pouring=timeline.pouring,
        air_column_mm=timeline.levels_mm[:, 1],
        air_column_range_mm=timeline.levels_mm[:, ::2],
        liquid_ml=timeline.liquid_ml,
        fill=timeline.fill,
        rise_mm_per_s=timeline.rise_mm_per_s,
    )


class _Timeline:
    """The arrays of a `Recording`, while its pours are written into them."""

    def __init__(self, steps: int, container: Container | None, starts_empty: bool) -> None:
        self.pours: list[Pour] = []
        self.pouring = np.zeros(steps, bool)
        self.levels_mm = np.full((steps, 3), np.nan)
        self.rise_mm_per_s, self.liquid_ml, self.fill = np.full((3, steps), np.nan)
        self._container = known_empty(container) if starts_empty else container
        self._empty_start = EmptyStart() if starts_empty and container is None else None

    def add_pour(self, start: int, next_start: int, pouring: NDArray[np.bool_], estimates: Floats32) -> None:
        """Write a pour's steps from `start`, and hold its last level until `next_start`."""
        end = start + len(pouring)
        self.pouring[start:end] = pouring
        if is_usable_level(*estimates[:, AIR_COLUMN].T).mean() < 0.5:
            self.pours.append(Pour(start * STEP_S, end * STEP_S))
            return

        estimates[:, AIR_COLUMN] = never_falling(estimates[:, AIR_COLUMN]).clip(0)
        summary = summarise(estimates)
        fields = fields_of(summary, self._container)
        self.levels_mm[start:end] = estimates[:, AIR_COLUMN]
        self.levels_mm[end:next_start] = estimates[-1, AIR_COLUMN]
        self.rise_mm_per_s[start:end] = estimates[:, RISE, 1] * pouring
        self.rise_mm_per_s[end:next_start] = 0

        held = slice(start, next_start)
        if self._container is not None:
            cup, _ = at_heard_size(self._container, summary)
            self.levels_mm[held] = self.levels_mm[held].clip(0, cup.height_mm)
            self.liquid_ml[held] = cup.liquid_ml(self.levels_mm[held, 1])
            self.fill[held] = self.liquid_ml[held] / cup.capacity_ml
            self._container = without_seen_fill(self._container)
        elif self._empty_start:
            fields |= self._empty_start.fields(summary)
            self._empty_start.mark_break(summary)
            to_rise_mm = self.levels_mm[held, 1] - fields["air_column_mm"]
            to_pour_ml = fields["poured_ml"] * to_rise_mm / max(to_rise_mm[0], 0.1)
            self.liquid_ml[held] = (fields["liquid_ml"] - to_pour_ml).clip(0)
            self.fill[held] = self.liquid_ml[held] / fields["capacity_ml"]
        self.pours.append(Pour(start * STEP_S, end * STEP_S, float(self.levels_mm[start, 1]), **fields))

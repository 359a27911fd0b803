"""Runs the network backwards over a whole recording, and finds the pours in what it tells."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from ullage.hearing.detection import SHORTEST_POUR_S
from ullage.hearing.model import AIR_COLUMN, PAUSE_S, POURED, QUANTITIES, RISE, RISEN, ROOM, Model
from ullage.hearing.spectrogram import STEP_S, Floats32
from ullage.hearing.stream import Stream
from ullage.reading import Fault

# A step belongs to a pour above this probability.
HEARD_ABOVE = 0.5
# Most of a pour's steps are likely. Or, if it trails off into noise, it is all but certain for a second.
_LIKELY_ABOVE = 0.9
_CERTAIN_ABOVE, _CERTAIN_S = 0.98, 1.0
# A level that drops this far within half a second, with no pause, is another cup.
_NEW_CUP_MM = 20.0
_NEW_CUP_STEPS = 8


def hear_with_hindsight(
    chunks: Iterable[Floats32], stream: Stream
) -> tuple[Floats32, Floats32, Fault | None]:
    """Give each step's probability of a pour, its (quantities, 3) estimate, and the sound's first fault."""
    fault = None
    parts, memories = [], []
    for chunk in chunks:
        for step in stream.feed(chunk):
            memories.append(step.memory)
            if step.restarts:
                parts.append(_look_back(stream.model, memories))
                memories = []
        # Edited recordings often have stretches of exact zeros, and no flow depends on them.
        if fault is None and stream.fault != "muted":
            fault = stream.fault
    parts.append(_look_back(stream.model, memories))
    probabilities, estimates = zip(*parts, strict=True)
    return np.concatenate(probabilities), np.concatenate(estimates), fault


def pour_spans(probabilities: Floats32, estimates: Floats32) -> Iterator[tuple[int, int]]:
    """Give the first step of each pour, and the step after its last."""
    heard = np.flatnonzero(probabilities > HEARD_ABOVE)
    after_pauses = np.flatnonzero(np.diff(heard) > PAUSE_S / STEP_S) + 1
    for steps in np.split(heard, after_pauses):
        for part in np.split(steps, _changes_of_cup(estimates[steps, AIR_COLUMN, 1])):
            if _is_a_pour(probabilities[part]):
                yield int(part[0]), int(part[-1]) + 1


def never_falling(levels_mm: Floats32) -> Floats32:
    """Shift a pour's (steps, 3) air columns so that their median never grows."""
    median_mm = levels_mm[:, 1]
    lowest_so_far_mm = np.minimum.accumulate(median_mm)
    highest_to_come_mm = np.maximum.accumulate(median_mm[::-1])[::-1]
    return levels_mm + ((lowest_so_far_mm + highest_to_come_mm) / 2 - median_mm)[:, None]


def summarise(estimates: Floats32) -> Floats32:
    """Make one estimate for a whole pour, from that of each of its steps."""
    summary = np.median(estimates[len(estimates) // 2 :], axis=0)
    summary[[AIR_COLUMN, ROOM]] = estimates[-1, [AIR_COLUMN, ROOM]]
    summary[RISE] = np.median(estimates[:, RISE], axis=0)
    # The second half gives the millilitres in a millimetre, and the two ends give the millimetres.
    risen_mm = estimates[0, AIR_COLUMN, 1] - estimates[-1, AIR_COLUMN, 1]
    summary[[RISEN, POURED]] *= risen_mm / max(summary[RISEN, 1], 0.1)
    return summary


def _is_a_pour(probabilities: Floats32) -> bool:
    if len(probabilities) * STEP_S < SHORTEST_POUR_S:
        return False
    certain_s = np.count_nonzero(probabilities > _CERTAIN_ABOVE) * STEP_S
    return bool(np.median(probabilities) > _LIKELY_ABOVE or certain_s >= _CERTAIN_S)


def _look_back(model: Model, memories: list[Floats32]) -> tuple[Floats32, Floats32]:
    probabilities = np.empty(len(memories), np.float32)
    estimates = np.empty((len(memories), len(QUANTITIES), 3), np.float32)
    backwards = model.hindsight()
    for index in reversed(range(len(memories))):
        output = backwards.step(memories[index])
        probabilities[index] = output.pouring
        estimates[index] = output.estimate
    return probabilities, estimates


def _changes_of_cup(levels_mm: Floats32) -> list[int]:
    """Find the steepest step of each sudden drop of the liquid."""
    dropped = levels_mm[_NEW_CUP_STEPS:] - levels_mm[:-_NEW_CUP_STEPS] > _NEW_CUP_MM
    drops = np.flatnonzero(np.diff(dropped, prepend=False, append=False)).reshape(-1, 2)
    return [first + np.diff(levels_mm[first : last + _NEW_CUP_STEPS]).argmax() + 1 for first, last in drops]

"""The rows that repeat the experiments of PouringNet's paper: its networks and ablations, its spout, and its sweeps."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from functools import partial

from ullage.learning.evaluation.sound import outcomes
from ullage.learning.evaluation.sound.bench import Row
from ullage.learning.evaluation.sound.sources import Source
from ullage.learning.evaluation.sound.sweeps import SWEEPS

_UNTOUCHED = ("untouched",)
_WHOLE_ERROR = partial(outcomes.level_error, part="whole")


def _measured(kind: str, use: str) -> Callable[[Source], bool]:
    return lambda source: source.kind == kind and source.use == use and source.is_measured


_CUPS, _SEEN_CUPS = _measured("cup", "unseen"), _measured("cup", "seen")


def _a_third_of_the_cups(source: Source) -> bool:
    return _CUPS(source) and zlib.crc32(source.name.encode()) % 3 == 0


def networks(container_id: str) -> list[Row]:
    """List the rows that compare the networks. `container_id` is the one that a network learnt alone."""

    def that_container(source: Source) -> bool:
        return _SEEN_CUPS(source) and source.group == container_id

    return [
        Row("Unseen cups, second half", _CUPS, _UNTOUCHED, outcomes.level_error, "mm"),
        Row("... pours under 2 mm", _CUPS, _UNTOUCHED, partial(outcomes.level_error_under, 2), "%"),
        Row("Unseen cups, whole pour", _CUPS, _UNTOUCHED, _WHOLE_ERROR, "mm"),
        Row("Unseen cups, where the stop lands", _CUPS, _UNTOUCHED, outcomes.stop_error_mm, "mm"),
        Row("Quarter seconds that run backwards", _CUPS, _UNTOUCHED, outcomes.runs_backwards, "%"),
        Row("Seen cups, second half", _SEEN_CUPS, _UNTOUCHED, outcomes.level_error, "mm"),
        Row("... that one container", that_container, _UNTOUCHED, outcomes.level_error, "mm"),
    ]


def _spout(use: str) -> list[Row]:
    wanted, name = _measured("spout", use), f"{use.title()} containers"
    return [
        Row(f"{name}: the level, whole pour", wanted, _UNTOUCHED, _WHOLE_ERROR, "mm"),
        Row(f"{name}: where the stop lands", wanted, _UNTOUCHED, outcomes.stop_error_mm, "mm"),
        Row(f"{name}: the same, in millilitres", wanted, _UNTOUCHED, outcomes.stop_error_ml, "mL"),
    ]


SPOUT = [*_spout("seen"), *_spout("unseen")]
SWEEP = [Row(case, _a_third_of_the_cups, (case,), _WHOLE_ERROR, "mm") for case in SWEEPS]

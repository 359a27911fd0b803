"""One row of an accuracy table for photos, and the scores that several sets share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ullage.geometry.container import Floats
from ullage.learning.evaluation.intervals import Interval, Statistic, bootstrap, weighted_mean
from ullage.learning.evaluation.photos.guesses import Guess
from ullage.learning.evaluation.photos.metrics import best_constant_ml, capacity_scores
from ullage.learning.evaluation.tables import Cell, Table

# A box that is reported is one that is labelled if they overlap by this much.
LEAST_OVERLAP = 0.5
CONSTANT = "constant"
# The columns that a `Figure` has a field for, with their headings.
HEADINGS = {
    "ours": "Ullage",
    "crc": "CRC",
    "no_context": "No context",
    "box_regression": "Box regression",
    CONSTANT: "Constant",
}

Value = TypeVar("Value")


@dataclass(frozen=True)
class Figure:
    """One measure of one set, for each method that has it.

    Attributes:
        data: The set's name.
        measure: What is measured, with its unit.
        count: On how many containers or questions.
        ours: Ullage's figure.
        crc: That of the paper's networks.
        no_context: That of the same without their context tensor.
        box_regression: That of the paper's naive baseline.
        constant: That of the best single answer for this very set, which no method could know beforehand.
        methods: Those of the user's own methods, by their names.
        intervals: For any of these, by name, the 95 % interval from resampling whole containers.
    """

    data: str
    measure: str
    count: int
    ours: float | None = None
    crc: float | None = None
    no_context: float | None = None
    box_regression: float | None = None
    constant: float | None = None
    methods: dict[str, float] = field(default_factory=dict)
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)

    def cell(self, column: str) -> str:
        """Write the figure in one of `HEADINGS`, or that of a user's method, with its interval."""
        value = getattr(self, column) if column in HEADINGS else self.methods.get(column)
        if value is None:
            return ""
        low, high = self.intervals.get(column, (value, value))
        decimals = 2 if max(abs(value), abs(low), abs(high)) <= 1 else 1
        text, low_text, high_text = (f"{each:.{decimals}f}" for each in (value, low, high))
        return text if low_text == high_text else f"{text} ({low_text} to {high_text})"


@dataclass(frozen=True)
class Sample:
    """Some containers of a set, and what each method said of them.

    Attributes:
        data: The set's name.
        groups: For each container, the object or scene that an interval resamples it with.
        guesses: By method, a guess for each container.
    """

    data: str
    groups: Sequence[str]
    guesses: Mapping[str, Sequence[Guess]]

    def part(self, rows: Sequence[int]) -> Sample:
        """Keep some of the containers. One may be kept several times."""
        guesses = {name: [each[row] for row in rows] for name, each in self.guesses.items()}
        return Sample(self.data, [self.groups[row] for row in rows], guesses)

    def answering(self, *keys: str) -> dict[str, Sequence[Guess]]:
        """Give the guesses of the methods that answer all of `keys`, for any container."""
        return {
            name: guesses
            for name, guesses in self.guesses.items()
            if any(guess.keys.issuperset(keys) for guess in guesses)
        }

    def values(self, value: Callable[[Guess], Any], *keys: str) -> dict[str, Floats]:
        """Give `value` of each guess, for the methods that answer all of `keys`."""
        return {
            name: np.array([value(each) for each in some], float)
            for name, some in self.answering(*keys).items()
        }

    def seen_values(self, value: Callable[[Any], Any]) -> dict[str, Floats]:
        """Give `value` of each `SeenContainer`, for the methods that return those."""
        return {
            name: np.array([value(guess.seen) for guess in guesses], float)
            for name, guesses in self.guesses.items()
            if all(guess.seen for guess in guesses)
        }

    def figure(
        self, measure: str, answers: Mapping[str, Value], score: Callable[[Value], Statistic]
    ) -> Figure:
        """Make a figure with intervals, from each method's answers and the statistic that scores them."""
        found = {name: bootstrap(score(each), self.groups) for name, each in answers.items()}
        return figure_of(self.data, measure, len(self.groups), found)

    def mean(
        self, measure: str, answers: Mapping[str, Value], values: Callable[[Value], ArrayLike]
    ) -> Figure:
        """Make a figure that is the mean of a value for each container."""
        return self.figure(measure, answers, lambda each: weighted_mean(values(each)))


def figure_of(data: str, measure: str, count: int, found: Mapping[str, Interval]) -> Figure:
    """Make a figure from an `Interval` for each method."""
    fields: dict[str, Any] = {name: each.value for name, each in found.items() if name in HEADINGS}
    return Figure(
        data,
        measure,
        count,
        **fields,
        methods={name: each.value for name, each in found.items() if name not in HEADINGS},
        intervals={
            name: (each.low, each.high)
            for name, each in found.items()
            if each.low is not None and each.high is not None
        },
    )


def table_of(figures: Sequence[Figure]) -> Table:
    """Make the table of one set's figures, with a column for each method that has any."""
    guests = dict.fromkeys(name for figure in figures for name in figure.methods)
    columns = [name for name in (*guests, *HEADINGS) if any(figure.cell(name) for figure in figures)]
    rows: list[list[Cell]] = [[each.measure, each.count, *map(each.cell, columns)] for each in figures]
    return Table(figures[0].data, ["Measure", "n", *(HEADINGS.get(name, name) for name in columns)], rows)


def capacity_figures(sample: Sample, truths_ml: Floats, kinds: Sequence[str]) -> Iterator[Figure]:
    """Score capacities and their ranges. "Can't tell" scores 0, and the constant is the best for each true kind."""
    constants_ml = {kind: best_constant_ml(truths_ml[np.array(kinds) == kind]) for kind in set(kinds)}
    guesses_ml = sample.values(lambda guess: guess.capacity_ml or np.inf, "capacity_ml")
    guesses_ml[CONSTANT] = np.array([constants_ml[kind] for kind in kinds])
    yield sample.mean("capacity score", guesses_ml, lambda each: capacity_scores(truths_ml, each))
    ranges_ml = sample.seen_values(lambda seen: seen.capacity_range_ml)
    yield sample.mean("capacity range holds the truth, %", ranges_ml, lambda each: holding(each, truths_ml))


def given_a_fill(sample: Sample, how: str) -> Figure:
    """Count the fills that are given for containers that are not upright. `how` says in what way they are not."""
    given = sample.values(lambda guess: guess.fill is not None, "fill")
    return sample.mean(f"{how}, yet given a fill, %", given, lambda each: 100 * each)


def holding(ranges: ArrayLike, truths: Floats) -> Floats:
    """Give 100 for each of `truths` that lies within its row of the (n, 2) `ranges`, and 0 for the others."""
    low, high = np.transpose(ranges)
    return 100.0 * ((low <= truths) & (truths <= high))


def held(ranges: Sequence[tuple[float, float]], truths: Floats) -> float:
    """Return the percentage of `truths` that lie within their ranges."""
    return float(holding(ranges, truths).mean())

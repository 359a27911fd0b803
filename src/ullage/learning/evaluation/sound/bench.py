"""Runs methods on trials, once each and on every core, and sums their outcomes up as rows of a table."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from ullage.errors import UllageError
from ullage.learning.datasets.level_error import mean
from ullage.learning.evaluation.intervals import Interval, summarise
from ullage.learning.evaluation.sound.answers import LEVEL
from ullage.learning.evaluation.sound.cases import CASES, trials_of
from ullage.learning.evaluation.sound.methods import Method
from ullage.learning.evaluation.sound.outcomes import Outcome, range_holds
from ullage.learning.evaluation.sound.sources import Noises, Source
from ullage.learning.evaluation.sound.sweeps import SWEEPS
from ullage.learning.evaluation.sound.trials import Trial
from ullage.learning.evaluation.tables import Cell, Table, percent

# Like `map`, perhaps over several processes. It may give an item's `UllageError` in place of its result.
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Row:
    """One figure, to be worked out for each method.

    Attributes:
        name: What it is.
        wanted: Picks the recordings.
        cases: The names of the `CASES` or `SWEEPS` in which they are replayed. The outcomes of all are pooled.
        measure: Gives the values of one outcome.
        unit: The unit to print. With "%", the values are shares.
        quantile: The quantile of the values to report, or None for their mean.
        goal: What the project aims at, as text.
        quantity: Whose range the table checks against the truth.
    """

    name: str
    wanted: Callable[[Source], bool]
    cases: tuple[str, ...]
    measure: Callable[[Outcome], list[float]]
    unit: str
    quantile: float | None = None
    goal: str = ""
    quantity: str = LEVEL


@dataclass(frozen=True)
class Comparison:
    """A table that is still to be made: each of `rows` for each of `methods`."""

    title: str
    rows: Sequence[Row]
    methods: Sequence[Method]


@dataclass(frozen=True)
class _Job:
    """All that is asked of one recording, so that it is decoded once."""

    source: Source
    methods_by_case: dict[str, dict[str, Method]]
    noises: Noises


class Bench:
    """The outcomes that some comparisons need. Methods are told apart by their names."""

    def __init__(
        self,
        comparisons: Iterable[Comparison],
        sources: Sequence[Source],
        noises: Noises,
        mapper: Mapper = map,
    ) -> None:
        self._sources, self._noises = sources, noises
        asked: dict[Source, dict[str, dict[str, Method]]] = defaultdict(lambda: defaultdict(dict))
        for comparison in comparisons:
            for row in filter(self.can_score, comparison.rows):
                for source, case in product(filter(row.wanted, sources), row.cases):
                    asked[source][case] |= {method.name: method for method in comparison.methods}
        jobs = [_Job(source, dict(cases), noises) for source, cases in asked.items()]
        self._outcomes: dict[Source, dict[tuple[str, str], list[Outcome]]] = {}
        for job, outcomes in zip(jobs, mapper(_run, jobs), strict=True):
            if isinstance(outcomes, UllageError):
                raise outcomes
            self._outcomes[job.source] = outcomes

    def can_score(self, row: Row) -> bool:
        """Tell whether the data folder has the recordings and the noises for `row`."""
        needs = filter(None, (CASES[case].needs for case in row.cases if case not in SWEEPS))
        return all(self._noises[part] for part in needs) and any(map(row.wanted, self._sources))

    def outcomes(self, row: Row, method: Method) -> list[Outcome]:
        """Give a method's outcomes in the recordings and cases of `row`."""
        return [
            outcome
            for source, case in product(filter(row.wanted, self._sources), row.cases)
            for outcome in self._outcomes[source].get((case, method.name), [])
        ]

    def figure(self, row: Row, method: Method) -> Interval | None:
        """Work out a method's figure for `row`, or give None if it cannot be scored there."""
        values, groups = self._values(row, method)
        return summarise(values, groups, row.unit, quantile=row.quantile) if values else None

    def coverage(self, row: Row, method: Method, *, within_s: float = float("inf")) -> float:
        """Give the share of the moments of `row` at which the 90 % range holds the truth; NaN with no range."""
        outcomes = self.outcomes(row, method)
        return mean(held for each in outcomes for held in range_holds(row.quantity, each, within_s=within_s))

    def table(self, comparison: Comparison) -> Table:
        """Make a comparison's table. The ranges that it checks are those of its first method."""
        first = comparison.methods[0]
        columns = ["Figure", "Count", "Goal", *(method.name for method in comparison.methods)]
        columns += ["Range holds", "In the first second"]
        lines: list[list[Cell]] = []
        for row in filter(self.can_score, comparison.rows):
            figures = [self.figure(row, method) for method in comparison.methods]
            ranges = [percent(self.coverage(row, first)), percent(self.coverage(row, first, within_s=1))]
            counts = (len(self._values(row, method)[0]) for method in comparison.methods)
            count = next(filter(None, counts), 0)
            lines.append([row.name, count, row.goal, *figures, *ranges])
        filled = [at for at in range(len(columns)) if any(line[at] not in (None, "") for line in lines)]
        return Table(
            comparison.title, [columns[at] for at in filled], [[line[at] for at in filled] for line in lines]
        )

    def _values(self, row: Row, method: Method) -> tuple[list[float], list[str]]:
        """Give the values of a row, and the group of each."""
        values: list[float] = []
        groups: list[str] = []
        for outcome in self.outcomes(row, method):
            measured = row.measure(outcome)
            values += measured
            groups += [outcome.trial.source.group] * len(measured)
        return values, groups


def _run(job: _Job) -> dict[tuple[str, str], list[Outcome]]:
    """Give the outcomes of one recording, by case and by the method's name."""
    whole = Trial.read(job.source)
    outcomes = defaultdict(list)
    for case, methods in job.methods_by_case.items():
        for trial in SWEEPS[case](whole) if case in SWEEPS else trials_of(case, whole, job.noises):
            without_samples = replace(trial, samples=trial.samples[:0].copy())
            for name, method in methods.items():
                if answers := method.answer(trial, case):
                    outcomes[case, name].append(Outcome(without_samples, answers))
    return outcomes

"""Gathers the tables of `ullage evaluate` for real recordings."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ullage.errors import DataError
from ullage.hearing.model import PAUSE_S
from ullage.learning.baselines.pouringnet_versions import BEFORE_THE_SPOUT, VERSIONS, lone_container
from ullage.learning.baselines.record import read_record
from ullage.learning.datasets.labelled_pours import FOLDS, folds
from ullage.learning.datasets.level_error import mean
from ullage.learning.datasets.spout_pours import spout_pours
from ullage.learning.evaluation.sound import outcomes, paper_rows, rows
from ullage.learning.evaluation.sound.bench import Bench, Comparison, Mapper
from ullage.learning.evaluation.sound.live_methods import listener_method
from ullage.learning.evaluation.sound.methods import (
    CrossValidated,
    Method,
    PeakPicking,
    Reference,
    Timer,
    WholeRecording,
)
from ullage.learning.evaluation.sound.sources import DataFolder, Source
from ullage.learning.evaluation.sound.trials import CHUNK_S
from ullage.learning.evaluation.tables import Cell, Table, percent


@dataclass(frozen=True)
class Report:
    """What is scored, and on what.

    Attributes:
        data: The recordings.
        runs: The folder that `ullage train` wrote. It need not exist: what is not there is left out.
        model: The listener's model file, or None for the shipped one.
        guests: The user's own methods, which stand first in each table.
    """

    data: DataFolder
    runs: Path
    model: Path | None = None
    guests: Sequence[Method] = ()

    def tables(self, sections: Sequence[str], mapper: Mapper = map) -> Iterator[Table | str]:
        """Give the tables of the named sections, and then a note on each thing that is absent or unfinished."""
        absent = self.data.absent
        notes = [f"left out: {len(absent)} pours that have no video, such as {min(absent)}"] if absent else []
        with tempfile.TemporaryDirectory() as folder:
            spout = _spout_sources(Path(folder)) if "spout" in sections else []
            comparisons = {section: self._comparison(section, spout, notes) for section in sections}
            bench = Bench(
                filter(None, comparisons.values()), [*self.data.sources, *spout], self.data.noises, mapper
            )
        for section, comparison in comparisons.items():
            if comparison is None:
                continue
            missing = [row for row in comparison.rows if not bench.can_score(row)]
            if missing:
                notes.append(
                    f"left out: {len(missing)} of the {len(comparison.rows)} rows of {section}, "
                    "for want of recordings: docs/benchmark.md lists the folders"
                )
            if len(missing) < len(comparison.rows):
                yield (
                    _wild_table(bench, *comparison.methods) if section == "wild" else bench.table(comparison)
                )
        yield from dict.fromkeys(notes)

    def _comparison(self, section: str, spout: Sequence[Source], notes: list[str]) -> Comparison | None:
        ours = listener_method("Ullage", self.model)
        if section == "wild":
            return Comparison("", [rows.WILD], [ours, WholeRecording(self.model)])
        if section == "folded":
            return self._folded(notes)
        if section == "ablations":
            networks = self._references([name for name in VERSIONS if name != "lstm-spout"], notes)
            compared = paper_rows.networks(lone_container(self.data.clips))
            return (
                Comparison("PouringNet's networks", compared, [*networks, self._timer]) if networks else None
            )
        methods = [*self.guests, ours]
        if section == "spout":
            methods += self._references([BEFORE_THE_SPOUT, "lstm-spout", "lstm-augmented"], notes)
            timer = Timer([source.pour for source in spout if source.use == "seen"], "A timer for this spout")
            return Comparison("Simulated pours from a spout", paper_rows.SPOUT, [*methods, timer])
        if section == "levels":
            methods += [
                listener_method("Ullage, container known", self.model, knows_container=True),
                WholeRecording(self.model),
                *self._references(["lstm", "lstm-augmented"], notes),
                PeakPicking(),
            ]
        elif section == "sweeps":
            methods += self._references(["lstm-labels", "lstm-augmented"], notes)
        elif section != "quantities":
            methods += self._references(["lstm-augmented"], notes)
        title, section_rows = {
            "levels": ("The level's mean error in unseen containers", rows.levels(self.data.sources)),
            "targets": ("On a machine, with unseen containers", rows.TARGETS),
            "stops": ("Real pours into unseen cups, replayed to 15, 20, 30 and 50 mm", rows.STOPS),
            "robustness": ("The live level's second-half error in unseen cups", rows.ROBUSTNESS),
            "quantities": ("Mean error in the second half, with the cup unknown", rows.QUANTITIES),
            "sweeps": ("The live level's error in unseen cups, whole pour", paper_rows.SWEEP),
            "taps": ("Pours from a tap, in another room", rows.TAPS),
        }[section]
        return Comparison(title, section_rows, [*methods, self._timer])

    @cached_property
    def _timer(self) -> Timer:
        sources = [source for source in self.data.sources if source.use == "train" and source.kind == "cup"]
        pours = [source.pour for source in sources if source.is_measured]
        if not pours:
            raise DataError(f"{self.data.path} has no measured pour into a train cup, to set the timer by")
        return Timer(pours)

    def _references(self, names: Sequence[str], notes: list[str]) -> list[Reference]:
        """Give those of the paper's networks that are trained; with `--fold` none, as they have heard it."""
        command = f"ullage train DATA --out {self.runs} --only references"
        references = []
        for name in names if self.data.fold is None else ():
            folder, title = self.runs / "references" / name, VERSIONS[name].title
            record = read_record(folder)
            if record is None or not find_spec("torch"):
                notes.append(
                    f'left out: the paper\'s networks that are not trained: pip install ".[train]", then {command}'
                )
                continue
            if not record.is_complete:
                notes.append(f"unfinished: {title}: {record}. To go on: {command}")
            references.append(Reference(title if record.is_complete else f"{title} (unfinished)", folder))
        return references

    def _folded(self, notes: list[str]) -> Comparison | None:
        models = [fold_model(self.runs, fold) for fold in range(FOLDS)]
        if not all(model.exists() for model in models):
            notes.append(
                f"left out: cross-validation, which needs: ullage train DATA --out {self.runs} --only folds"
            )
            return None
        by_fold: dict[str, Sequence[Method]] = {
            "Ullage, folds": [listener_method(model.name, model) for model in models],
            "Whole recording, folds": [WholeRecording(model) for model in models],
        }
        fold_of = {name: fold for fold, names in enumerate(folds(self.data.clips)) for name in names}
        methods = [
            CrossValidated(name, {container_id: each[fold] for container_id, fold in fold_of.items()})
            for name, each in by_fold.items()
        ]
        return Comparison(
            "Cross-validation over the train containers", rows.folded(), [*methods, self._timer]
        )


def fold_model(runs: Path, fold: int) -> Path:
    """Give the file in which `ullage train` leaves the listener that has not heard a fold."""
    return runs / f"fold-{fold}.ullage"


def _spout_sources(folder: Path) -> list[Source]:
    """Simulate the test pours from a spout, into `folder`."""
    uses = {"train": "seen", "test": "unseen"}
    return [
        Source(pour.clip.path, "spout", pour.clip.container_id, uses[pour.clip.split], pour, is_measured=True)
        for pour in spout_pours(folder, "test")
    ]


def _wild_table(bench: Bench, live: Method, whole: Method) -> Table:
    """Describe each pour that has no truth, for a person to judge."""
    lines: list[list[Cell]] = []
    for heard, hindsight in zip(
        bench.outcomes(rows.WILD, live), bench.outcomes(rows.WILD, whole), strict=True
    ):
        trial, answers = heard.trial, heard.answers
        pouring_s = trial.time_s[answers.pouring]
        live_pours = int(np.sum(np.diff(pouring_s, prepend=-np.inf) > PAUSE_S))
        level_mm = answers.level_mm[answers.pouring]
        given_mm = level_mm[np.isfinite(level_mm)]
        line: list[Cell] = [trial.source.name, trial.duration_s, len(pouring_s) * CHUNK_S]
        line += [live_pours, hindsight.answers.pours, percent(mean(np.isfinite(level_mm)))]
        if len(given_mm):
            line += [
                given_mm[0],
                given_mm[-1],
                outcomes.fallback_mm(given_mm),
                mean(outcomes.range_width(heard)),
            ]
        else:
            line += [None] * 4
        lines.append(line)
    columns = ["Recording", "Seconds", "Heard pouring, s", "Pours, live", "Pours, whole recording"]
    columns += ["With a level", "First, mm", "Last, mm", "Falls back, mm", "Range's width, mm"]
    return Table("Pours with no measured level", columns, lines)

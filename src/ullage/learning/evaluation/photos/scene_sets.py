"""Scores methods on a folder in COQE's layout: renders, real frames, or COQE itself."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ullage.errors import DataError
from ullage.geometry.answer import Answer
from ullage.geometry.classes import OPAQUE_CONTENT, content_class, volume_class
from ullage.geometry.tilt import sequence_for
from ullage.learning.class_accuracy import (
    Answers,
    best_constant,
    exact_match,
    per_class_accuracy,
    weighted_per_class_accuracy,
    within_edits,
)
from ullage.learning.datasets import coqe
from ullage.learning.datasets.coqe import Example
from ullage.learning.datasets.photo_questions import Question, questions
from ullage.learning.evaluation.photos.figures import (
    CONSTANT,
    Figure,
    Sample,
    capacity_figures,
    given_a_fill,
    holding,
)
from ullage.learning.evaluation.photos.guesses import Guess
from ullage.learning.evaluation.photos.photo_methods import OURS, BoxRegression, PhotoMethod
from ullage.learning.labelling.frames import STRAIGHT_CUP
from ullage.learning.progress import progress
from ullage.seeing.seen import SeenContainer

_ANSWERS = {Answer.YES: coqe.YES, Answer.NO: coqe.NO, Answer.CANT_TELL: coqe.CANT_TELL}
_MOST_POURINGS = 1_500
_NO_CLASS = 0


def score_scenes(folder: Path, split: str, methods: Sequence[PhotoMethod]) -> list[Figure]:
    """Score one split on the paper's tasks and on ours. The boxes are given, as in the paper."""
    photos = coqe.by_photo(coqe.read_examples(folder, split))
    if not photos:
        raise DataError(f"{folder} has no container in its {split} split")
    if (folder / "train.json").exists() and (train := coqe.read_examples(folder, "train")):
        methods = [*methods, BoxRegression(train)]
    for method in methods:
        method.check([image for image, _ in photos])
    guesses: dict[str, list[Guess]] = {method.name: [] for method in methods}
    for image, group in progress(photos, f"Reading {folder.name}"):
        for method in methods:
            guesses[method.name] += method.read(image, [example.box for example in group])
    examples = [example for _, group in photos for example in group]
    groups = [example.truth.source if example.truth else example.image.name for example in examples]
    scorer = _Scorer(examples, Sample(f"{folder.name} ({split})", groups, guesses), methods)
    pourings = questions(folder, split, "pouring")
    pourings = [
        pourings[index] for index in np.random.default_rng(0).permutation(len(pourings))[:_MOST_POURINGS]
    ]
    return [
        *scorer.levels(),
        *scorer.poses(),
        *scorer.classes(),
        *scorer.capacities(),
        *scorer.comparisons(questions(folder, split, "comparison")),
        *scorer.pourings(pourings),
    ]


class _Scorer:
    def __init__(self, examples: list[Example], sample: Sample, methods: Sequence[PhotoMethod]) -> None:
        self._examples, self._sample, self._methods = examples, sample, methods
        self._exact = {row: example.truth for row, example in enumerate(examples) if example.truth}
        self._row_of = {(example.image, example.box): row for row, example in enumerate(examples)}

    def levels(self) -> Iterator[Figure]:
        """Score the fill over all see-through containers, and then for each real one."""
        clear = {
            row: truth for row, truth in self._exact.items() if truth.fill is not None and not truth.opaque
        }
        if clear:
            yield from self._levels(list(clear), "")
        for source in sorted({truth.source for truth in clear.values() if not truth.owner}):
            yield from self._levels([row for row in clear if clear[row].source == source], f"{source}: ")

    def _levels(self, rows: list[int], label: str) -> Iterator[Figure]:
        """An answer of "can't tell" counts as half full, with a range from empty to full."""
        sample, truths = self._sample.part(rows), np.array([self._exact[row].fill for row in rows])
        fills = sample.values(lambda guess: guess.fill_or_half, "fill")
        fills[CONSTANT] = np.full(len(rows), np.median(truths))
        yield sample.mean(f"{label}fill error, points", fills, lambda each: 100 * np.abs(each - truths))
        if told := [row for row, guess in enumerate(sample.guesses[OURS]) if guess.fill is not None]:
            measure = f"{label}the same, where Ullage gives a fill"
            yield sample.part(told).mean(measure, fills, lambda each: 100 * np.abs(each - truths)[told])
        refused = sample.values(lambda guess: guess.fill is None, "fill")
        yield sample.mean(f"{label}fill is can't tell, %", refused, lambda each: 100 * each)
        ranges = sample.seen_values(lambda seen: seen.fill_range or (0, 1))
        yield sample.mean(f"{label}fill range holds the truth, %", ranges, lambda each: holding(each, truths))

    def poses(self) -> Iterator[Figure]:
        """Count the fills that are given for containers that lie or stand upside down."""
        if rows := [row for row, truth in self._exact.items() if not truth.upright]:
            yield given_a_fill(self._sample.part(rows), "lying or upside down")

    def classes(self) -> Iterator[Figure]:
        """Score the paper's classes of content and of volume."""
        sample = self._sample
        contents = _answers(sample, lambda guess: content_class(guess.fill), "fill")
        truths = [(example.content_class,) for example in self._examples]
        yield _per_class(sample, "content, mean per-class %", truths, contents)
        hidden = _answers(sample, lambda guess: guess.fill is None, "fill")
        truths = [(example.content_class == OPAQUE_CONTENT,) for example in self._examples]
        yield _matches(sample, "opaque or not, %", truths, hidden, 0)
        volumes = _answers(sample, _volume_class, "capacity_ml")
        truths = [(example.volume_class,) for example in self._examples]
        yield _per_class(sample, "volume, mean per-class %", truths, volumes)

    def capacities(self) -> Iterator[Figure]:
        """Score capacity. Of real frames, only straight-walled cups have one that their listed sizes give fairly."""
        known = {row: each for row, each in self._exact.items() if each.kind == STRAIGHT_CUP or each.section}
        if not known:
            return
        sample, truths = self._sample.part(list(known)), list(known.values())
        truths_ml = np.array([truth.shape.capacity_ml for truth in truths])
        yield from capacity_figures(sample, truths_ml, [truth.kind for truth in truths])

        heights_mm = np.array([truth.shape.height_mm for truth in truths])
        told = {
            name: list(map(_told_height, guesses, heights_mm.tolist()))
            for name, guesses in sample.guesses.items()
            if all(guess.scene for guess in guesses)
        }
        guesses_ml = {name: np.array([each.capacity_ml for each in some]) for name, some in told.items()}
        # The constant is one ratio of capacity to the cube of the height.
        guesses_ml[CONSTANT] = heights_mm**3 * np.median(truths_ml / heights_mm**3)
        measure = "capacity error given the height, %"
        yield sample.mean(measure, guesses_ml, lambda each: 100 * np.abs(each / truths_ml - 1))
        ranges_ml = {name: [each.capacity_range_ml for each in some] for name, some in told.items()}
        yield sample.mean("its range holds the truth, %", ranges_ml, lambda each: holding(each, truths_ml))

    def comparisons(self, asked: list[Question]) -> Iterator[Figure]:
        """Score whether one container's content fits into another."""
        if not asked:
            return
        sources, targets = self._asked_about(asked, 0), self._asked_about(asked, 1)
        truths, direct = [question.answer for question in asked], self._direct_answers("comparison", asked)

        def compared(compare: Callable[[Guess, Guess], int]) -> dict[str, Answers]:
            derived: dict[str, Answers] = {
                name: [(answer,) for answer in map(compare, guesses, targets.guesses[name])]
                for name, guesses in sources.answering("fill", "capacity_ml").items()
            }
            return derived | direct

        answers = compared(_comparison)
        yield _per_class(sources, "comparison, mean per-class %", truths, answers)
        yield _per_class(sources, "the same, close calls decided by the margin", truths, compared(_by_margin))
        yield sources.mean("yes for no, or no for yes, %", answers, partial(_opposite, truths))

    def pourings(self, asked: list[Question]) -> Iterator[Figure]:
        """Score the sequences of what remains as a container is tilted."""
        if not asked:
            return
        sample, answers = self._asked_about(asked, 0), self._direct_answers("pouring", asked)
        for name in sample.answering("fill").keys() - answers.keys():
            answers[name] = [
                sequence_for(guess.interior, guess.fill, question.tilt_deg or 0)
                for guess, question in zip(sample.guesses[name], asked, strict=True)
            ]
        truths = [question.answer for question in asked]
        for edits in range(5):
            within = f"within {edits} edit{'s' * (edits > 1)}" if edits else "exact sequence"
            yield _matches(sample, f"pouring, {within}, %", truths, answers, edits)

    def _asked_about(self, asked: list[Question], place: int) -> Sample:
        """Give the sample of each question's first or second container."""
        queries = [question.queries[place] for question in asked]
        if stray := next((query for query in queries if (query.image, query.box) not in self._row_of), None):
            raise DataError(
                f"a pouring names the box {stray.box} of {stray.image}, which its split does not list"
            )
        return self._sample.part([self._row_of[query.image, query.box] for query in queries])

    def _direct_answers(self, task: str, asked: list[Question]) -> dict[str, Answers]:
        return {method.name: given for method in self._methods if (given := method.answers(task, asked))}


def _answers(sample: Sample, answer: Callable[[Guess], int], key: str) -> dict[str, Answers]:
    return {name: [(answer(each),) for each in guesses] for name, guesses in sample.answering(key).items()}


def _per_class(sample: Sample, measure: str, truths: Answers, answers: dict[str, Answers]) -> Figure:
    answers = answers | {CONSTANT: [best_constant(per_class_accuracy, truths)] * len(truths)}
    return sample.figure(measure, answers, lambda each: partial(weighted_per_class_accuracy, truths, each))


def _matches(
    sample: Sample, measure: str, truths: Answers, answers: dict[str, Answers], edits: int
) -> Figure:
    answers = answers | {CONSTANT: [best_constant(partial(exact_match, edits=edits), truths)] * len(truths)}
    return sample.mean(measure, answers, lambda each: 100 * within_edits(truths, each, edits))


def _volume_class(guess: Guess) -> int:
    return _NO_CLASS if guess.capacity_ml is None else volume_class(guess.capacity_ml)


def _told_height(guess: Guess, height_mm: float) -> SeenContainer:
    assert guess.scene and guess.seen
    rescaled = guess.scene.rescaled(guess.seen, height_mm=height_mm)
    return rescaled.containers[guess.scene.containers.index(guess.seen)]


def _comparison(source: Guess, target: Guess) -> int:
    """A `SeenContainer` says "can't tell" of a close call."""
    if source.seen and target.seen:
        return _ANSWERS[source.seen.fits_into(target.seen, uncovered=True)]
    return _by_margin(source, target)


def _by_margin(source: Guess, target: Guess) -> int:
    if source.fill is None or target.fill is None or not source.capacity_ml or not target.capacity_ml:
        return coqe.CANT_TELL
    return coqe.YES if source.liquid_ml < target.capacity_ml - target.liquid_ml else coqe.NO


def _opposite(truths: Answers, answers: Answers) -> list[int]:
    """Give 100 for each comparison that says yes for no, or no for yes."""
    pairs = zip(truths, answers, strict=True)
    return [100 * ({*truth, *answer} == {coqe.YES, coqe.NO}) for truth, answer in pairs]

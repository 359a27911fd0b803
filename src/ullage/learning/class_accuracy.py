"""The photo paper's scores for classes and sequences of classes, in per cent. Training and evaluation share them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from ullage.geometry.container import Floats

# For each question, one class or a pouring's sequence of classes.
Answers = Sequence[tuple[int, ...]]

_CONSTANTS_TRIED = 12


def per_class_accuracy(truths: Answers, guesses: Answers) -> float:
    """Return the mean, over the classes that occur, of the share of each that was named rightly."""
    return float(weighted_per_class_accuracy(truths, guesses, np.ones((1, len(truths))))[0])


def weighted_per_class_accuracy(truths: Answers, guesses: Answers, weights: Floats) -> Floats:
    """Return `per_class_accuracy` for each row of (rows, n) `weights`, which tell how often each question counts."""
    members = np.array([[truth == name for name in set(truths)] for truth in truths], float)
    right = [truth == guess for truth, guess in zip(truths, guesses, strict=True)]
    asked = weights @ members
    shares = (weights * right) @ members / np.where(asked > 0, asked, 1)
    return 100 * shares.sum(axis=1) / (asked > 0).sum(axis=1)


def exact_match(truths: Answers, guesses: Answers, *, edits: int = 0) -> float:
    """Return the share of sequences that are within `edits` of the truth."""
    return 100 * float(within_edits(truths, guesses, edits).mean())


def within_edits(truths: Answers, guesses: Answers, edits: int) -> Floats:
    """Return 1 for each guess that is within `edits` of its truth, and 0 for the others."""
    pairs = list(zip(truths, guesses, strict=True))
    distances = {pair: edit_distance(*pair) for pair in set(pairs)}
    return np.array([distances[pair] <= edits for pair in pairs], float)


def best_constant(score: Callable[[Answers, Answers], float], truths: Answers) -> tuple[int, ...]:
    """Return the one of the commonest answers that scores best when it is given to every question."""
    common = [answer for answer, _ in Counter(truths).most_common(_CONSTANTS_TRIED)]
    return max(common, key=lambda answer: score(truths, [answer] * len(truths)))


def edit_distance(one: Sequence[int], other: Sequence[int]) -> int:
    """Return Levenshtein's distance: the fewest insertions, deletions and replacements."""
    row = list(range(len(other) + 1))
    for count, item in enumerate(one, 1):
        above, row = row, [count]
        for index, candidate in enumerate(other):
            row.append(min(above[index] + (item != candidate), above[index + 1] + 1, row[-1] + 1))
    return row[-1]

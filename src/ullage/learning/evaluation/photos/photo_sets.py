"""Scores methods on sets of real photos, each a folder with a `manifest.csv`.

A set is scored on whatever labels its manifest has: boxes, `surface_polygon`, `liquid_ml`, `fill_label`,
`capacity_ml`, `opaque`, `pose`. Rows with the same `group` are resampled together.
"""

from __future__ import annotations

import csv
import json
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
from scipy.stats import rankdata

from ullage.errors import DataError
from ullage.geometry.container import Floats
from ullage.learning.evaluation.intervals import bootstrap, weighted_mean, weighted_quantile
from ullage.learning.evaluation.photos.figures import (
    CONSTANT,
    LEAST_OVERLAP,
    Figure,
    Sample,
    capacity_figures,
    figure_of,
    given_a_fill,
)
from ullage.learning.evaluation.photos.guesses import Guess
from ullage.learning.evaluation.photos.photo_methods import FunctionMethod, PhotoMethod
from ullage.learning.progress import progress
from ullage.seeing.appearance import area, overlap
from ullage.seeing.photo import SMALLEST_PX, load_photo
from ullage.seeing.section import Box

# Finding a labelled box is scored only if it is larger than this, as in the photo paper.
_SCORED_OVER_PX = 30
_GRADES = ("empty", "low", "half", "full", "overflowing")
_LABELS = {"surface_polygon", "liquid_ml", "fill_label", "capacity_ml", "opaque", "pose"}

Row = dict[str, str]
# By method and then by the photo's name, the boxes that were reported.
Found = dict[str, dict[str, list[Box]]]


def score_photos(folder: Path, methods: Sequence[PhotoMethod]) -> list[Figure]:
    """Score every measure for which the manifest of `folder` has labels. The first method must find containers."""
    photos = _read_manifest(folder)
    for method in methods:
        method.check([folder / name for name in photos])
    rows = [row for some in photos.values() for row in some]
    is_labelled = not _LABELS.isdisjoint(rows[0])
    found: Found = defaultdict(dict)
    guesses: dict[str, list[Guess]] = defaultdict(list)
    for name, some in progress(photos.items(), f"Reading {folder.name}"):
        image = folder / name
        size_px = load_photo(image).size_px
        reports = {method: method.find(image) for method in methods}
        for method, reported in reports.items():
            if reported is not None:
                found[method.name][name] = [guess.box for guess in reported]
            if is_labelled:
                guesses[method.name] += _guesses(
                    method, image, size_px, some, reported, reports[methods[0]] or []
                )
    sample = Sample(folder.name, [row.get("group") or row["file"] for row in rows], guesses)

    def having(label: Callable[[Row], object]) -> tuple[Sample, list[Row]]:
        kept = [index for index, row in enumerate(rows) if label(row)]
        return sample.part(kept), [rows[index] for index in kept]

    figures = list(_finding(sample, rows, found))
    for label, score in (
        (lambda row: _box(row) and row.get("surface_polygon", "").strip("[] "), _lines),
        (lambda row: row.get("liquid_ml"), _amounts),
        (lambda row: row.get("fill_label") in _GRADES, _grades),
        (lambda row: row.get("opaque"), _opacity),
        (lambda row: row.get("pose") not in (None, "", "upright"), _not_upright),
        (lambda row: _box(row) and "surface_polygon" in row, partial(_turned_over, folder, methods)),
        (lambda row: row.get("capacity_ml"), _capacities),
    ):
        part, labelled = having(label)
        figures += score(part, labelled) if labelled else ()
    return figures


def _read_manifest(folder: Path) -> dict[str, list[Row]]:
    """Give the rows of each photo. A photo that has no box has one row."""
    try:
        lines = (folder / "manifest.csv").read_text(encoding="utf-8-sig").splitlines()
        rows = sorted(csv.DictReader(lines, restval=""), key=lambda row: row["file"])
    except (OSError, KeyError):
        rows = []
    if not rows:
        raise DataError(
            f"{folder} needs a manifest.csv with a column named file, and a row for each container"
        )
    photos = {name: list(some) for name, some in groupby(rows, lambda row: row["file"])}
    return {name: [row for row in some if _box(row)] or some[:1] for name, some in photos.items()}


def _guesses(
    method: PhotoMethod,
    image: Path,
    size_px: tuple[int, int],
    rows: list[Row],
    reported: list[Guess] | None,
    ours: list[Guess],
) -> list[Guess]:
    """Read the labelled boxes. With none, take the largest container that is found, or else the whole photo.

    A method that needs boxes is given the one that we found.
    """
    if boxes := [_widened(box, size_px) for row in rows if (box := _box(row))]:
        return method.read(image, boxes)
    largest = max(ours if reported is None else reported, key=lambda guess: area(guess.box), default=None)
    if largest and reported:
        return [largest]
    return method.read(image, [largest.box if largest else (0, 0, *size_px)])


def _finding(sample: Sample, rows: list[Row], found: Found) -> Iterator[Figure]:
    boxes = [_box(row) for row in rows]
    hits = {
        name: np.array(
            [_is_found(box, reports.get(row["file"], [])) for row, box in zip(rows, boxes, strict=True)]
        )
        for name, reports in found.items()
    }
    large = [
        index
        for index, box in enumerate(boxes)
        if not box or max(np.subtract(box[2:], box[:2])) > _SCORED_OVER_PX
    ]
    measure = "boxes found, %" if boxes[0] else "photos with a container found, %"
    if large:
        yield sample.part(large).mean(measure, hits, lambda each: 100 * each[large])
    if not boxes[0]:
        return
    # Each row carries an equal share of its photo's reports.
    _, photo_of_row, rows_in_photo = np.unique(
        [row["file"] for row in rows], return_inverse=True, return_counts=True
    )
    reported = {
        name: np.array([len(reports.get(row["file"], [])) for row in rows]) / rows_in_photo[photo_of_row]
        for name, reports in found.items()
    }
    matching = {
        name: bootstrap(partial(_ratio, 100 * hits[name], reported[name]), sample.groups) for name in found
    }
    count = round(next(iter(reported.values())).sum())
    yield figure_of(sample.data, "reports that match a labelled box, %", count, matching)


def _is_found(box: Box | None, reported: list[Box]) -> bool:
    return any(box is None or overlap(box, each) >= LEAST_OVERLAP for each in reported)


def _ratio(above: Floats, below: Floats, weights: Floats) -> Floats:
    return weights @ above / np.maximum(weights @ below, 1e-9)


def _lines(sample: Sample, rows: list[Row]) -> Iterator[Figure]:
    """Score the liquid line as a share of the box's height. "Can't tell" counts as the middle."""
    _, top, _, bottom = np.array([_box(row) for row in rows]).T
    surfaces = [np.array(json.loads(row["surface_polygon"]))[:, 1] for row in rows]
    truths = (bottom - [(each.min() + each.max()) / 2 for each in surfaces]) / (bottom - top)
    lines_px = sample.values(lambda guess: guess.line_px, "fill")
    lines_px |= sample.values(lambda guess: guess.line_px, "liquid_line_px")
    shares = {name: (bottom - each) / (bottom - top) for name, each in lines_px.items()}
    errors = {
        name: 100 * np.abs(each - truths) for name, each in (shares | {CONSTANT: np.median(truths)}).items()
    }
    yield sample.figure("liquid line, mean error, % of height", errors, weighted_mean)
    yield sample.figure("liquid line, median error, % of height", errors, partial(weighted_quantile, 0.5))


def _amounts(sample: Sample, rows: list[Row]) -> Iterator[Figure]:
    truths_ml = _column(rows, "liquid_ml")
    guesses_ml = sample.values(lambda guess: guess.liquid_ml, "fill", "capacity_ml")
    guesses_ml[CONSTANT] = np.full(len(rows), np.median(truths_ml))
    yield _rank_correlations(sample, "millilitres, rank correlation", guesses_ml, truths_ml)
    yield sample.mean("millilitres, mean error", guesses_ml, lambda each: np.abs(each - truths_ml))
    scaled_ml = {name: each * truths_ml.sum() / max(each.sum(), 1e-9) for name, each in guesses_ml.items()}
    yield sample.mean("the same, after one common factor", scaled_ml, lambda each: np.abs(each - truths_ml))


def _grades(sample: Sample, rows: list[Row]) -> Iterator[Figure]:
    """Score a set whose fill is only a word."""
    truths = np.array([_GRADES.index(row["fill_label"]) for row in rows], float)
    fills = sample.values(lambda guess: guess.fill_or_half, "fill") | {CONSTANT: np.zeros(len(rows))}
    yield _rank_correlations(sample, "fill, rank correlation with its word", fills, truths)


def _rank_correlations(sample: Sample, measure: str, guesses: dict[str, Floats], truths: Floats) -> Figure:
    """Give Spearman's correlation, which is 0 for a constant. A resample keeps the ranks of the whole set."""
    return sample.figure(
        measure, guesses, lambda each: partial(_correlation, rankdata(each), rankdata(truths))
    )


def _correlation(one: Floats, other: Floats, weights: Floats) -> Floats:
    one, other = (each - weighted_mean(each)(weights)[:, None] for each in (one, other))
    spreads = np.sqrt((weights * one**2).sum(axis=1) * (weights * other**2).sum(axis=1))
    return (weights * one * other).sum(axis=1) / np.maximum(spreads, 1e-6)


def _opacity(sample: Sample, rows: list[Row]) -> Iterator[Figure]:
    truths = _column(rows, "opaque") == 1
    guesses = sample.values(lambda guess: guess.hides_content, "fill")
    guesses |= sample.values(lambda guess: guess.hides_content, "opaque")
    guesses[CONSTANT] = np.full(len(rows), truths.mean() > 0.5)
    yield sample.mean("opaque or not, %", guesses, lambda each: 100 * (each == truths))


def _not_upright(sample: Sample, rows: list[Row]) -> Iterator[Figure]:
    yield given_a_fill(sample, "lying or upside down")


def _turned_over(
    folder: Path, methods: Sequence[PhotoMethod], sample: Sample, rows: list[Row]
) -> Iterator[Figure]:
    """Few sets have upturned glasses, so photos are turned over too. Only a function can be asked about those."""
    guesses: dict[str, list[Guess]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for row in rows:
            photo, turned = (
                load_photo(folder / row["file"]),
                Path(scratch) / f"{Path(row['file']).stem}-turned.png",
            )
            photo.image.rotate(180).save(turned, compress_level=0)
            x2, y2, x1, y1 = (np.tile(photo.size_px, 2) - np.array(_box(row))).tolist()
            for method in methods:
                if isinstance(method, FunctionMethod):
                    guesses[method.name] += method.read(turned, [(x1, y1, x2, y2)])
    yield given_a_fill(Sample(sample.data, sample.groups, guesses), "photo turned over")


def _capacities(sample: Sample, rows: list[Row]) -> Iterator[Figure]:
    return capacity_figures(sample, _column(rows, "capacity_ml"), [row.get("category", "") for row in rows])


def _column(rows: list[Row], name: str) -> Floats:
    return np.array([float(row[name]) for row in rows])


def _widened(box: Box, size_px: tuple[int, int]) -> Box:
    """Widen the box of a speck, which a set may label but `look` would refuse."""
    x1, y1 = min(box[0], size_px[0] - SMALLEST_PX - 1), min(box[1], size_px[1] - SMALLEST_PX - 1)
    return x1, y1, max(box[2], x1 + SMALLEST_PX + 1), max(box[3], y1 + SMALLEST_PX + 1)


def _box(row: Row) -> Box | None:
    return (float(row["x1"]), float(row["y1"]), float(row["x2"]), float(row["y2"])) if row.get("x1") else None

"""Fits the size prior's trend for cups and glasses to real ones, and scores the prior beside "always 350 mL".

python benchmarks/size_prior.py data/photos/cup-catalogue runs/frames [--test FOLDER ...]

The first line gives `CUP_TREND` of `ullage.seeing.size_prior`. A folder has a `manifest.csv` with `file`, `category`
and `capacity_ml`, and the catalogue's has `group` too. The second folder is from `ullage train-photos frames`. Its
test containers are not fitted to, so it may be tested as well.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ullage import look
from ullage.geometry.shapes import profile_capacity_ml
from ullage.learning.datasets import coqe
from ullage.learning.evaluation.photos.metrics import capacity_score
from ullage.learning.labelling.frames import STRAIGHT_CUP
from ullage.seeing.appearance import Appearance
from ullage.seeing.finder import find_containers
from ullage.seeing.photo import load_photo
from ullage.seeing.reader import load_reader
from ullage.seeing.size_prior import size_prior, trend_terms

CUPS = ("glass", "mug", "cup", "paper cup", "plastic cup")
CONSTANT_ML = 350
# One frame in this many is scored, since the frames of one cup are much alike.
FRAME_STEP = 4


def cup_rows(folder):
    """The manifest's cups and glasses of known capacity."""
    rows = csv.DictReader((folder / "manifest.csv").read_text(encoding="utf-8-sig").splitlines())
    return [row for row in rows if row["category"] in CUPS and row["capacity_ml"]]


def largest(path):
    """The appearance of the largest container, or of the whole photo if none is found."""
    photo, reader = load_photo(path), load_reader()
    return (find_containers(reader, photo) or reader.read(photo, [(0, 0, *photo.size_px)]))[0]


class Cup(NamedTuple):
    """One photo to fit to. Those of one `family` are left out together."""

    data: str
    family: str
    capacity_ml: float
    appearance: Appearance


def catalogue_cups(folder):
    """The catalogue's cups and glasses."""
    return [
        Cup(
            folder.name,
            row["group"].partition("-")[0],
            float(row["capacity_ml"]),
            largest(folder / row["file"]),
        )
        for row in cup_rows(folder)
    ]


def filmed_cups(folder):
    """The middle frame of each straight-walled container that is not a test one."""
    frames = defaultdict(list)
    for example in coqe.read_examples(folder, "train") + coqe.read_examples(folder, "val"):
        if example.truth.kind == STRAIGHT_CUP:
            frames[example.truth.source].append(example)
    middles = {name: some[len(some) // 2] for name, some in frames.items()}
    return [
        Cup(folder.name, name, each.capacity_ml, *load_reader().read(load_photo(each.image), [each.box]))
        for name, each in middles.items()
    ]


def fitted_trend(cups):
    """Least squares on the logs, with Cauchy's weights, so that shot glasses do not pull on it."""
    terms = np.array(
        [trend_terms(cup.appearance.section.profile(), cup.appearance.kinds["mug"]) for cup in cups]
    )
    logs, roots = np.log([cup.capacity_ml for cup in cups]), np.ones(len(cups))
    for _ in range(20):
        trend = np.linalg.lstsq(terms * roots[:, None], logs * roots)[0]
        roots = (1 + ((logs - terms @ trend) / 0.4) ** 2) ** -0.5
    return tuple(trend.round(2).tolist())


def report(name, truths_ml, guesses_ml, note=""):
    """Print a set's score beside the constant's."""
    ours, constant = (capacity_score(truths_ml, each) for each in (guesses_ml, CONSTANT_ML))
    print(
        f"{name}: {len(truths_ml)} cups and glasses score {ours:.1f}, and {CONSTANT_ML} mL {constant:.1f}{note}"
    )


def train(cups):
    """Print the fitted trend, and its cross-validated score on each set before its constant is moved."""
    trends = {
        family: fitted_trend([cup for cup in cups if cup.family != family])
        for family in {cup.family for cup in cups}
    }
    scored = defaultdict(list)
    for cup in cups:
        profile = cup.appearance.section.profile()
        height_mm = size_prior(cup.appearance.kinds, profile, trends[cup.family]).height_mm.value
        scored[cup.data].append((cup.capacity_ml, profile_capacity_ml(profile * height_mm)))
    # The library pulls on the trend, so the trend's constant is moved by the factor that scores best.
    truths_ml, guesses_ml = np.concatenate(list(scored.values())).T
    shift = max(
        np.linspace(-0.2, 0.2, 21), key=lambda log: capacity_score(truths_ml, guesses_ml * np.exp(log))
    )
    constant, *slopes = fitted_trend(cups)
    print(f"CUP_TREND = {(round(constant + float(shift), 2), *slopes)}")
    for data, pairs in scored.items():
        report(data, *np.array(pairs).T, ", with each family left out of its own fit")


def test(folder):
    """Print the score of the shipped prior."""
    if (folder / "manifest.csv").exists():
        rows = cup_rows(folder)
        truths_ml = [float(row["capacity_ml"]) for row in rows]
        paths = [folder / row["file"] for row in rows]
        seen = [look(path, [largest(path).box]).containers[0] for path in paths]
    else:
        examples = [each for each in coqe.read_examples(folder, "test") if each.truth.kind == STRAIGHT_CUP]
        truths_ml = [example.capacity_ml for example in examples[::FRAME_STEP]]
        seen = [look(example.image, [example.box]).containers[0] for example in examples[::FRAME_STEP]]
    lows_ml, highs_ml = np.array([each.capacity_range_ml for each in seen]).T
    held = np.mean((lows_ml <= truths_ml) & (truths_ml <= highs_ml))
    report(folder.name, truths_ml, [each.capacity_ml for each in seen], f"; the range holds {held:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("catalogue", type=Path)
    parser.add_argument("frames", type=Path)
    parser.add_argument("--test", type=Path, nargs="+", default=[], metavar="FOLDER")
    args = parser.parse_args()
    train(catalogue_cups(args.catalogue) + filmed_cups(args.frames))
    for folder in args.test:
        test(folder)

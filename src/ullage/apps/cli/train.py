"""`ullage train`: the listener and the paper's networks, from a data folder."""

from __future__ import annotations

import argparse
import math
from pathlib import Path

from ullage.apps.cli.own_pour_options import add_own_pour_options, own_pours_from
from ullage.apps.output import print_json
from ullage.apps.quantities import count, share

# Under 100 %, `--effort` gives each of the paper's networks its share of these steps.
_TRIAL_STEPS = 2_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    parser.add_argument(
        "data", type=Path, help="a folder that holds sound-of-water, noise, kitchen-noise and rooms"
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("runs/sound"),
        metavar="FOLDER",
        help="where work is kept; run again to resume (default: runs/sound)",
    )
    parser.add_argument(
        "--only",
        choices=("synthetic", "folds", "listener", "references"),
        help="make this stage, and the earlier ones that it needs",
    )
    parser.add_argument(
        "--effort", type=share, default=1.0, metavar="10%", help="shrink every stage, for a trial"
    )
    parser.add_argument(
        "--recordings", type=Path, nargs="+", metavar="FILE", help="your own pours, to learn from too"
    )
    add_minutes_option(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_own_pour_options(parser)


def run(args: argparse.Namespace) -> int:
    """Train, and print the paths of the models, with how much training each of the paper's networks has had."""
    import torch

    from ullage.learning.baselines.pouringnet_recipe import PouringNetRecipe
    from ullage.learning.baselines.pouringnet_versions import VERSIONS
    from ullage.learning.baselines.record import WEIGHTS
    from ullage.learning.training.sound.recipe import Effort, Recipe

    # A processor with bfloat16 multiplies matrices twice as fast in it. Others keep full precision.
    torch.set_float32_matmul_precision("medium")
    recipe = Recipe(args.data, args.out, Effort().times(args.effort), own_pours_from(args))
    for name, stage in {
        "synthetic": recipe.synthetic,
        "folds": recipe.folds,
        "listener": recipe.listener,
    }.items():
        if args.only in (None, name):
            stage()
    records = {}
    if args.only in (None, "references"):
        folder = args.out / "references"
        rivals = PouringNetRecipe(
            recipe, folder, math.ceil(args.effort * _TRIAL_STEPS) if args.effort < 1 else None
        )
        most_minutes = args.minutes or math.inf
        records = {
            str(folder / name / WEIGHTS): rivals.train(name, most_minutes=most_minutes) for name in VERSIONS
        }
    listeners = [str(path) for path in sorted(args.out.glob("*.ullage"))]
    if args.json:
        print_json({"models": [*listeners, *records], "records": records})
    else:
        print(*listeners, *(f"{path}: {record}" for path, record in records.items()), sep="\n")
    return 0


def add_minutes_option(parser: argparse.ArgumentParser) -> None:
    """Add the option that cuts the training of a paper's networks short."""
    parser.add_argument(
        "--minutes",
        type=count,
        metavar="N",
        help="pause each of the paper's networks once it has had N core-minutes in all (default: train in full)",
    )

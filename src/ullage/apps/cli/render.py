"""`ullage render`: labelled scenes of containers, in COQE's layout."""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path

from ullage.apps.output import print_json, printable
from ullage.apps.quantities import count
from ullage.errors import SettingError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `ullage render`."""
    parser.add_argument("folder", type=Path, help="where to write; scenes that are there already are kept")
    for split, scenes in (("train", 9_000), ("val", 250), ("test", 150)):
        parser.add_argument(
            f"--{split}",
            type=partial(count, least=0),
            default=scenes,
            metavar="N",
            help=f"scenes in this split (default: {scenes})",
        )
    parser.add_argument(
        "--scenery",
        type=Path,
        action="append",
        default=[],
        metavar="FOLDER",
        help="add its .hdr files as skies, .png as surfaces and .jpg as backdrops and prints; may be repeated",
    )
    parser.add_argument(
        "--prints",
        type=Path,
        action="append",
        default=[],
        metavar="FOLDER",
        help="add its .jpg files as prints on containers; may be repeated",
    )
    add_clutter_option(parser)
    parser.add_argument(
        "--shapes",
        nargs="+",
        default=[],
        metavar="NAME",
        help="only these of the library's shapes (default: all)",
    )
    parser.add_argument("--size", type=int, default=480, metavar="PX", help="the long edge (default: 480)")
    parser.add_argument("--seed", type=partial(count, least=0), default=0)
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_clutter_option(parser: argparse.ArgumentParser) -> None:
    """Add `--clutter`, which the training of the detector takes too."""
    parser.add_argument(
        "--clutter",
        type=Path,
        action="extend",
        nargs="+",
        default=[],
        metavar="FOLDER",
        help="pictures with no container: transparent .png files are cut-outs, and the rest are backdrops",
    )


def run(args: argparse.Namespace) -> int:
    """Render the scenes that the folder lacks, and print how many containers each split has."""
    if not 64 <= args.size <= 4_096:
        raise SettingError(f"--size is 64 to 4096 pixels, not {args.size}")

    from ullage.learning.datasets.coqe import SPLITS
    from ullage.learning.datasets.render_set import check_renders_only, render_set
    from ullage.simulation.rendering.scenery import Scenery

    check_renders_only(args.folder)
    scenery = Scenery(args.scenery, prints=args.prints, clutter=args.clutter)
    containers = {
        split: render_set(
            args.folder,
            split,
            getattr(args, split),
            scenery,
            seed=args.seed,
            size_px=args.size,
            names=args.shapes,
        )
        for split in SPLITS
    }
    if args.json:
        print_json({"containers": containers})
    else:
        counts = ", ".join(f"{number} {split}" for split, number in containers.items())
        print(f"{printable(args.folder)} has these containers: {counts}")
    return 0

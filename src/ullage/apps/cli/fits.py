"""`ullage fits`: whether one container's content fits into the room left in another."""

from __future__ import annotations

import argparse
from pathlib import Path

from ullage.apps.cli.photo_options import (
    add_photo_options,
    check_photo_options,
    numbered,
    scene_from,
)
from ullage.apps.output import print_json
from ullage.apps.quantities import content
from ullage.errors import SettingError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("photo", type=Path, metavar="PHOTO", help="a photo that shows both containers")
    for name, number, role in (("source", 1, "from"), ("target", 2, "into")):
        parser.add_argument(
            f"--{role}",
            dest=name,
            type=int,
            default=number,
            metavar="N",
            help=f"the container to pour {role}, numbered as by `ullage look` (default: {number})",
        )
    parser.add_argument(
        "--fill",
        "--from-fill",
        type=content,
        default={},
        metavar="LEVEL",
        help="what the first holds: empty, 40%%, 250ml, or an air column of 20mm (default: as the photo shows)",
    )
    parser.add_argument(
        "--into-fill", type=content, default={}, metavar="LEVEL", help="the same for the second"
    )
    parser.add_argument("--uncovered", action="store_true", help="take any lid or cap off first")
    add_photo_options(parser)


def run(args: argparse.Namespace) -> int:
    """Print the containers, and the answer with its margin."""
    from ullage.apps.cli.photo_table import HINTS, scene_table

    if args.source == args.target:
        raise SettingError(f"--from and --into are both {args.source}: name two containers")
    check_photo_options(args)
    _, scene = scene_from(args.photo, args)
    source = numbered(scene, args.source).assuming(**args.fill)
    target = numbered(scene, args.target).assuming(**args.into_fill)
    fit = source.fit(target, uncovered=args.uncovered)
    if args.json:
        print_json(fit)
        return 0

    told = {args.source: source, args.target: target}
    print(scene_table(scene, told))
    reason = f", as {fit.reason}{HINTS[fit.needs]}" if fit.reason else ""
    print(f"\n{args.source} into {args.target}: {fit.answer}{reason}")
    if fit.margin_ml is not None and fit.margin_range_ml:
        low_ml, high_ml = fit.margin_range_ml
        print(f"margin {fit.margin_ml:+.0f} mL ({low_ml:+.0f} to {high_ml:+.0f})")
    return 0

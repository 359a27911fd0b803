"""`ullage tilt`: what remains in a container as it is tilted."""

from __future__ import annotations

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING

from ullage.apps.cli.options import share_of
from ullage.apps.cli.photo_options import (
    add_photo_options,
    check_photo_options,
    numbered,
    photo_options_given,
    scene_from,
)
from ullage.apps.output import print_error, print_json
from ullage.apps.quantities import content
from ullage.errors import SettingError
from ullage.files import PICTURE_SUFFIXES, check_output

if TYPE_CHECKING:
    from ullage.geometry.container import Container
    from ullage.geometry.tilt import Tilt


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help="a photo, a container file (.toml) or a mesh (STL, OBJ, PLY, GLB)",
    )
    parser.add_argument(
        "--angle", type=_degrees, default=90.0, metavar="DEG", help="from upright, 0 to 180 (default: 90)"
    )
    parser.add_argument(
        "--fill",
        type=content,
        default={},
        metavar="LEVEL",
        help="what it starts with: 80%%, 250ml, or an air column of 20mm (default: as the photo shows, or full)",
    )
    parser.add_argument("--steps", type=int, default=5, metavar="N", help="moments to list (default: 5)")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="write a picture of the tilt")
    parser.add_argument(
        "--which",
        type=int,
        default=1,
        metavar="N",
        help="the photo's container, numbered as by `ullage look`",
    )
    parser.add_argument(
        "--uncovered", action="store_true", help="take the photographed container's lid or cap off first"
    )
    parser.add_argument("--unit", help="a mesh's unit: m, cm, mm or in (default: m or mm, told by its size)")
    parser.add_argument(
        "--up", metavar="AXIS", help="the axis out of a mesh's mouth, such as y or --up=-z (default: z or y)"
    )
    add_photo_options(parser)


def run(args: argparse.Namespace) -> int:
    """Print what remains at each moment of the tilt."""
    from ullage.geometry.mesh import SUFFIXES
    from ullage.geometry.tilt import Tilt

    # Checks the angle and the steps before a model loads.
    Tilt.unknown("", args.angle, steps=args.steps)
    check_output(args.plot, (*PICTURE_SUFFIXES, ".webp"), inputs=[args.file, args.depth])
    if (args.unit or args.up) and args.file.suffix.lower() not in SUFFIXES:
        raise SettingError(f"--unit and --up are for meshes, and {args.file} is not one")
    is_photo = args.file.suffix.lower() not in (".toml", *SUFFIXES)
    container, tilt = _from_photo(args) if is_photo else _from_file(args)
    if args.json:
        print_json(tilt)
    else:
        print(_text(container, tilt))
    if args.plot and tilt.fill is None:
        print_error(f"{args.plot} is not written, since there is nothing to draw")
    elif args.plot:
        from ullage.apps.plots.tilting import plot_tilt

        plot_tilt(container, tilt, args.plot)
    return 0


def _from_file(args: argparse.Namespace) -> tuple[Container, Tilt]:
    from ullage.geometry.container import Container
    from ullage.geometry.container_file import load_container
    from ullage.geometry.tilt import Tilt

    if given := photo_options_given(args):
        raise SettingError(f"{given[0]} is for photos: a container file or a mesh has its own size")
    if args.file.suffix.lower() == ".toml":
        container = load_container(args.file)
    else:
        container = Container.from_mesh(args.file, unit=args.unit, up=args.up)
    fill = share_of(container, args.fill or {"fill": 1.0}, "--fill")
    return container, Tilt.of(container, fill, args.angle, steps=args.steps)


def _from_photo(args: argparse.Namespace) -> tuple[Container, Tilt]:
    check_photo_options(args)
    _, scene = scene_from(args.file, args, default_number=args.which)
    seen = numbered(scene, args.which).assuming(**args.fill)
    return seen.shape, seen.after_tilt(args.angle, steps=args.steps, uncovered=args.uncovered)


def _text(container: Container, tilt: Tilt) -> str:
    from ullage.apps.cli.photo_table import HINTS, aligned

    if tilt.fill is None or tilt.liquid_ml is None:
        return f"can't tell: {tilt.reason}{HINTS[tilt.needs]}"
    moments = zip(tilt.tilt_deg, tilt.liquid_ml, tilt.fill, strict=True)
    rows = [(f"{angle:.4g}°", f"{liquid_ml:.0f} mL", f"{fill:.0%}") for angle, liquid_ml, fill in moments]
    start = "is empty" if tilt.pours_from_deg is None else f"starts to pour at {tilt.pours_from_deg:.0f}°"
    sequence = ", ".join(f"{step} ({(step - 1) / 10:g})" for step in tilt.sequence)
    table = aligned([("tilt", "remains", "fill"), *rows])
    return f"holds {container.capacity_ml:.0f} mL, and {start}\n{table}\nclasses: {sequence}"


def _degrees(text: str) -> float:
    try:
        return float(re.sub(r"\s*(°|deg(rees)?)$", "", text.strip().lower()).replace(",", "."))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} needs to be a number of degrees, such as 60") from None

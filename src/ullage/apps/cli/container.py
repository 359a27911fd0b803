"""`ullage container`: conversions for one container, and its file."""

from __future__ import annotations

import argparse
from pathlib import Path

from ullage.apps.cli.options import add_container_options, container_from, share_of
from ullage.apps.output import print_json
from ullage.apps.quantities import content
from ullage.errors import ContainerError
from ullage.files import check_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    add_container_options(parser)
    parser.add_argument(
        "--at",
        type=content,
        metavar="LEVEL",
        help="convert an air column (20mm), a volume (250ml) or a fill (80%%)",
    )
    parser.add_argument("--save", type=Path, metavar="FILE", help="write a container file (.toml)")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    """Print the container's measures, and save it if that is asked for."""
    from ullage.geometry.container_file import save_container

    check_output(args.save, [".toml"], inputs=[args.container])
    cup = container_from(args)
    if cup is None:
        raise ContainerError("give --height and --top, or --container")
    result = {
        "height_mm": cup.height_mm,
        "top_diameter_mm": cup.top_diameter_mm,
        "capacity_ml": cup.capacity_ml,
    }
    text = (
        f"{cup.height_mm:g} mm deep, {cup.top_diameter_mm:g} mm at the mouth, holds {cup.capacity_ml:.0f} mL"
    )
    if args.at:
        fill = share_of(cup, args.at, "--at")
        air_column_mm, liquid_ml = cup.air_column_mm(fill=fill), fill * cup.capacity_ml
        result |= {"air_column_mm": air_column_mm, "liquid_ml": liquid_ml, "fill": fill}
        text += f"\nair column {air_column_mm:.1f} mm: {liquid_ml:.0f} mL, {fill:.0%} full"
    if args.save:
        save_container(cup, args.save)
    if args.json:
        print_json(result)
    else:
        print(text)
    return 0

"""Options that the commands for photos share."""

from __future__ import annotations

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ullage.apps.cli.options import check_needs
from ullage.apps.quantities import box, count, length_mm, quantity, ruler
from ullage.errors import PhotoError, SettingError

if TYPE_CHECKING:
    from ullage.seeing.photo import Photo
    from ullage.seeing.scene import Scene
    from ullage.seeing.seen import SeenContainer

# Each size's option, with its keyword in `Scene.rescaled`, its kind, an example and its help.
_SIZES = {
    "--height": ("height_mm", "length", "12cm", "from the inner base to the rim"),
    "--top": ("top_diameter_mm", "length", "8cm", "diameter at the rim"),
    "--bottom": ("bottom_diameter_mm", "length", "6cm", "diameter at the base"),
    "--width": ("width_mm", "length", "9cm", "diameter at the widest part"),
    "--capacity": ("capacity_ml", "volume", "330ml", "to the brim"),
}
_SCALE_OPTIONS = ("--ruler", "--marker", "--depth", "--camera")


def add_photo_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `scene_from` reads, and --json."""
    parser.add_argument(
        "--box",
        type=box,
        action="append",
        metavar="X1,Y1,X2,Y2",
        help="a container's place in the upright photo; skips detection, and may be repeated",
    )
    parser.add_argument(
        "--model", type=Path, metavar="FILE", help="a reader from `train-photos`, in place of the shipped one"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_scale_options(parser)
    group = parser.add_argument_group(
        "known sizes, any number of which give a true scale",
        "A size is of container N where it is written N=12cm, and else of the container that --of names.",
    )
    for option, (_, kind, example, meaning) in _SIZES.items():
        group.add_argument(
            option, type=partial(_size, kind=kind), action="append", metavar=example, help=meaning
        )
    group.add_argument(
        "--outside", action="store_true", help="the lengths are outer ones, and the height is from the table"
    )
    group.add_argument(
        "--of", type=count, metavar="N", help="the container that has them (default: 1, or --which's)"
    )


def add_scale_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that give a photo its true scale, which `scale_arguments` reads."""
    group = parser.add_argument_group("a true scale for the photo")
    group.add_argument(
        "--ruler",
        type=ruler,
        metavar="X1,Y1,X2,Y2=85.6mm",
        help="two points on a coin, a card or anything beside the containers, and their distance",
    )
    group.add_argument(
        "--marker",
        type=length_mm,
        metavar="50mm",
        help="the black square's side, of an ArUco or AprilTag marker",
    )
    group.add_argument(
        "--depth",
        type=Path,
        metavar="FILE",
        help="aligned depth in mm (16-bit PNG, TIFF or .npy); needs --camera",
    )
    group.add_argument("--camera", type=_camera, metavar="FX,FY,CX,CY", help="the intrinsics, in pixels")


def scale_arguments(args: argparse.Namespace) -> dict[str, Any]:
    """Give the keywords for `look` that the options of `add_scale_options` stand for."""
    check_needs(args, {"--depth": ["--camera"]})
    return {"ruler": args.ruler, "marker_mm": args.marker, "depth_mm": args.depth, "camera": args.camera}


def photo_options_given(args: argparse.Namespace) -> list[str]:
    """List the options that were given and that mean something only for a photo."""
    options = ("--box", "--model", "--outside", "--of", *_SIZES, *_SCALE_OPTIONS)
    return [option for option in options if getattr(args, option.removeprefix("--"))]


def check_photo_options(args: argparse.Namespace) -> None:
    """Refuse, before any photo is read, an option that would do nothing."""
    lengths = [option for option, (_, kind, *_) in _SIZES.items() if kind == "length"]
    check_needs(args, {"--of": list(_SIZES), "--outside": lengths})
    scale_arguments(args)


def scene_from(path: Path, args: argparse.Namespace, default_number: int = 1) -> tuple[Photo, Scene]:
    """Look at one photo as the options say. Its errors name the file.

    `default_number` is the container that has the known sizes, where the options name none.
    """
    from ullage.seeing.looking import look
    from ullage.seeing.photo import load_photo

    photo = load_photo(path)
    try:
        scene = look(photo, args.box, model=args.model, **scale_arguments(args))
        if scene.containers:
            for number, sizes in _sizes_by_number(args, args.of or default_number).items():
                scene = scene.rescaled(numbered(scene, number), outside=args.outside, **sizes)
    except (PhotoError, SettingError) as error:
        raise PhotoError(f"{path}: {error}") from None
    return photo, scene


def numbered(scene: Scene, number: int) -> SeenContainer:
    """Pick a container by its number in the table of `ullage look`, which counts from 1."""
    found = len(scene.containers)
    if not 1 <= number <= found:
        raise SettingError(
            f"there is no container {number}: the photo shows {found}. "
            "`ullage look` lists them, and --box points one out"
        )
    return scene.containers[number - 1]


def _sizes_by_number(args: argparse.Namespace, default_number: int) -> dict[int, dict[str, float]]:
    sizes: dict[int, dict[str, float]] = defaultdict(dict)
    for option, (keyword, *_) in _SIZES.items():
        for number, value in getattr(args, option.removeprefix("--")) or ():
            sizes[number or default_number][keyword] = value
    return sizes


def _size(text: str, kind: str) -> tuple[int | None, float]:
    number, _, size = text.rpartition("=")
    return count(number) if number else None, quantity(size, kind)[1]


def _camera(text: str) -> tuple[float, ...]:
    try:
        return box(text)
    except argparse.ArgumentTypeError:
        raise argparse.ArgumentTypeError(f"{text!r} needs to be fx,fy,cx,cy, in pixels") from None

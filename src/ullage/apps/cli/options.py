"""Options that several commands share."""

from __future__ import annotations

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ullage.apps.quantities import length_mm, sized
from ullage.errors import ContainerError, SettingError
from ullage.files import PICTURE_SUFFIXES

if TYPE_CHECKING:
    from ullage.geometry.container import Container


def check_needs(args: argparse.Namespace, needs: Mapping[str, Sequence[str]]) -> None:
    """Refuse an option that would do nothing. `needs` maps it to the options of which it needs one."""

    def is_given(option: str) -> bool:
        value = getattr(args, option.removeprefix("--").replace("-", "_"))
        return value is not None and value is not False and value != ""

    for option, needed in needs.items():
        if is_given(option) and not any(map(is_given, needed)):
            raise SettingError(f"{option} needs {' or '.join(needed)}")


def add_container_options(parser: argparse.ArgumentParser) -> None:
    """Add the sizes and the container file that `container_from` reads."""
    group = parser.add_argument_group("the container, measured inside")
    group.add_argument("--height", type=length_mm, metavar="10cm", help="from base to rim")
    group.add_argument("--top", type=length_mm, metavar="8cm", help="diameter at the rim")
    group.add_argument(
        "--bottom", type=length_mm, metavar="6cm", help="diameter at the base (default: --top)"
    )
    group.add_argument(
        "--container", type=Path, metavar="FILE", help="a container file or a mesh, in place of sizes"
    )


def container_from(args: argparse.Namespace) -> Container | None:
    """Build the container that the options describe, or None if they describe none."""
    from ullage.geometry.container import Container
    from ullage.geometry.container_file import load_container

    if args.container is None:
        return sized(args.height, args.top, args.bottom, dashes="--")
    if (args.height, args.top, args.bottom) != (None, None, None):
        raise ContainerError("give either --container or the sizes, not both")
    from ullage.geometry.mesh import SUFFIXES

    if args.container.suffix.lower() in SUFFIXES:
        return Container.from_mesh(args.container)
    return load_container(args.container)


def share_of(container: Container, level: dict[str, float], option: str) -> float:
    """Convert `level`, which was typed after `option` and parsed as `content`, to a fill."""
    ((name, value),) = level.items()
    most = {"air_column_mm": container.height_mm, "liquid_ml": container.capacity_ml, "fill": 1}[name]
    if value > most:
        raise ContainerError(
            f"{option} is more than the container has: it is {container.height_mm:.0f} mm deep "
            f"and holds {container.capacity_ml:.0f} mL"
        )
    return min(container.fill(value), 1) if name == "air_column_mm" else value / most


def picture_path(text: str) -> Path:
    """Parse where to draw. A name of another kind is refused: it may be a recording's, typed after `--plot`."""
    if Path(text).suffix.lower() not in PICTURE_SUFFIXES:
        raise argparse.ArgumentTypeError(f"{text!r} needs to end in .png, .jpg, .svg or .pdf")
    return Path(text)

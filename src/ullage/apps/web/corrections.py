"""What a user says about a photo, as the options of `api/look` give it."""

from __future__ import annotations

from argparse import ArgumentTypeError
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ullage.apps.quantities import box, content, length_mm, quantity, ruler
from ullage.apps.web.query import whole_number
from ullage.errors import SettingError

if TYPE_CHECKING:
    from ullage.seeing.scene import Scene
    from ullage.seeing.section import Box

# Every pair is answered in advance, so that picking two needs no request. Pairs grow as the square of this.
MAX_CONTAINERS = 40

_LENGTHS = {
    "height": "height_mm",
    "top": "top_diameter_mm",
    "bottom": "bottom_diameter_mm",
    "width": "width_mm",
}
# Each size's option, with its keyword in `Scene.rescaled`, and whether it is measured on the outside.
_SIZES = {
    **{option: (keyword, False) for option, keyword in _LENGTHS.items()},
    **{f"outer_{option}": (keyword, True) for option, keyword in _LENGTHS.items()},
    "capacity": ("capacity_ml", False),
}


@dataclass(frozen=True)
class Corrections:
    """What the user knows of a photo. A container's index is its place in the answer, counted from 0.

    Attributes:
        boxes: The containers to give, each as a box or as its index among those that are found with no help.
            None stands for all that are found.
        ruler: (x1, y1, x2, y2, length_mm), as `look` takes it.
        sizes: The keywords of `Scene.rescaled`, by a container's index and whether they are outer sizes.
        assumptions: The keywords of `SeenContainer.assuming`, by a container's index.
    """

    boxes: tuple[int | Box, ...] | None = None
    ruler: tuple[float, ...] | None = None
    sizes: Mapping[tuple[int, bool], Mapping[str, float]] = field(default_factory=dict)
    assumptions: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Corrections:
        """Gather the options that the parsers of `CORRECTION_OPTIONS` have read."""
        if "measured" in options and not options.keys() & _SIZES.keys():
            raise SettingError("measured says which container has a known size: give height too")

        def by_index(option: str) -> dict[int, Any]:
            default = options.get("measured", 0)
            given = options.get(option, [])
            values = {default if index is None else index: value for index, value in given}
            if len(values) < len(given):
                raise SettingError(f"{option} is given twice for one container")
            return values

        sizes: dict[tuple[int, bool], dict[str, float]] = defaultdict(dict)
        for option, (keyword, outside) in _SIZES.items():
            for index, value in by_index(option).items():
                sizes[index, outside][keyword] = value
        assumptions = by_index("fill")
        for index, covered in by_index("covered").items():
            assumptions.setdefault(index, {})["covered"] = covered
        return cls(options.get("boxes"), options.get("ruler"), dict(sizes), assumptions)

    def applied_to(self, scene: Scene) -> Scene:
        """Give `scene` with the known sizes, and then with what its containers are said to hold."""
        for index in (*(index for index, _ in self.sizes), *self.assumptions):
            check_index(index, len(scene.containers))
        for (index, outside), sizes in self.sizes.items():
            scene = scene.rescaled(scene.containers[index], outside=outside, **sizes)
        told = (
            each.assuming(**self.assumptions.get(index, {})) for index, each in enumerate(scene.containers)
        )
        return replace(scene, containers=tuple(told))


def check_index(index: int, count: int) -> None:
    """Refuse the index of a container that is not among `count`."""
    if index >= count:
        raise SettingError(f"there is no container {index}: the API counts from 0, and there are {count}")


def _parts(text: str) -> list[str]:
    parts = text.split(";") if text else []
    if len(parts) > MAX_CONTAINERS:
        raise ArgumentTypeError(f"the limit is {MAX_CONTAINERS} containers")
    return parts


def _boxes(text: str) -> tuple[int | Box, ...]:
    return tuple(whole_number(part) if part.isdecimal() else box(part) for part in _parts(text))


def _indexed(text: str, parse: Callable[[str], Any]) -> list[tuple[int | None, Any]]:
    """Parse "VALUE", or "N=VALUE" with ";" between several, into pairs of an index or None, and a value."""
    pairs = (part.rpartition("=") for part in _parts(text) or [""])
    return [(whole_number(index) if equals else None, parse(value)) for index, equals, value in pairs]


def _volume_ml(text: str) -> float:
    return quantity(text, "volume")[1]


def _yes_or_no(text: str) -> bool:
    if text not in ("yes", "no"):
        raise ArgumentTypeError(f"{text!r} needs to be yes or no")
    return text == "yes"


CORRECTION_OPTIONS: dict[str, Callable[[str], Any]] = {
    "boxes": _boxes,
    "ruler": ruler,
    **{
        option: partial(_indexed, parse=_volume_ml if option == "capacity" else length_mm)
        for option in _SIZES
    },
    "fill": partial(_indexed, parse=content),
    "covered": partial(_indexed, parse=_yes_or_no),
    "measured": whole_number,
}

"""Values as people type them, on the command line, in a query or in a ROS parameter: 20mm, 0.25 L, 80%."""

from __future__ import annotations

import re
from argparse import ArgumentTypeError
from typing import TYPE_CHECKING, NamedTuple

from ullage.errors import ContainerError

if TYPE_CHECKING:
    from ullage.geometry.container import Container


class _Kind(NamedTuple):
    # The size of each unit in the kind's own: millimetres, millilitres, a share of 1, seconds, millilitres a second.
    units: dict[str, float]
    examples: str
    # Nobody means more than this. So 1.250l is a litre and a quarter, while 1.250ml is ambiguous.
    most: float


_US_FLUID_OUNCE_ML = 29.5735
_VOLUMES = {"ml": 1, "cl": 10, "dl": 100, "l": 1_000, "floz": _US_FLUID_OUNCE_ML, "oz": _US_FLUID_OUNCE_ML}
_TIMES = {"ms": 0.001, "s": 1, "sec": 1, "min": 60, "h": 3_600}
_FLOWS = {f"{volume}/{time}": ml / s for volume, ml in _VOLUMES.items() for time, s in _TIMES.items()}
_KINDS = {
    "length": _Kind({"mm": 1, "cm": 10, "m": 1_000, "in": 25.4}, "20mm, 2cm", 5_000),
    "volume": _Kind(_VOLUMES, "250ml, 0.25L, 8fl oz", 25_000),
    "share": _Kind({"%": 0.01}, "80%", 1),
    "time": _Kind(_TIMES, "0.3s, 300ms", 600),
    "flow": _Kind(_FLOWS, "30ml/s, 1.8l/min", 900),
}
_TARGET_KEYWORDS = {"length": "air_column_mm", "share": "fill", "volume": "liquid_ml"}
_NUMBER = re.compile(r"\d+(?:[.,]\d*)?|[.,]\d+")
# A number whose point or comma could separate thousands.
_GROUPED_NUMBER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def quantity(text: str, *kinds: str) -> tuple[str, float]:
    """Parse a number with its unit. A comma may be the decimal mark, and the unit's case does not matter.

    Args:
        text: What the user typed.
        *kinds: What it may be: "length", "volume", "share", "time" or "flow".

    Returns:
        Its kind, and its value in millimetres, millilitres, shares of 1, seconds or millilitres a second.

    Raises:
        ArgumentTypeError: It has no unit of those kinds, or its number is ambiguous.
    """
    number, unit = _split(text)
    kind = next((kind for kind in kinds if unit in _KINDS[kind].units), None)
    if not number or kind is None:
        examples = ", ".join(_KINDS[kind].examples for kind in kinds)
        raise ArgumentTypeError(f"{text!r} needs to be a number with its unit, such as {examples}")
    decimal = number.replace(",", ".")
    value = float(decimal) * _KINDS[kind].units[unit]
    if _GROUPED_NUMBER.fullmatch(number) and 1_000 * value <= _KINDS[kind].most:
        smaller = f"{float(decimal):g}" if decimal.endswith("0") else f"{decimal}0"
        raise ArgumentTypeError(
            f"{text!r} could mean {decimal.replace('.', '')} or {smaller}: write one of those"
        )
    return kind, value


def length_mm(text: str) -> float:
    """Parse a length, such as 2cm, into millimetres."""
    return quantity(text, "length")[1]


def duration_s(text: str) -> float:
    """Parse a time, such as 300ms, into seconds."""
    return quantity(text, "time")[1]


def flow_ml_per_s(text: str) -> float:
    """Parse a flow, such as 1.8l/min, into millilitres a second. It has to be above 0."""
    value = quantity(text, "flow")[1]
    if value == 0:
        raise ArgumentTypeError(f"{text!r} needs to be above 0")
    return value


def share(text: str) -> float:
    """Parse a percentage into a share from 0 to 1."""
    value = quantity(text, "share")[1]
    if value > 1:
        raise ArgumentTypeError(f"{text!r} is over 100%")
    return value


def target(text: str) -> dict[str, float]:
    """Parse a level to stop at, into the keyword argument that `StopRule` takes."""
    kind, value = quantity(text, *_TARGET_KEYWORDS)
    return {_TARGET_KEYWORDS[kind]: value}


def content(text: str) -> dict[str, float]:
    """Parse what a container holds, "empty" or a level, into the keyword that `SeenContainer.assuming` takes."""
    return {"fill": 0.0} if text.strip().lower() == "empty" else target(text)


def box(text: str) -> tuple[float, float, float, float]:
    """Parse a box typed as x1,y1,x2,y2, in pixels."""
    try:
        x1, y1, x2, y2 = map(float, text.split(","))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} needs to be x1,y1,x2,y2, in pixels") from None
    return x1, y1, x2, y2


def ruler(text: str) -> tuple[float, ...]:
    """Parse a ruler typed as x1,y1,x2,y2=85.6mm into (x1, y1, x2, y2, length_mm)."""
    points, equals, length = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} needs two points and their distance, as in 10,20,90,20=85.6mm")
    return *box(points), length_mm(length)


def count(text: str, least: int = 1) -> int:
    """Parse a whole number that is `least` or more."""
    if not text.isdecimal() or int(text) < least:
        raise ArgumentTypeError(f"{text!r} needs to be a whole number, {least} or more")
    return int(text)


def sized(
    height_mm: float | None, top_mm: float | None, bottom_mm: float | None, *, dashes: str = ""
) -> Container | None:
    """Build a cup of these sizes, or None if none is given. `dashes` is what users type before their names."""
    if (height_mm, top_mm, bottom_mm) == (None, None, None):
        return None
    if height_mm is None or top_mm is None:
        raise ContainerError(f"a container needs both {dashes}height and {dashes}top")
    from ullage.geometry.container import Container

    return Container.frustum(height_mm=height_mm, top_diameter_mm=top_mm, bottom_diameter_mm=bottom_mm)


def join_units(words: list[str]) -> list[str]:
    """Rejoin each quantity that the shell split at its spaces: ["2", "cm"] becomes ["2cm"]."""
    joined: list[str] = []
    for word in words:
        number, unit = _split(joined[-1].rpartition("=")[2]) if joined else ("", "")
        longer_unit = unit + _plain_unit(word)
        is_unit = longer_unit == "fl" or any(longer_unit in kind.units for kind in _KINDS.values())
        if number and unit in ("", "fl") and is_unit:
            joined[-1] += word
        else:
            joined.append(word)
    return joined


def _split(text: str) -> tuple[str, str]:
    """The number that `text` starts with, or "", and the unit that follows it."""
    text = text.strip()
    number = _NUMBER.match(text)
    return (number[0], _plain_unit(text[number.end() :])) if number else ("", "")


def _plain_unit(text: str) -> str:
    return re.sub(r"\s|(?<=[a-z])\.", "", text.lower())

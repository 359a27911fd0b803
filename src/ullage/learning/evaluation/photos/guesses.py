"""What a method says of one container in a photo, and the checks on it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ullage.geometry.container import Container
from ullage.learning.evaluation.guests import is_number_within
from ullage.seeing.scene import Scene
from ullage.seeing.section import Box
from ullage.seeing.seen import SeenContainer

_PLAUSIBLE_PX = (-100_000, 100_000)
LIMITS = {"fill": (0, 1), "capacity_ml": (0.01, 1e7), "liquid_line_px": _PLAUSIBLE_PX}
KEYS = ("box", *LIMITS, "opaque", "shape")


@dataclass(frozen=True)
class Guess:
    """A method's answer for one container. None means "can't tell".

    Attributes:
        box: (x1, y1, x2, y2) around it.
        keys: Which of `KEYS` the method answers at all. It is not scored on the others.
        fill: The liquid as a share of the capacity.
        capacity_ml: What it holds when it is full.
        liquid_line_px: The row of the surface's centre.
        opaque: Whether its wall hides the content.
        shape: Its interior, of any size.
        seen: The whole answer, if that was a `SeenContainer`. It adds ranges and close calls.
        scene: The scene that `seen` is part of, if one was returned. It can be told a size.
    """

    box: Box
    keys: frozenset[str]
    fill: float | None = None
    capacity_ml: float | None = None
    liquid_line_px: float | None = None
    opaque: bool | None = None
    shape: Container | None = None
    seen: SeenContainer | None = None
    scene: Scene | None = None

    @classmethod
    def of(cls, answer: object, box: Box | None, scene: Scene | None = None) -> Guess:
        """Check a `SeenContainer`, or a dictionary with some of `KEYS`. `box` is the one that was asked about, if any.

        Raises:
            ValueError: It is neither, or a value makes no sense. The message says what is needed.
        """
        if isinstance(answer, SeenContainer):
            fields = {key: getattr(answer, key) for key in KEYS if key != "box"}
            return cls(box or answer.box, frozenset(KEYS), **fields, seen=answer, scene=scene)
        if not isinstance(answer, Mapping) or not answer.keys() <= set(KEYS):
            raise ValueError(f"an answer is a SeenContainer, or a dictionary with some of {', '.join(KEYS)}")
        for key, (least, most) in LIMITS.items():
            if answer.get(key) is not None and not is_number_within(answer[key], (least, most)):
                raise ValueError(f"{key} must be None, or a number from {least:g} to {most:g}")
        if not isinstance(answer.get("opaque"), bool | np.bool_ | None):
            raise ValueError("opaque must be True, False or None")
        if not isinstance(answer.get("shape"), Container | None):
            raise ValueError("shape must be a Container or None")
        return cls(**{**answer, "box": box or _checked_box(answer.get("box"))}, keys=frozenset(answer))

    @property
    def fill_or_half(self) -> float:
        """The fill, with "can't tell" counted as half full."""
        return 0.5 if self.fill is None else self.fill

    @property
    def liquid_ml(self) -> float:
        """The volume of the liquid, which is 0 if the capacity is not known."""
        return self.fill_or_half * (self.capacity_ml or 0.0)

    @property
    def line_px(self) -> float:
        """The row of the surface. If none is given, the fill is taken as a share of the box's height."""
        _, top, _, bottom = self.box
        return (
            bottom - self.fill_or_half * (bottom - top)
            if self.liquid_line_px is None
            else self.liquid_line_px
        )

    @property
    def hides_content(self) -> bool:
        """Whether it is opaque. If that is not given, it is whether the fill is "can't tell"."""
        return self.fill is None if self.opaque is None else bool(self.opaque)

    @property
    def interior(self) -> Container:
        """The shape. If none is given, it is a cylinder with the proportions of the box."""
        x1, y1, x2, y2 = self.box
        slenderness = float(np.clip((y2 - y1) / max(x2 - x1, 1), 0.1, 10))
        return self.shape or Container.frustum(height_mm=80 * slenderness, top_diameter_mm=80)


def _checked_box(box: Any) -> Box:
    corners = list(box) if isinstance(box, list | tuple | np.ndarray) and np.ndim(box) == 1 else []
    if len(corners) == 4 and all(is_number_within(each, _PLAUSIBLE_PX) for each in corners):
        x1, y1, x2, y2 = map(float, corners)
        if x1 < x2 and y1 < y2:
            return x1, y1, x2, y2
    raise ValueError("a container that was found needs a box (x1, y1, x2, y2), with x1 < x2 and y1 < y2")

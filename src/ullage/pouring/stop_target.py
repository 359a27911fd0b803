"""What a pour aims for, and how far a reading is from it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from ullage.errors import SettingError
from ullage.geometry.container import Container, area_ml_per_mm
from ullage.geometry.unmeasured import Unmeasured
from ullage.reading import Range, Reading

# An unmeasured container is taken to be at most this many standard deviations larger than it looks.
_LARGEST_SPREADS = 3.0
_NEEDS_CONTAINER = "give the container, or say that it starts empty"


class Gap(NamedTuple):
    """What is left until a target.

    Attributes:
        left_mm: How much the level must still rise. It is negative beyond the target.
        left_s: How long that takes at the present flow. It is 0 at or beyond the target.
    """

    left_mm: float
    left_s: float


def time_to_cover_s(left: float, rate: float) -> float:
    """Tell how long `left` lasts at `rate` a second: 0 if none is left, and infinity if nothing moves."""
    if left <= 0:
        return 0.0
    return left / rate if rate > 0 else math.inf


@dataclass(frozen=True)
class StopTarget:
    """One target of a `StopRule`.

    Attributes:
        quantity: "air_column_mm", "fill", "liquid_ml" or "add_ml".
        value: The amount of that quantity to stop at.
    """

    quantity: str
    value: float

    def check(self, container: Container | None, *, starts_empty: bool) -> None:
        """Raise `SettingError` if the target cannot be told or reached with what is known of the container."""
        if self.value == 0 and self.quantity != "air_column_mm":
            raise SettingError(f"a target of {self.quantity}=0 needs no pour")
        if container is None:
            if self._needs_container and not starts_empty:
                raise SettingError(f"to stop at a fill or a volume, {_NEEDS_CONTAINER}")
            return
        scale = 1.0
        if isinstance(container, Unmeasured):
            scale = math.exp(_LARGEST_SPREADS * container.scale_spread)
        if self.quantity == "air_column_mm" and self.value >= scale * container.height_mm:
            raise SettingError(
                f"an air column of {self.value:g} mm cannot be reached: "
                f"the container is {container.height_mm:.0f} mm deep"
            )
        if self.quantity in ("liquid_ml", "add_ml") and self.value > scale**3 * container.capacity_ml:
            raise SettingError(
                f"{self.value:g} mL cannot be reached: the container holds {container.capacity_ml:.0f} mL"
            )

    def check_reading(self, reading: Reading) -> None:
        """Raise `SettingError` if `reading` shows that its listener knows too little to tell the target."""
        if self._needs_container and reading.capacity_ml is None and reading.fill is None:
            self.check(None, starts_empty=False)

    def gap(self, reading: Reading, added_ml: float | None) -> Gap | None:
        """Measure from a reading with a level to the target, or give None if the reading cannot tell.

        Args:
            reading: A reading that has an air column.
            added_ml: What this pour has added so far, if that is known.
        """
        assert reading.air_column_mm is not None
        rise, fill = reading.rise_mm_per_s or 0.0, fill_of(reading)
        if self.quantity == "air_column_mm":
            left_mm = reading.air_column_mm - self.value
            return Gap(left_mm, time_to_cover_s(left_mm, rise))
        if self.quantity == "fill" and fill is not None and reading.capacity_ml is None:
            # With no volumes, the walls are taken to be straight. The room left then gives the whole depth.
            depth_mm = max(reading.air_column_mm, 1.0) / max(1 - fill, 0.01)
            left_mm = (self.value - fill) * depth_mm
            return Gap(left_mm, time_to_cover_s(left_mm, rise))

        if self.quantity == "fill" and fill is not None and reading.capacity_ml is not None:
            left_ml = (self.value - fill) * reading.capacity_ml
        elif self.quantity == "liquid_ml" and reading.liquid_ml is not None:
            left_ml = self.value - reading.liquid_ml
        elif self.quantity == "add_ml" and added_ml is not None:
            left_ml = self.value - added_ml
        else:
            return None
        return Gap(left_ml / ml_per_mm(reading), time_to_cover_s(left_ml, reading.flow_ml_per_s or 0.0))

    def lies_above(self, air_column_range_mm: Range | None) -> bool:
        """Tell whether this is an air column that every level in a range has yet to rise to."""
        if self.quantity != "air_column_mm" or air_column_range_mm is None:
            return False
        return air_column_range_mm[0] > self.value

    def cannot_fit(self, reading: Reading) -> bool:
        """Tell whether the volume to add is surely more than the room that `reading` shows."""
        fill = fill_of(reading)
        if self.quantity != "add_ml" or fill is None or reading.capacity_ml is None:
            return False
        most_ml = reading.capacity_range_ml[1] if reading.capacity_range_ml else reading.capacity_ml
        return self.value > (1 - fill) * most_ml

    @property
    def untold_message(self) -> str:
        """What to say when the readings turn out not to tell this target."""
        return f"{self.quantity} cannot be told: {_NEEDS_CONTAINER}"

    @property
    def _needs_container(self) -> bool:
        return self.quantity in ("fill", "liquid_ml")


def fill_of(reading: Reading) -> float | None:
    """Give a reading's fill, from its volumes if it states none."""
    if reading.fill is None and reading.liquid_ml is not None and reading.capacity_ml:
        return reading.liquid_ml / reading.capacity_ml
    return reading.fill


def ml_per_mm(reading: Reading) -> float:
    """Estimate the volume that raises the level by a millimetre, from the best that a reading offers."""
    if (reading.rise_mm_per_s or 0) > 0 and (reading.flow_ml_per_s or 0) > 0:
        assert reading.rise_mm_per_s and reading.flow_ml_per_s
        return reading.flow_ml_per_s / reading.rise_mm_per_s
    fill = fill_of(reading)
    if fill is not None and fill < 1 and reading.capacity_ml and reading.air_column_mm:
        return (1 - fill) * reading.capacity_ml / reading.air_column_mm
    return area_ml_per_mm(reading.mouth_mm or 75.0)

"""A table of answers that some other program gave for photos, scored as a method."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from ullage.errors import DataError
from ullage.learning.datasets.user_tables import read_columns
from ullage.learning.evaluation.photos.figures import LEAST_OVERLAP
from ullage.learning.evaluation.photos.guesses import LIMITS, Guess
from ullage.learning.evaluation.photos.photo_methods import PhotoMethod
from ullage.seeing.appearance import overlap
from ullage.seeing.section import Box

_CORNERS = ("x1", "y1", "x2", "y2")
_NO_BOX = (0.0, 0.0, 0.0, 0.0)
# The last parts of a photo's path.
_Name = tuple[str, ...]


class PhotoPredictions(PhotoMethod):
    """A CSV file with the column photo, and some of x1, y1, x2, y2, fill, capacity_ml and liquid_line_px.

    A blank cell, or a container with no row, is "can't tell". With no boxes, a row answers for its whole photo.
    """

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        columns = read_columns(path, [("photo",)], optional=(*_CORNERS, *LIMITS))
        self._keys = frozenset(columns.keys() & LIMITS.keys())
        self._has_boxes = not columns.keys().isdisjoint(_CORNERS)
        if not self._keys and not self._has_boxes:
            raise DataError(f"{path} needs a column for one of {', '.join(LIMITS)}, or those of a box")
        self._rows: dict[_Name, list[Guess]] = defaultdict(list)
        self._named: dict[_Name, Path] = {}
        for cells in zip(*columns.values(), strict=True):
            self._add(dict(zip(columns, cells, strict=True)))

    def check(self, images: Sequence[Path]) -> None:
        """Refuse a table that names none of `images`, or whose name for one also fits a photo of an earlier set."""
        named = [(name, image.resolve()) for image in images if (name := self._name_of(image))]
        if not named:
            raise DataError(
                f"{self.name} names none of these photos: it has {'/'.join(min(self._rows))!r}, "
                f"and needs names such as {'/'.join(images[0].parts[-2:])!r}"
            )
        for name, image in named:
            if self._named.setdefault(name, image) != image:
                raise DataError(
                    f"{self.name}: {'/'.join(name)} could be {self._named[name]} or {image}: write its folder too"
                )

    def read(self, image: Path, boxes: Sequence[Box]) -> list[Guess]:
        """Give for each box the row whose own box overlaps it most, if by half or more."""
        rows = self._rows.get(self._name_of(image), [])
        guesses = []
        for box in boxes:
            near = [row for row in rows if not self._has_boxes or overlap(row.box, box) >= LEAST_OVERLAP]
            best = max(near, key=lambda row: overlap(row.box, box), default=Guess(box, self._keys))
            guesses.append(replace(best, box=box))
        return guesses

    def find(self, image: Path) -> list[Guess] | None:
        """Give the photo's rows, if the table has boxes."""
        return self._rows.get(self._name_of(image), []) if self._has_boxes else None

    def _add(self, row: dict[str, float]) -> None:
        photo = str(row["photo"])
        fields: dict[str, object] = {key: None if math.isnan(row[key]) else row[key] for key in self._keys}
        fields["box"] = [row.get(corner) for corner in _CORNERS]
        name = PureWindowsPath(photo).parts  # It takes either slash.
        name = name[1:] if PureWindowsPath(photo).anchor else name
        if self._rows[name] and not self._has_boxes:
            raise DataError(
                f"{self.name}: {photo} has two rows, so the table needs the columns x1, y1, x2 and y2"
            )
        try:
            self._rows[name].append(Guess.of(fields, None if self._has_boxes else _NO_BOX))
        except ValueError as error:
            raise DataError(f"{self.name}: a row of {photo}: {error}") from None

    def _name_of(self, image: Path) -> _Name:
        """Give the longest end of a photo's path that the table has, or () if it has none."""
        parts = image.absolute().parts
        return next((parts[first:] for first in range(len(parts)) if parts[first:] in self._rows), ())

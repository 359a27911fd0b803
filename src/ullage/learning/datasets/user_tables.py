"""Tables of numbers as people save them from a spreadsheet or a scale's software."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ullage.errors import DataError

MAX_BYTES = 50_000_000
_HEADER_WITHIN = 50
_DELIMITERS = ";\t,|"
_BLANKS = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-")
_UNIT_HEADINGS = ("unit", "units", "uom")
# Digits, with any marks among them, and then any unit.
_CELL = re.compile(r"([-+]?)\s*([.,]?\d(?:[\d.,'\u2019\s]*\d)?[.,]?(?:e[-+]?\d+)?)\s*([a-z]*)")
# A number whose only point or comma could separate either thousands or decimals.
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# A number by its decimal mark. Anything else between its digits has to separate thousands.
_NUMBERS = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:[{other}'\u2019\s]\d{{3}})+)(?:[{mark}](\d*))?(e[-+]?\d+)?")
    for mark, other in (".,", ",.")
}


@dataclass(frozen=True)
class _Kind:
    """A kind of column.

    Attributes:
        names: Its headings, in lower-case letters. A unit may follow one, or be the heading by itself.
        units: The size of each unit in ours. A column of text has none.
        most: More than this, in our unit, is not plausible.
    """

    names: tuple[str, ...]
    units: Mapping[str, float]
    most: float = math.inf

    def unit_in(self, heading: str) -> float | None:
        """Give the size of the unit that `heading` names, or None if it is not a heading of this kind."""
        # A digit tells the corners of a box apart, and means nothing in any other heading.
        heading = heading if heading in self.names else re.sub(r"\d", "", heading)
        if heading in self.names:
            return 1
        units = (heading.removeprefix(name) for name in self.names)
        return next((self.units[unit] for unit in units if unit in self.units), None)


_GRAMS = {"g": 1, "gram": 1, "grams": 1, "kg": 1e3, "oz": 28.3495, "lb": 453.592, "lbs": 453.592}
_PIXELS = {"px": 1}
_KINDS = {
    "time_s": _Kind(("time", "t", "timestamp"), {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3}, 600),
    "g": _Kind(("weight", "mass"), _GRAMS, 25_000),
    "mm": _Kind(("aircolumn",), {"mm": 1, "cm": 10, "in": 25.4}, 5_000),
    "recording": _Kind(("recording", "clip", "file", "name"), {}),
    "photo": _Kind(("photo", "image", "file"), {}),
    **{corner: _Kind((corner,), _PIXELS, 10_000) for corner in ("x1", "y1", "x2", "y2")},
    "liquid_line_px": _Kind(("liquidline",), _PIXELS, 10_000),
    "fill": _Kind(("fill",), {"fraction": 1}, 1),
    "capacity_ml": _Kind(("capacity",), {"ml": 1, "cl": 10, "l": 1_000}, 25_000),
}

# The cells of each row, by its line in the file.
Rows = dict[int, list[str]]


@dataclass(frozen=True, slots=True)
class _Cell:
    """A cell that holds a number, in its parts."""

    text: str
    sign: str
    digits: str
    unit: str

    def value(self, decimal_mark: str) -> float | None:
        """Give the number, or None if it cannot have that decimal mark."""
        found = _NUMBERS[decimal_mark].fullmatch(self.digits)
        if found is None:
            return None
        whole, decimals, exponent = found.groups("")
        return float(f"{self.sign}{''.join(filter(str.isdecimal, whole))}.{decimals}{exponent}")


def read_columns(
    path: Path, layouts: Sequence[Sequence[str]], *, optional: Sequence[str] = ()
) -> dict[str, NDArray[Any]]:
    """Read the columns of the first of `layouts` that a CSV table has.

    Args:
        path: The table. It may have title rows, any usual delimiter, and decimal points or commas.
        layouts: Lists of columns, such as "time_s", "g", "mm" and "recording".
        optional: Further columns, which are read if they are there.

    Returns:
        An (n,) array for each column. Numbers are in the unit of the column's name, and a blank is NaN.
        The columns "recording" and "photo" hold text.

    Raises:
        DataError: The table has none of the layouts, or a cell or a unit is unclear.
    """
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"a table is at most {MAX_BYTES:,} bytes")
        # Only numbers and plain headings are read, so a title in some other encoding does no harm.
        return _columns(content.decode("utf-8-sig", errors="replace").splitlines(), layouts, optional)
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from None
    except (ValueError, csv.Error) as error:
        raise DataError(f"{path}: {error}") from None


def _columns(
    lines: list[str], layouts: Sequence[Sequence[str]], optional: Sequence[str]
) -> dict[str, NDArray[Any]]:
    for layout, (line, text), delimiter in product(
        layouts, enumerate(lines[:_HEADER_WITHIN], 1), _DELIMITERS
    ):
        headings = [] if "\0" in text else [_plain(cell) for cell in _split([text], delimiter)[0]]
        places = {name: _places(headings, _KINDS[name]) for name in layout}
        if not all(places.values()):
            continue
        places |= {name: found for name in optional if (found := _places(headings, _KINDS[name]))}
        if twice := [name for name, found in places.items() if len(found) > 1]:
            raise ValueError(f"line {line} has two columns for {twice[0]}")
        rows = _body(_split(lines[line:], delimiter), line + 1, len(headings))
        return _read_body(rows, headings, {name: place for name, (place,) in places.items()})
    wanted = "; or ".join(" and ".join(layout) for layout in layouts)
    raise ValueError(f"it needs to be CSV in UTF-8, with a heading row that has the columns {wanted}")


def _plain(text: str) -> str:
    return re.sub("[^a-z0-9]", "", text.lower())


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=len(lines) > 1))


def _places(headings: list[str], kind: _Kind) -> list[int]:
    """The columns of one kind. Where a table repeats a quantity in several units, it is those in ours."""
    units = [kind.unit_in(heading) for heading in headings]
    ours = [place for place, unit in enumerate(units) if unit == 1]
    return ours or [place for place, unit in enumerate(units) if unit]


def _body(rows: list[list[str]], first_line: int, width: int) -> Rows:
    """The rows that hold something, by their line in the file, each with `width` cells."""
    body = {}
    for line, row in enumerate(rows, first_line):
        cells = [cell.strip() for cell in row]
        if not any(cells) or row[0].startswith("# "):
            continue
        if any(cells[width:]):
            raise ValueError(
                f"line {line} has more cells than the heading: with decimal commas, separate by ;"
            )
        body[line] = (cells + [""] * width)[:width]
    if not body:
        raise ValueError("it has no rows under its heading")
    return body


def _read_body(rows: Rows, headings: list[str], places: dict[str, int]) -> dict[str, NDArray[Any]]:
    """The columns at `places`. A cell's own unit overrides a column of units, which overrides the heading's."""
    numeric = {name: place for name, place in places.items() if _KINDS[name].units}
    units = {name: _KINDS[name].unit_in(headings[place]) or 1 for name, place in numeric.items()}
    units |= _take_unit_row(rows, numeric)
    cells = {name: _number_cells(rows, place) for name, place in numeric.items()}
    table_mark = _decimal_mark(cell for column in cells.values() for cell in column.values())
    columns: dict[str, NDArray[Any]] = {}
    for name, place in places.items():
        if name not in numeric:
            columns[name] = np.array([row[place] for row in rows.values()])
            continue
        named_units = _unit_column(rows, headings, place, _KINDS[name])
        sizes = {
            line: _unit_size(cell.unit or named_units.get(line), line, _KINDS[name]) or units[name]
            for line, cell in cells[name].items()
        }
        values = _values(cells[name], sizes, _KINDS[name], table_mark)
        columns[name] = np.array([values.get(line, math.nan) for line in rows])
    return columns


def _take_unit_row(rows: Rows, places: dict[str, int]) -> dict[str, float]:
    """Remove the first row if it holds the columns' units, and give their sizes."""
    line, row = next(iter(rows.items()))
    texts = {name: row[place].strip("()[]").lower() for name, place in places.items()}
    named = {name: text for name, text in texts.items() if text not in _BLANKS}
    if not named or len(rows) == 1 or any(text not in _KINDS[name].units for name, text in named.items()):
        return {}
    del rows[line]
    return {name: _KINDS[name].units[text] for name, text in named.items()}


def _number_cells(rows: Rows, place: int) -> dict[int, _Cell]:
    """The cells of one column that are not blank, by their line."""
    cells = {}
    for line, row in rows.items():
        text = row[place].lower().replace("−", "-")
        if text in _BLANKS:
            continue
        found = _CELL.fullmatch(text)
        if found is None:
            raise ValueError(f"line {line}: {row[place]!r} is not a number")
        cells[line] = _Cell(row[place], *found.groups())
    return cells


def _decimal_mark(cells: Iterable[_Cell]) -> str | None:
    """The decimal mark that the cells show, or None if they show neither or both."""
    marks = set()
    for cell in cells:
        found = re.findall("[.,]", cell.digits)
        if found and not _EITHER_WAY.fullmatch(cell.digits) and found.count(found[-1]) == 1:
            marks.add(found[-1])
    return marks.pop() if len(marks) == 1 else None


def _values(
    cells: dict[int, _Cell], sizes: dict[int, float], kind: _Kind, table_mark: str | None
) -> dict[int, float]:
    """The numbers of one column in our unit, by their line. `sizes` holds the size of each one's own unit."""
    mark = _decimal_mark(cells.values())
    unclear = {line: cell for line, cell in cells.items() if _EITHER_WAY.fullmatch(cell.digits)}
    as_thousands = [int(re.sub("[.,]", "", cell.digits)) * sizes[line] for line, cell in unclear.items()]
    if mark is None and unclear and max(as_thousands) <= kind.most:
        mark = table_mark
        if mark is None:
            line, cell = next(iter(unclear.items()))
            raise ValueError(f"line {line}: {cell.text!r} is ambiguous: save with no thousands separator")

    values = {}
    for line, cell in cells.items():
        # Where the column shows no one mark, a cell's last point or comma is its decimal mark.
        value = cell.value(mark or max(".,", key=cell.digits.rfind))
        if value is None or math.isinf(value):
            raise ValueError(f"line {line}: {cell.text!r} is not a number")
        values[line] = value * sizes[line]
    return values


def _unit_column(rows: Rows, headings: list[str], place: int, kind: _Kind) -> dict[int, str]:
    """The unit on each line, if the next column or one headed "unit" names those of the column at `place`."""
    for other, heading in enumerate(headings):
        is_headed = heading in (name + word for name in ("", *kind.names) for word in _UNIT_HEADINGS)
        if not is_headed and other != place + 1:
            continue
        named = {line: row[other].lower() for line, row in rows.items() if row[other]}
        found = set(named.values())
        owners = [each for each in _KINDS.values() if found <= each.units.keys()]
        if found and kind in owners:
            return named
        if is_headed and not owners:
            known = ", ".join(unit for each in _KINDS.values() for unit in each.units)
            raise ValueError(
                f"its column of units has {', '.join(sorted(found)[:5])}, and the known ones are {known}"
            )
    return {}


def _unit_size(unit: str | None, line: int, kind: _Kind) -> float | None:
    if unit and unit not in kind.units:
        raise ValueError(f"line {line}: the unit {unit!r} is not one of {', '.join(kind.units)}")
    return kind.units[unit] if unit else None

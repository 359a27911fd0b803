"""The true masks of a container's parts, on the reader's grid."""

from __future__ import annotations

import numpy as np
from PIL import Image
from scipy import ndimage

from ullage.geometry.container import Floats
from ullage.seeing.section import STATIONS, Box, Section
from ullage.seeing.window import CROP_PX, GRID, Window
from ullage.simulation.rendering.tabletop import FIRST_PROP

_CELLS = np.stack(np.meshgrid(*(np.arange(count) + 0.5 for count in GRID)), axis=-1)


def outline_mask(owners: Image.Image, owner: int, window: Window) -> Floats:
    """Return the share of each cell that the container covers, from a render's mask that marks it with `owner`."""
    own = Image.fromarray(np.uint8(255) * (np.asarray(owners) == owner))
    region = (window.x, window.y, window.x + window.width, window.y + window.height)
    crop = own.transform(CROP_PX, Image.Transform.EXTENT, region, Image.Resampling.BILINEAR)
    return np.asarray(crop.resize(GRID, Image.Resampling.BOX)) / 255


def section_mask(section: Section, window: Window, *, wall: float = 1.0) -> Floats:
    """Return the interior's cut through its axis. It runs on past both ends, so that the widths there stay whole.

    `wall` widens it by that factor.
    """
    (base_x, base_y), (rim_x, rim_y) = window.to_grid(np.array([section.base_px, section.rim_px]))
    along = (base_y - _CELLS[:, :1, 1]) / (base_y - rim_y)
    radii = wall * np.interp(along, STATIONS, section.radii_px) / window.cell_px[0]
    return np.clip(radii + 0.5 - np.abs(_CELLS[..., 0] - base_x - (rim_x - base_x) * along), 0, 1)


def disc_mask(section: Section, window: Window, along: float) -> Floats:
    """Return the level disc that fills the interior at `along`: the mouth, or the liquid's surface."""
    centre = window.to_grid(np.array(section.centre_px(along)))
    side, top = window.to_grid(section.ring_px(along, 5)[:2]) - centre
    across = (_CELLS[..., 0] - centre[0]) / side[0]
    half_height = (abs(top[1]) + 0.5) * np.sqrt(np.maximum(1 - across**2, 0))
    off_middle = np.abs(_CELLS[..., 1] - centre[1] - across * side[1])
    return np.clip(half_height + 0.5 - off_middle, 0, 1) * (abs(across) < 1)


def prop_boxes(owners: Image.Image) -> list[Box]:
    """Return the boxes of the props in a render's mask, but for those that are tiny."""
    props = ndimage.find_objects(np.asarray(owners))[FIRST_PROP - 1 :]
    boxes = [(columns.start, rows.start, columns.stop, rows.stop) for rows, columns in filter(None, props)]
    return [box for box in boxes if min(box[2] - box[0], box[3] - box[1]) > 20]

"""Paints stripes, frosted bands and moulded ribs on a crop. Each is a level line that is not the liquid's."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ullage.geometry.container import Floats


def banded(
    rng: np.random.Generator, crop: NDArray[np.uint8], body: Floats, sag_px: float
) -> NDArray[np.uint8]:
    """`body` is 1 on the container and 0 off it. A ring's near side hangs `sag_px` below its ends."""
    height, width = body.shape
    rows, columns = np.mgrid[:height, :width]
    spans = np.maximum(body.sum(axis=1, keepdims=True), 1)
    across = (columns - (body * columns).sum(axis=1, keepdims=True) / spans) / (spans / 2)
    sag = sag_px * np.sqrt(np.maximum(1 - across**2, 0))
    count = int(rng.choice([1, 2, 3, 4, 6, 10]))
    period_px = rng.uniform(5, min(60, 0.7 * height / count))
    top_px, duty = rng.uniform(0.1 * height, 0.88 * height - count * period_px), rng.uniform(0.15, 0.8)
    ribs, strength = rng.random() < 0.45, rng.uniform(0.12, 0.6)
    ink = rng.choice([rng.uniform(0, 60), rng.uniform(150, 255), 1.25 * crop.mean()]) + rng.normal(0, 12, 3)
    pixels = crop.astype(float)
    for side, weight in ((-1, rng.uniform(0, 0.6)), (1, 1.0)):
        phase = (rows - side * sag - top_px) / period_px
        within = body * (phase > 0) * (phase < count) * weight
        if ribs:
            wave = within * np.sin(2 * np.pi * phase) ** 3
            pixels = pixels[np.clip(np.rint(rows + 8 * strength * wave), 0, height - 1).astype(int), columns]
            pixels *= 1 + 0.6 * strength * wave[..., None]
        else:
            stripe = np.clip(np.minimum(phase % 1, duty - phase % 1) * period_px / 1.5, 0, 1)
            pixels += (strength * within * stripe)[..., None] * (ink - pixels)
    return pixels.clip(0, 255).astype(np.uint8)

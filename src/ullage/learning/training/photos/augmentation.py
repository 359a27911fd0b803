"""Paints over a crop. Each thing that is painted hides the level, or draws a line that is not it."""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import NDArray

from ullage.geometry.container import Floats
from ullage.simulation.rendering.scenery import Scenery, any_colour

Crop = NDArray[np.uint8]
_SKIN = np.array([1.0, 0.76, 0.64])


def painted_over(
    rng: np.random.Generator, crop: Crop, body: Floats, sag_px: float, *, rendered: bool
) -> Crop:
    """Return `crop` with stripes, ribs, a sleeve, a collar or fingers painted on its container.

    Args:
        rng: The source of chance.
        crop: RGB, as (height, width, 3).
        body: 1 on the container and 0 off it, as (height, width).
        sag_px: How far the near side of a ring around the container hangs below its ends.
        rendered: Whether it is a render. That gets no sleeve here, since the renderer draws better ones.
    """
    columns = np.arange(body.shape[1])
    spans = np.maximum(body.sum(axis=1, keepdims=True), 1)
    across = (columns - (body * columns).sum(axis=1, keepdims=True) / spans) / (spans / 2)
    sag = sag_px * np.sqrt(np.maximum(1 - across**2, 0))
    shares = (0.4, 0, 0.5, 0.1) if rendered else (0.22, 0.63, 0.1, 0.05)
    paint = (_banded, _sleeved, _collared, _held)[rng.choice(4, p=shares)]
    return paint(rng, crop.astype(float), body, across.clip(-1, 1), sag).clip(0, 255).astype(np.uint8)


def with_horizon(rng: np.random.Generator, crop: Crop) -> Crop:
    """Return `crop` with a change of colour at a line right across it, as where a table ends behind a glass."""
    rows, columns = np.indices(crop.shape[:2])
    line = rng.uniform(0.15, 0.85) * len(crop) + rng.normal(0, 0.04) * columns
    side = np.tanh((rows - line) / rng.uniform(0.5, 4))
    log_gains = rng.normal(0, 0.1) + rng.normal(0, 0.035, 3)
    return (crop * np.exp(side[..., None] * log_gains)).clip(0, 255).astype(np.uint8)


def _banded(rng: np.random.Generator, pixels: Floats, body: Floats, across: Floats, sag: Floats) -> Floats:
    height, (rows, columns) = len(body), np.indices(body.shape)
    count = int(rng.choice([1, 2, 3, 4, 6, 10]))
    period_px = rng.uniform(5, min(60, 0.7 * height / count))
    top_px, duty = rng.uniform(0.1 * height, 0.88 * height - count * period_px), rng.uniform(0.15, 0.8)
    ribs, strength = rng.random() < 0.45, rng.uniform(0.12, 0.6)
    ink = rng.choice([rng.uniform(0, 60), rng.uniform(150, 255), 1.25 * pixels.mean()]) + rng.normal(0, 12, 3)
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
    return pixels


def _sleeved(rng: np.random.Generator, pixels: Floats, body: Floats, across: Floats, sag: Floats) -> Floats:
    """Paint a printed film or a paper label. Through a film, the print on the far side shows too."""
    top, bottom = np.array([rng.triangular(0.1, 0.15, 0.55), rng.triangular(0.45, 0.85, 0.9)]) * len(body)
    picture, light = _scenery().print(rng) ** (1 / 2.2), np.percentile(pixels, 90) * rng.uniform(0.55, 1.1)
    film, tint = 1.0 if rng.random() < 0.1 else rng.uniform(0.2, 0.8), any_colour(rng, 0.3) ** (1 / 2.2)
    turn, arc = rng.uniform(0, 2), 9.0 if rng.random() < 0.7 else rng.uniform(0.9, 1.8)
    for side, weight in ((-1, rng.uniform(0, 0.5)), (1, 1.0)):
        down = (np.arange(len(body))[:, None] - side * sag - top) / (bottom - top)
        angle = np.arcsin(across) if side > 0 else np.pi - np.arcsin(across)
        around = (turn + angle / np.pi) % 2
        within = weight * body * np.clip(np.minimum(down, 1 - down) * (bottom - top), 0, 1) * (around < arc)
        ink = picture[(down.clip(0, 1) * 255).astype(int), (around % 1 * 255).astype(int)]
        solid = np.clip(2 * (0.95 - ink.mean(axis=2)), 0, 1)
        colour = light * (tint + solid[..., None] * (ink - tint)) * (1 - 0.25 * across[..., None] ** 2)
        pixels += (within * (film + (1 - film) * solid))[..., None] * (colour - pixels)
    return pixels


def _collared(rng: np.random.Generator, pixels: Floats, body: Floats, across: Floats, sag: Floats) -> Floats:
    """Paint the top in solid plastic. Otherwise only an upturned drink would be dark above and clear below."""
    rows = np.arange(len(body))[:, None]
    edge = rng.uniform(0.18, 0.5) * len(body) + sag
    colour = np.full(3, rng.uniform(0.04, 0.25)) if rng.random() < 0.7 else any_colour(rng) ** (1 / 2.2)
    highlight = rng.uniform(0, 0.25) * np.exp(-(((across - rng.uniform(-0.7, 0.7)) / 0.2) ** 2))
    # A little of the picture is kept, so that the rim and the mouth still have their shading.
    plastic = np.percentile(pixels, 90) * (colour + highlight[..., None]) + 0.15 * (pixels - pixels.mean())
    return pixels + (body * np.clip(edge - rows, 0, 1))[..., None] * (plastic - pixels)


def _held(rng: np.random.Generator, pixels: Floats, body: Floats, across: Floats, sag: Floats) -> Floats:
    """Paint fingers that reach across from one side."""
    rows, columns = np.arange(len(body))[:, None], np.arange(body.shape[1])[:: rng.choice([-1, 1])]
    radius, row, slope = rng.uniform(7, 16), rng.uniform(0.3, 0.6) * len(body), rng.normal(0, 0.2)
    skin = _SKIN * np.percentile(pixels, 90) * rng.uniform(0.4, 1.1)
    for finger in range(rng.integers(1, 5)):
        beyond = np.maximum(columns - rng.uniform(0.2, 0.7) * body.shape[1], 0)
        distance = np.hypot(rows - row - 2.1 * radius * finger - slope * columns, beyond)[..., None] / radius
        pixels += np.clip((1 - distance) * radius, 0, 1) * (skin * (1 - 0.4 * distance**2) - pixels)
    return pixels


@cache
def _scenery() -> Scenery:
    return Scenery()

"""Renders a set of scenes into a folder in COQE's layout."""

from __future__ import annotations

import json
from collections.abc import Collection
from pathlib import Path

import numpy as np
from PIL import Image

from ullage.errors import DataError, SettingError
from ullage.files import replacing, write_file
from ullage.geometry.shapes import shapes
from ullage.learning.datasets.coco import context_map
from ullage.learning.datasets.coqe import SPLITS, Truth, beside, listed_images, write_split
from ullage.learning.progress import progress
from ullage.simulation.rendering.scenery import Scenery
from ullage.simulation.rendering.tabletop import Render, Subject, render_scene


def check_renders_only(folder: Path) -> None:
    """Refuse a folder that lists photos which `render_set` did not make, since it would drop them from the lists."""
    for split in SPLITS:
        for image in listed_images(folder, split):
            if not (image.name.startswith(f"{split}_") and _labels_file(folder, image.stem).exists()):
                raise DataError(
                    f"{folder} lists {image.name} in {split}.json, and that is not a render: use another folder"
                )


def render_set(
    folder: Path,
    split: str,
    scenes: int,
    scenery: Scenery,
    *,
    seed: int = 0,
    size_px: int = 480,
    names: Collection[str] = (),
) -> int:
    """Render what `folder` lacks of the split's first `scenes` scenes, and return the split's number of containers.

    A scene depends only on the seed, the split and its number. The test split has the held-out shapes alone.
    The split's lists name every scene that the folder holds, those of earlier runs and other seeds included.
    With `names`, only the shapes of those names are drawn.
    """
    library = [shape for shape in shapes() if shape.held_out == (split == "test")]
    if names:
        known = [shape.name for shape in shapes()]
        if unknown := [name for name in names if name not in known]:
            raise SettingError(f"no shape is named {unknown[0]!r}: choose from {', '.join(known)}")
        library = [shape for shape in library if shape.name in names]
    if scenes and not library:
        raise SettingError(f"none of those shapes belongs to the {split} split: ask for no {split} scenes")
    for name in ("images", "masks", "context", "labels"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for index in progress(range(scenes), f"Rendering {split} scenes"):
        image_id = f"{split}_{seed}_{index:06d}"
        if not _labels_file(folder, image_id).exists():
            rng = np.random.default_rng([seed, SPLITS.index(split), index])
            _save(render_scene(rng, library, scenery, size_px=size_px), folder, image_id)
    labelled = (
        (file.stem, [Truth.from_json(fields) for fields in json.loads(file.read_bytes())])
        for file in sorted((folder / "labels").glob(f"{split}_*.json"))
    )
    return write_split(folder, split, labelled)


def _labels_file(folder: Path, image_id: str) -> Path:
    return folder / "labels" / f"{image_id}.json"


def _save(render: Render, folder: Path, image_id: str) -> None:
    image = folder / "images" / f"{image_id}.jpg"
    with replacing(image) as aside:
        render.image.save(aside, quality=93)
    with replacing(beside(image, "masks")) as aside:
        Image.fromarray(render.owners).save(aside, compress_level=1)
    with replacing(beside(image, "context")) as aside:
        context_map(render.owners, render.names).save(aside)
    # The labels come last, so that a scene that was cut short is rendered again.
    truths = [_truth(subject).to_json() for subject in render.subjects]
    write_file(_labels_file(folder, image_id), json.dumps(truths))


def _truth(subject: Subject) -> Truth:
    vessel = subject.vessel
    return Truth(
        box=subject.box,
        kind=vessel.shape.kind,
        source=vessel.shape.name,
        shape=vessel.interior,
        fill=vessel.fill if subject.content_shows else None,
        opaque=subject.walls == "opaque",
        covered=vessel.covered,
        upright=subject.section is not None,
        section=subject.section,
        owner=subject.owner,
    )

"""The door through which every method for photos is scored: ours, a user's function, and the paper's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from ullage.errors import ModelError
from ullage.geometry.classes import CONTENT_FILLS, VOLUME_LIMITS_ML
from ullage.learning.class_accuracy import Answers
from ullage.learning.datasets.coqe import Example, beside
from ullage.learning.datasets.photo_questions import Query, Question
from ullage.learning.evaluation.guests import running
from ullage.learning.evaluation.photos.guesses import Guess
from ullage.seeing.looking import look
from ullage.seeing.photo import load_photo
from ullage.seeing.reader import load_reader
from ullage.seeing.scene import Scene
from ullage.seeing.section import Box

if TYPE_CHECKING:
    from ullage.learning.baselines.paper_networks import PaperNetwork

OURS = "ours"
# What each of the paper's classes stands for: the geometric middle of its volumes, and its fill.
_EDGES_ML = np.array([25, *VOLUME_LIMITS_ML, 5_000])
_MEANINGS = {
    "volume": ("capacity_ml", np.sqrt(_EDGES_ML[:-1] * _EDGES_ML[1:]).tolist()),
    "content": ("fill", [*CONTENT_FILLS, None]),
}
_MOST_FITTED = 3_000


class PhotoMethod:
    """A way of reading photos. `name` is its column in a `Figure`."""

    name: str

    def read(self, image: Path, boxes: Sequence[Box]) -> list[Guess]:
        """Give a guess for each of `boxes`."""
        raise NotImplementedError

    def find(self, image: Path) -> list[Guess] | None:
        """Give a guess for each container in a photo, or None if the method needs boxes."""
        return None

    def answers(self, task: str, asked: Sequence[Question]) -> Answers | None:
        """Answer questions of "comparison" or "pouring", or give None if they are to follow from its guesses."""
        return None

    def check(self, images: Sequence[Path]) -> None:
        """Raise a `DataError` if the method cannot be scored on a set of photos."""


class FunctionMethod(PhotoMethod):
    """A function that is called as `ullage.look` is, with a photo's path and either boxes or None."""

    def __init__(self, name: str, function: Callable[[Path, list[Box] | None], object]) -> None:
        self.name, self._function = name, function

    def read(self, image: Path, boxes: Sequence[Box]) -> list[Guess]:
        """Call the function with `boxes`."""
        return self._call(image, boxes) or []

    def find(self, image: Path) -> list[Guess] | None:
        """Call the function with no boxes."""
        return self._call(image, None)

    def _call(self, image: Path, boxes: Sequence[Box] | None) -> list[Guess] | None:
        where = f"the method {self.name}, on {image}"
        with running(where):
            # The copy keeps a method that changes its list from spoiling it for the next.
            returned = self._function(image, None if boxes is None else list(boxes))
        if returned is None and boxes is None:
            return None
        scene = returned if isinstance(returned, Scene) else None
        answers = returned if scene is None else scene.containers
        if not isinstance(answers, list | tuple) or (boxes is not None and len(answers) != len(boxes)):
            each = "container that it finds" if boxes is None else f"box, of which there are {len(boxes)}"
            raise ModelError(
                f"{where}, returned {returned!r:.60}: it must return a Scene, or a list with an answer for each {each}"
            )
        guesses = []
        for index, answer in enumerate(answers):
            try:
                guesses.append(Guess.of(answer, None if boxes is None else boxes[index], scene))
            except ValueError as error:
                raise ModelError(f"{where}, returned {answer!r:.80}: {error}") from None
        return guesses


class PaperMethod(PhotoMethod):
    """The paper's networks, by their task, all with the context tensor or all without it. They need PyTorch."""

    def __init__(self, networks: dict[str, PaperNetwork], *, context: bool) -> None:
        self.name = "crc" if context else "no_context"
        self._networks, self._context = networks, context

    def read(self, image: Path, boxes: Sequence[Box]) -> list[Guess]:
        """Turn the classes for volume and content into the capacity and the fill that they stand for."""
        from ullage.learning.baselines.context import context_of

        # A folder in COQE's layout keeps its maps. Nothing is written into any other.
        is_kept = image.parent.name == "images" and beside(image, "context").parent.is_dir()
        context = context_of(load_photo(image)) if self._context and not is_kept else None
        asked = [Question((Query(image, box, context),)) for box in boxes]
        fields: list[dict[str, float | None]] = [{} for _ in boxes]
        for task, (key, meanings) in _MEANINGS.items():
            for each, (answer,) in zip(fields, self.answers(task, asked) or (), strict=False):
                each[key] = meanings[answer - 1]
        return [Guess.of(each, box) for each, box in zip(fields, boxes, strict=True)]

    def answers(self, task: str, asked: Sequence[Question]) -> Answers | None:
        """Ask the network for `task`, if it has been trained."""
        from ullage.learning.baselines.paper_tasks import answers

        return answers(self._networks[task], asked) if task in self._networks else None


class BoxRegression(PhotoMethod):
    """The paper's naive baseline: capacity as linear in the box's width and height, over those of the photo."""

    name = "box_regression"

    def __init__(self, train: Sequence[Example]) -> None:
        train = train[:: len(train) // _MOST_FITTED + 1]
        terms = [_box_terms(example.image, example.box) for example in train]
        self._weights = np.linalg.lstsq(terms, [example.capacity_ml for example in train])[0]

    def read(self, image: Path, boxes: Sequence[Box]) -> list[Guess]:
        """Give each box's capacity, which is at least 1 mL."""
        return [
            Guess.of({"capacity_ml": max(1.0, self._weights @ _box_terms(image, box))}, box) for box in boxes
        ]


def our_method(model: Path | None) -> FunctionMethod:
    """Make the method of `ullage.look`, with a reader's file or with the shipped one."""
    load_reader(model)
    return FunctionMethod(OURS, partial(look, model=model))


def paper_methods(folder: Path) -> list[PaperMethod]:
    """Load the networks that `ullage train-photos paper` left in a folder."""
    from ullage.learning.baselines.paper_networks import PaperNetwork

    networks = [PaperNetwork.load(path) for path in sorted(folder.glob("*.safetensors"))]
    if not networks:
        raise ModelError(f"{folder} has none of the networks that `ullage train-photos paper` writes")
    return [
        PaperMethod(by_task, context=context)
        for context in (True, False)
        if (by_task := {each.design.task: each for each in networks if each.design.context == context})
    ]


def _box_terms(image: Path, box: Box) -> list[float]:
    with Image.open(image) as opened:
        width, height = opened.size
    return [(box[2] - box[0]) / width, (box[3] - box[1]) / height, 1.0]

"""`ullage evaluate-photos`: the photo reader, or anyone's method, beside the paper's networks and a constant guess."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ullage.apps.cli.evaluate import add_guest_options
from ullage.apps.output import print_error, print_json, printable
from ullage.apps.quantities import count
from ullage.errors import DataError, PhotoError, SettingError

if TYPE_CHECKING:
    from ullage.learning.evaluation.photos.figures import Figure
    from ullage.learning.evaluation.photos.photo_methods import PhotoMethod


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `ullage evaluate-photos`."""
    parser.add_argument(
        "folders",
        type=Path,
        nargs="*",
        metavar="FOLDER",
        help="photos with a manifest.csv, or in COQE's layout",
    )
    parser.add_argument(
        "--split", choices=("train", "val", "test"), default="test", help="of COQE's layout (default: test)"
    )
    parser.add_argument(
        "--paper", type=Path, metavar="FOLDER", help="the --work folder of `train-photos paper`"
    )
    parser.add_argument(
        "--model", type=Path, metavar="FILE", help="a reader of your own, in place of the shipped one"
    )
    add_guest_options(parser, "the column photo, and some of x1,y1,x2,y2,fill,capacity_ml,liquid_line_px")
    parser.add_argument(
        "--scale", type=count, metavar="N", help="also score depth, a ruler and a marker on N rendered scenes"
    )
    parser.add_argument(
        "--json", action="store_true", help="print a line of JSON for each figure, not a Markdown table"
    )


def run(args: argparse.Namespace) -> int:
    """Score each folder, and print its figures. The status is 1 if a folder could not be scored."""
    if not args.folders and (args.method or args.predictions or not args.scale):
        raise SettingError("give a folder of photos to score; only --scale N needs none")
    methods, status = _methods(args), 0
    for folder in args.folders:
        try:
            _print(_scored(folder, methods, args), as_json=args.json)
        except (DataError, PhotoError) as error:
            print_error(error)
            status = 1
    if args.scale:
        from ullage.learning.evaluation.photos.scale_renders import score_scale_on_renders

        _print(score_scale_on_renders(args.scale, args.model), as_json=args.json)
    return status


def _methods(args: argparse.Namespace) -> list[PhotoMethod]:
    from ullage.learning.evaluation.guests import imported_function
    from ullage.learning.evaluation.photos.photo_methods import FunctionMethod, our_method, paper_methods
    from ullage.learning.evaluation.photos.photo_predictions import PhotoPredictions

    return [
        our_method(args.model),
        *(FunctionMethod(name, imported_function(name)) for name in dict.fromkeys(args.method)),
        *(PhotoPredictions(path) for path in dict.fromkeys(args.predictions)),
        *(paper_methods(args.paper) if args.paper else ()),
    ]


def _scored(folder: Path, methods: list[PhotoMethod], args: argparse.Namespace) -> list[Figure]:
    from ullage.learning.evaluation.photos.photo_sets import score_photos
    from ullage.learning.evaluation.photos.scale_depth import has_depth, score_scale_in_depth
    from ullage.learning.evaluation.photos.scene_sets import score_scenes

    if not (folder / "manifest.csv").exists():
        if not (folder / f"{args.split}.json").exists():
            raise DataError(
                f"{folder} has neither a manifest.csv, nor the {args.split}.json of COQE's layout"
            )
        return score_scenes(folder, args.split, methods)
    figures = score_photos(folder, methods)
    return figures + score_scale_in_depth(folder, args.model) if has_depth(folder) else figures


def _print(figures: list[Figure], *, as_json: bool) -> None:
    from ullage.learning.evaluation.photos.figures import table_of

    if as_json:
        for figure in figures:
            print_json(figure)
    elif figures:
        print(printable(table_of(figures)), flush=True)

"""`ullage evaluate`: the accuracy of the listener, or of anyone's method, on real recordings."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ullage.apps.cli.batch import each
from ullage.apps.cli.own_pour_options import add_own_pour_options, own_pours_from
from ullage.apps.output import print_json, printable
from ullage.apps.quantities import count
from ullage.errors import SettingError

if TYPE_CHECKING:
    from ullage.learning.evaluation.sound.methods import Method
    from ullage.learning.evaluation.tables import Table

# Any method can be scored in these.
_OPEN = ("levels", "targets", "stops", "robustness", "quantities", "taps", "sweeps", "spout")
_REPLAYED = (*_OPEN, "wild", "folded", "ablations")
_SIMULATED = ("control", "adding")
_SECTIONS = (*_REPLAYED, "adapting", "fusion", "watching", *_SIMULATED)
# The tap pours have a row among the targets, and the other sections are slow.
_BY_DEFAULT = ("levels", "targets", "stops", "robustness", "quantities", "wild", "folded", "ablations")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to `parser`."""
    parser.add_argument(
        "data",
        nargs="?",
        type=Path,
        help="the Sound of Water download, or a folder with it and the other sets",
    )
    parser.add_argument(
        "--only",
        choices=_SECTIONS,
        nargs="+",
        metavar="SECTION",
        help=f"of {', '.join(_SECTIONS)} (default: {' '.join(_BY_DEFAULT)})",
    )
    parser.add_argument("--model", type=Path, metavar="FILE", help="score this model, not the shipped one")
    add_guest_options(parser, "the columns recording,time_s,air_column_mm")
    parser.add_argument(
        "--runs",
        type=Path,
        default=Path("runs/sound"),
        metavar="FOLDER",
        help="what `ullage train` wrote, if anything (default: runs/sound)",
    )
    parser.add_argument(
        "--fold",
        type=int,
        choices=range(3),
        help="for tuning: score this validation fold, with its model from --runs, and use no test data",
    )
    parser.add_argument(
        "--one-process", action="store_true", help="for a method that fills the cores or the memory by itself"
    )
    parser.add_argument(
        "--pours", type=count, default=1_000, metavar="N", help="simulated pours (default: 1000)"
    )
    parser.add_argument("--recordings", type=Path, nargs="+", metavar="FILE", help="score your own pours")
    parser.add_argument("--json", action="store_true", help="print JSON, a line a table")
    add_own_pour_options(parser)


def add_guest_options(parser: argparse.ArgumentParser, columns: str) -> None:
    """Add the options that name a user's own methods. `columns` describes a table of predictions."""
    parser.add_argument(
        "--method",
        action="append",
        default=[],
        metavar="MODULE:FUNCTION",
        help="score your own method as well; may be repeated",
    )
    parser.add_argument(
        "--predictions",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help=f"score a table with {columns} as well; may be repeated",
    )


def run(args: argparse.Namespace) -> int:
    """Print the tables that were asked for, and return the exit status."""
    for table in _tables(args, _sections(args)):
        if isinstance(table, str):
            print(printable(table), file=sys.stderr)
        elif args.json:
            print_json(table)
        else:
            print(printable(table), flush=True)
    return 0


def _sections(args: argparse.Namespace) -> list[str]:
    """Choose the sections, and refuse an option that would be ignored in one of them."""
    has_guests = bool(args.method or args.predictions)
    allowed: Sequence[str] = _SECTIONS
    if has_guests or args.fold is not None:
        allowed = [section for section in _OPEN if args.fold is None or section != "taps"]
        if args.recordings or not set(args.only or ()) <= set(allowed):
            raise SettingError(f"--method, --predictions and --fold go only with {', '.join(allowed)}")
    by_default = [section for section in _BY_DEFAULT if section in allowed]
    sections = args.only or (by_default if args.data or not args.recordings else [])
    if args.data is None and set(sections) - set(_SIMULATED):
        raise SettingError(
            f"give a data folder or --recordings; only {' and '.join(_SIMULATED)} need neither"
        )
    return list(dict.fromkeys(sections))


def _tables(args: argparse.Namespace, sections: Sequence[str]) -> Iterator[Table | str]:
    from ullage.hearing.model import load_model
    from ullage.learning.evaluation.sound import own_rig
    from ullage.learning.evaluation.sound.sources import DataFolder

    if own_pours := own_pours_from(args):
        yield own_rig.own_pours_table(own_pours, load_model(args.model))
    if replayed := [section for section in sections if section in _REPLAYED]:
        yield from _replayed_tables(args, replayed)
    if "adapting" in sections:
        from ullage.learning.training.sound.adapting import adapt

        yield own_rig.adapting_table(DataFolder(args.data).clips, load_model(args.model), adapt)
    if "fusion" in sections:
        from ullage.learning.evaluation.sound.fusion import fusion

        yield from fusion(DataFolder(args.data).clips, load_model(args.model))
    if "watching" in sections:
        from ullage.learning.evaluation.watching import watching

        yield from watching(DataFolder(args.data).clips)
    if "control" in sections:
        from ullage.learning.evaluation.sound.control import control

        yield from control(load_model(args.model), args.pours)
    if "adding" in sections:
        from ullage.learning.evaluation.sound.fusion import adding

        yield from adding(load_model(args.model), max(1, args.pours // 10))


def _replayed_tables(args: argparse.Namespace, sections: Sequence[str]) -> Iterator[Table | str]:
    from ullage.learning.evaluation.sound.live_methods import imported_method
    from ullage.learning.evaluation.sound.predictions import Predictions
    from ullage.learning.evaluation.sound.report import Report, fold_model
    from ullage.learning.evaluation.sound.sources import DataFolder

    data = DataFolder(args.data, args.fold)
    guests: list[Method] = [imported_method(name) for name in dict.fromkeys(args.method)]
    for path in dict.fromkeys(args.predictions):
        predictions = Predictions(path)
        predictions.check([source.name for source in data.sources])
        guests.append(predictions)
    model = args.model or (None if args.fold is None else fold_model(args.runs, args.fold))
    mapper = partial(each, spread=not args.one_process, title="Scoring")
    return Report(data, args.runs, model, guests).tables(sections, mapper)

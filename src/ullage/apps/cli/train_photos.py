"""`ullage train-photos`: real frames for training, our networks, and the paper's."""

from __future__ import annotations

import argparse
import dataclasses
import math
from functools import partial
from pathlib import Path

from ullage.apps.cli.render import add_clutter_option
from ullage.apps.cli.train import add_minutes_option
from ullage.apps.output import print_json, printable
from ullage.apps.quantities import count
from ullage.errors import SettingError
from ullage.files import check_output, write_file

# In the order of training: comparison and pouring start from the network for content.
_TASKS = ("volume", "content", "comparison", "pouring")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the jobs of `ullage train-photos`, and their options."""
    jobs = parser.add_subparsers(title="what to do", metavar="JOB", required=True)
    frames = jobs.add_parser(
        "frames", help="write labelled frames of the Sound of Water videos in COQE's layout"
    )
    frames.add_argument("data", type=Path, help="the Sound of Water folder")
    frames.add_argument("labels", type=Path, help="the measured levels that `ullage label` wrote")
    frames.add_argument("folder", type=Path, help="where to write")
    graphs = jobs.add_parser("graphs", help="write the quantised backbone and the graph of the reader's head")
    graphs.add_argument("folder", type=Path, help="where to write")
    reader = jobs.add_parser("reader", help="train the network that reads a container's shape and level")
    detector = jobs.add_parser("detector", help="train the network that finds containers")
    paper = jobs.add_parser("paper", help="train the networks of See the Glass Half Full")
    for job, steps in ((reader, 2_800), (detector, 2_500), (paper, None)):
        job.add_argument("folders", type=Path, nargs="+", metavar="FOLDER", help="photos in COQE's layout")
        job.add_argument(
            "--work", type=Path, required=True, help="for checkpoints and results; a run resumes from it"
        )
        job.add_argument("--steps", type=count, help=f"default: {steps or 'until it has had its due'}")
        job.add_argument(
            "--bfloat16", action="store_true", help="about twice as fast where the hardware has it"
        )
        job.set_defaults(default_steps=steps)
    start = reader.add_mutually_exclusive_group()
    start.add_argument(
        "--head-steps",
        type=count,
        default=1_500,
        help="of the head alone, before the backbone learns too (default: 1500)",
    )
    start.add_argument(
        "--start", type=Path, metavar="FILE", help="go on from this reader, in place of a new one"
    )
    reader.add_argument(
        "--average",
        action="store_true",
        help="end at the mean of the weights before and after the backbone learns",
    )
    add_clutter_option(detector)
    detector.add_argument(
        "--collages",
        type=count,
        default=3_000,
        help="collages to learn from, with as many crowds and close-ups: 1.3 MB of disk for each (default: 3000)",
    )
    paper.add_argument("--task", choices=_TASKS, action="append", help="may be repeated (default: all four)")
    add_minutes_option(paper)
    paper.add_argument("--no-context", action="store_true", help="the baseline without the context tensor")
    paper.add_argument(
        "--size", type=int, default=224, metavar="PX", help="the input's side (default: 224, as in the paper)"
    )
    paper.add_argument(
        "--paper-settings",
        action="store_true",
        help="20,000 steps of 96 at a rate of 0.001 (default: AdamW, batches of 16, and the better of two rates)",
    )
    for job, action in (
        (frames, _frames),
        (graphs, _graphs),
        (reader, _reader),
        (detector, _detector),
        (paper, _paper),
    ):
        if job is not graphs:
            job.add_argument("--seed", type=partial(count, least=0), default=0)
        job.add_argument("--json", action="store_true", help="print JSON")
        job.set_defaults(job=action)


def run(args: argparse.Namespace) -> int:
    """Do the chosen job, and print what it made."""
    result = args.job(args)
    if args.json:
        print_json(result)
    else:
        print("\n".join(f"{name}: {printable(value)}" for name, value in result.items()))
    return 0


def _frames(args: argparse.Namespace) -> dict[str, int]:
    from ullage.learning.labelling.frames import write_frames

    return write_frames(args.data, args.labels, args.folder, seed=args.seed)


def _graphs(args: argparse.Namespace) -> dict[str, str]:
    from ullage.learning.training.photos.export import write_graphs

    return {path.stem: str(path) for path in write_graphs(args.folder)}


def _reader(args: argparse.Namespace) -> dict[str, str]:
    from ullage.learning.training.photos.train_reader import ReaderRecipe, train_reader

    path = args.work / "reader.safetensors"
    args.work.mkdir(parents=True, exist_ok=True)
    check_output(path, [path.suffix], inputs=[args.start])
    recipe = ReaderRecipe(
        args.head_steps, args.steps or args.default_steps, args.seed, args.bfloat16, args.start, args.average
    )
    train_reader(args.folders, args.work, recipe).save(path)
    return {"reader": str(path)}


def _detector(args: argparse.Namespace) -> dict[str, str]:
    from ullage.learning.training.photos.export import detector_graph
    from ullage.learning.training.photos.train_detector import DetectorRecipe, train_detector

    path = args.work / "detector.onnx"
    recipe = DetectorRecipe(args.collages, args.steps or args.default_steps, args.seed, args.bfloat16)
    write_file(path, detector_graph(train_detector(args.folders, args.clutter, args.work, recipe)))
    return {"detector": str(path)}


def _paper(args: argparse.Namespace) -> dict[str, object]:
    if not 64 <= args.size <= 1_024:
        raise SettingError(f"--size is 64 to 1024 pixels, not {args.size}")

    from ullage.learning.baselines.paper_networks import Design
    from ullage.learning.baselines.train_paper import ON_A_CPU, PAPER, network_file, train_paper

    recipe = PAPER if args.paper_settings else ON_A_CPU
    search = dataclasses.replace(recipe.search.cut_to(args.steps), seed=args.seed)
    recipe = dataclasses.replace(recipe, search=search, bfloat16=args.bfloat16)
    made: dict[str, object] = {}
    for task in sorted(set(args.task or _TASKS), key=_TASKS.index):
        design = Design(task, not args.no_context, args.size)
        record = train_paper(design, args.folders, args.work, recipe, most_minutes=args.minutes or math.inf)
        made |= {design.name: str(network_file(design, args.work)), f"{design.name} record": record}
    return made

"""The real recordings that are scored, and the real noises that are mixed into them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ullage.learning.datasets.labelled_pours import Labelled, assumed, folds, group_of, measured
from ullage.learning.datasets.noise_recordings import noise_files, sound_files
from ullage.learning.datasets.sound_of_water import Clip, load_clips

# The sounds that play each part, by words in their file names.
_APPLIANCES = (
    "blender",
    "dishwasher",
    "engine",
    "juicer",
    "microwave",
    "stove_fan",
    "vacuum_cleaner",
    "washing_machine",
)
_SINKS = ("water_flowing",)
_PLAYBACK = ("speech_", "music_")

# For each part ("room", "appliance", "sink", "playback"), the recordings that can play it.
Noises = dict[str, list[Path]]


@dataclass(frozen=True, eq=False)
class Source:
    """One real recording.

    Attributes:
        path: Its file.
        kind: "cup", "bottle" or "bowl" for a filmed pour; otherwise "tap", "wild", "no container", or "spout"
            for a simulated pour.
        group: What an interval resamples it with: its container, or the take that it was cut from.
        use: "unseen" if it is to be scored as new to the model; otherwise "seen" or "train", as in `group_of`.
        truth: A filmed pour's measured levels or, if it has none, its assumed ones.
        is_measured: Whether `truth` was read from the video, or is exact.
    """

    path: Path
    kind: str
    group: str
    use: str = "unseen"
    truth: Labelled | None = None
    is_measured: bool = False

    @property
    def name(self) -> str:
        """The file's name, without its suffix."""
        return self.path.stem

    @property
    def pour(self) -> Labelled:
        """The `truth` of a recording that is known to be a filmed pour."""
        assert self.truth is not None
        return self.truth


@dataclass(frozen=True)
class DataFolder:
    """What a data folder offers for scoring. Only the Sound of Water data set has to be there.

    Attributes:
        path: A folder that holds `sound-of-water` and the other sets, or the Sound of Water download itself.
        fold: If given, that validation fold's containers are the unseen ones, and the noises are those of
            training. Nothing that is kept for testing is then used.
    """

    path: Path
    fold: int | None = None

    @cached_property
    def clips(self) -> list[Clip]:
        """Every pour of Sound of Water."""
        return load_clips(self.path if (self.path / "annotations").is_dir() else self.path / "sound-of-water")

    @cached_property
    def sources(self) -> list[Source]:
        """Every recording that may be scored."""
        sources = self._filmed_pours()
        # Excerpts of one take differ only by a last letter, as in kitchen20_blender_12345_a.
        sources += [Source(path, "no container", path.stem.rstrip("abcdefgh")) for path in self._without_cup]
        if self.fold is None:
            sources += [Source(path, "tap", "taps") for path in self._files("tap-pours")]
            sources += [Source(path, "wild", path.stem) for path in self._files("wild-pours")]
        return sources

    @cached_property
    def noises(self) -> Noises:
        """The noises to mix in. A part for which the folder has no recording has an empty list."""
        folder = self.path / "noise"
        rooms = noise_files(folder, test=self.fold is None) if folder.is_dir() else []
        return {
            "room": rooms,
            "playback": _named(rooms, _PLAYBACK),
            "appliance": _named(self._without_cup, _APPLIANCES),
            "sink": _named(self._without_cup, _SINKS),
        }

    @cached_property
    def _without_cup(self) -> list[Path]:
        return self._files("other-noise" if self.fold is None else "kitchen-noise")

    @cached_property
    def absent(self) -> set[str]:
        """The names of the pours that are listed but have no video, as in a download that was cut short."""
        return {clip.name for clip in self.clips if not clip.path.exists()}

    def _filmed_pours(self) -> list[Source]:
        left_out = set() if self.fold is None else folds(self.clips)[self.fold]
        clips = [clip for clip in self.clips if clip.name not in self.absent]
        if self.fold is not None:
            clips = [clip for clip in clips if clip.split == "train"]
        read = {pour.clip.name: pour for pour in measured(clips)}
        sources = []
        for clip, assumed_pour in zip(clips, assumed(clips), strict=True):
            use = "unseen" if clip.container_id in left_out else group_of(clip)
            truth = read.get(clip.name, assumed_pour)
            sources.append(Source(clip.path, clip.kind, clip.container_id, use, truth, clip.name in read))
        return sources

    def _files(self, name: str) -> list[Path]:
        return sound_files(self.path / name) if (self.path / name).is_dir() else []


def _named(paths: Iterable[Path], words: tuple[str, ...]) -> list[Path]:
    return [path for path in paths if any(word in path.name for word in words)]

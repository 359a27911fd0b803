"""Model files, and what their networks are told and tell back.

A model file is a zip of `model.json`, `live.onnx` and `hindsight.onnx`. Each graph advances one step of the
spectrogram and hands its state back to the caller, so any number of streams can share one loaded model.
docs/training.md describes the graphs' inputs and outputs.
"""

from __future__ import annotations

import json
import os
import zipfile
import zlib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ullage.errors import ModelError
from ullage.geometry.container import Container, area_ml_per_mm
from ullage.geometry.resonance import SPEED_OF_SOUND_M_PER_S, fundamental_hz
from ullage.hearing.spectrogram import BAND_WEIGHTS, BANDS_HZ, BINS_HZ, Floats32
from ullage.hearing.stepping import Stepper
from ullage.inference import open_session
from ullage.reading import is_usable_level

FORMAT = 2
GRAPHS = ("live", "hindsight")
SHIPPED = Path(__file__).parent / "weights" / "listener.ullage"
MAX_BYTES = 64_000_000

# An estimate has a row for each of these quantities: its 5 %, 50 % and 95 % points.
# "Risen" and "poured" count from the start of the flow, or from its last pause of `PAUSE_S` or more.
# "Room" is the volume of the air column.
QUANTITIES = ("air_column_mm", "rise_mm_per_s", "mouth_mm", "risen_mm", "poured_ml", "room_ml")
AIR_COLUMN, RISE, MOUTH, RISEN, POURED, ROOM = range(len(QUANTITIES))
PAUSE_S = 1.0
# The network gives the probability that a pour into a container is heard, and that one was just now but the stream
# has been diverted to land elsewhere.
EVENTS = ("pouring", "diverted")

_DEPTH_SHARES = np.array([0, 0.1, 0.25, 0.5, 0.75, 1])
SIZE_HINTS = 3 + len(_DEPTH_SHARES)
_TYPICAL_END_CORRECTION_MM = 24


class Output(NamedTuple):
    """What a network tells of one step.

    Attributes:
        pouring: The probability that a pour into a container is heard.
        diverted: The probability that the stream has just left the container.
        estimate: The (quantities, 3) points of `QUANTITIES`.
    """

    pouring: float
    diverted: float
    estimate: Floats32

    @property
    def has_usable_level(self) -> bool:
        """Whether the air column's range is narrow enough to report."""
        return bool(is_usable_level(*self.estimate[AIR_COLUMN].tolist()))


def hints(container: Container | None, *, sized: bool = True) -> Floats32:
    """Make what a network is told of the container: nothing, its shape, or its shape and size.

    The `SIZE_HINTS` come first, then the air column that each band would mean if it were the fundamental.
    """
    sizes = np.zeros(SIZE_HINTS)
    quarter_wave_mm = SPEED_OF_SOUND_M_PER_S * 1_000 / 4 / BANDS_HZ
    levels_mm = np.clip(quarter_wave_mm - _TYPICAL_END_CORRECTION_MM, 0, 400)
    if container is not None:
        height_mm = container.height_mm
        sizes[0] = 1
        sizes[3:] = np.log(np.maximum(container.diameter_mm(height_mm * _DEPTH_SHARES) / height_mm, 0.02))
        if sized:
            sizes[1:3] = 1, np.log(height_mm / 100)
            columns_mm = np.linspace(0, height_mm, 97)
            period_s = np.maximum.accumulate(1 / fundamental_hz(container, columns_mm))
            levels_mm = np.interp(1 / BANDS_HZ, period_s, columns_mm)
    return np.concatenate([sizes, levels_mm]).astype(np.float32)


class LivePass:
    """The live network on its way through one stream."""

    def __init__(self, stepper: Stepper) -> None:
        self._stepper = stepper
        self._sound = stepper.inputs[0]
        self._takes_bands = len(self._sound) == len(BANDS_HZ)

    def step(self, spectrum: Floats32) -> tuple[Output, Floats32]:
        """Hear a (bins,) spectrum, and give the output and a memory for `HindsightPass`."""
        # The network in a file of format 1 takes bands.
        self._sound[:] = spectrum @ BAND_WEIGHTS if self._takes_bands else spectrum
        self._stepper.step()
        probabilities, estimate, memory = self._stepper.outputs
        return _output(probabilities, estimate.copy()), memory.copy()

    def copy(self) -> LivePass:
        """Make a pass that has heard the same so far."""
        return LivePass(self._stepper.copy())


class HindsightPass:
    """The hindsight network on its way back through one recording."""

    def __init__(self, stepper: Stepper) -> None:
        self._stepper = stepper

    def step(self, memory: Floats32) -> Output:
        """Take the memory of the step before the last one taken, and give its output."""
        self._stepper.inputs[0][:] = memory
        self._stepper.step()
        probabilities, estimate = self._stepper.outputs
        return _output(probabilities, estimate.copy())


class Model:
    """A loaded model file. It holds no stream's state.

    Attributes:
        path: The file.
        about: Its `model.json`.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.about, graphs = read_model_file(self.path)
        try:
            self._live = open_session(graphs["live"])
            self._hindsight = open_session(graphs["hindsight"])
            # A first run checks the graphs' inputs, and takes its allocations out of the first live update.
            _, memory = self.live(hints(None)).step(np.zeros(len(BINS_HZ), np.float32))
            self.hindsight().step(memory)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise ModelError(f"{path}: its networks do not run: {error}") from None

    def live(self, hints: Floats32) -> LivePass:
        """Begin a stream, given the `hints` of its container."""
        stepper = Stepper(self._live, given=2)
        stepper.inputs[1][:] = hints
        return LivePass(stepper)

    def hindsight(self) -> HindsightPass:
        """Begin at the end of a recording."""
        return HindsightPass(Stepper(self._hindsight, given=1))


def _output(probabilities: Floats32, estimate: Floats32) -> Output:
    if len(estimate) == len(QUANTITIES):
        pouring, diverted = probabilities.tolist()
        return Output(pouring, diverted, estimate)
    # A network of the first design hears no diversion, and tells no room. A cylinder stands in: as wide as the
    # mouth or, under a bottle's neck, nearly as wide as the part that has been filled.
    mouth_ml_per_mm = area_ml_per_mm(estimate[MOUTH, 1])
    body_ml_per_mm = estimate[POURED, 1] / max(estimate[RISEN, 1], 5)
    room_ml = max(mouth_ml_per_mm, 0.7 * body_ml_per_mm) * estimate[AIR_COLUMN]
    return Output(probabilities.item(), 0.0, np.vstack([estimate, room_ml]))


ModelSource = Model | str | os.PathLike[str] | None


def load_model(source: ModelSource = None) -> Model:
    """Load the model in a file or, by default, the shipped one, which is loaded only once."""
    if source is None:
        return _shipped()
    return source if isinstance(source, Model) else Model(source)


def read_model_file(path: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Read a model file's description, and its graphs by name."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ModelError(f"{path}: a model file unpacks to at most {MAX_BYTES:,} bytes")
            about = json.loads(archive.read("model.json"))
            if about["format"] not in range(1, FORMAT + 1):
                raise ModelError(
                    f"{path}: this release reads formats up to {FORMAT}, not {about['format']!r}: upgrade Ullage"
                )
            return about, {name: archive.read(f"{name}.onnx") for name in GRAPHS}
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, TypeError, ValueError):
        raise ModelError(f"{path}: it is not a whole Ullage model file") from None


@cache
def _shipped() -> Model:
    return Model(SHIPPED)

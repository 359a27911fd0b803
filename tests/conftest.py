import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest
from hypothesis import settings

import ullage
from ullage.apps.cli.main import main
from ullage.simulation.pour_sound import Setting, simulate_pour
from ullage.simulation.sound.splash import TICK_S

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real recordings and photos, in ../shared/data, are absent")
    return folder


@pytest.fixture(scope="session")
def tumbler():
    return ullage.Container.frustum(height_mm=120, top_diameter_mm=72, bottom_diameter_mm=64)


@pytest.fixture(scope="session")
def pour_into(tumbler):
    """A steady simulated pour from a tap between two levels, with half a second of quiet at each end."""

    def make(cup=tumbler, *, from_mm=None, to_mm=25, duration_s=6, seed=20_000_003, **setting):
        start_ml = cup.liquid_ml(cup.height_mm if from_mm is None else from_mm)
        ticks = round(duration_s / TICK_S)
        flow = np.pad(np.full(ticks, (cup.liquid_ml(to_mm) - start_ml) / (ticks * TICK_S)), 16)
        return simulate_pour(
            cup,
            flow,
            start_ml=start_ml,
            setting=Setting(**{"tap": True, "noise_db": -45} | setting),
            seed=seed,
        )

    return make


@pytest.fixture(scope="session")
def steady_pour(pour_into):
    return pour_into()


@pytest.fixture(scope="session")
def write_sound():
    """Encodes 16 kHz samples, (n,) or (n, 2), into a file of any format."""

    def write(path, samples, codec="pcm_s16le", rate=48_000, container=None):
        layout = "mono" if samples.ndim == 1 else "stereo"
        with av.open(str(path), "w", format=container) as media:
            stream = media.add_stream(codec, rate=rate, layout=layout)
            frame = av.AudioFrame.from_ndarray(
                samples.astype(np.float32).reshape(1, -1), format="flt", layout=layout
            )
            frame.sample_rate, frame.pts = 16_000, 0
            media.mux([*stream.encode(frame), *stream.encode(None)])
        return path

    return write


@pytest.fixture(scope="session")
def pour_file(tmp_path_factory, steady_pour, write_sound):
    return write_sound(tmp_path_factory.mktemp("sound") / "pour.wav", steady_pour.samples, "pcm_s24le")


@pytest.fixture
def command(capfd):
    """Runs the `ullage` command in this process."""

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as exit:
            status = exit.code
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def audio_server():
    """Runs a PulseAudio server of its own, set up by these commands. It gives its process and its variables."""
    if not shutil.which("pulseaudio") and not os.environ.get("CI"):
        pytest.skip("needs the packages pulseaudio, libportaudio2 and libasound2-plugins")

    @contextmanager
    def run(*commands):
        # A socket's path has to be short.
        with tempfile.TemporaryDirectory() as home:
            socket, script = Path(home) / "socket", Path(home) / "start.pa"
            listening = f"load-module module-native-protocol-unix auth-anonymous=1 socket={socket}"
            script.write_text("\n".join([*commands, listening, ""]))
            env = {"HOME": home, "XDG_RUNTIME_DIR": home, "PULSE_SERVER": f"unix:{socket}"}
            start = ["pulseaudio", "-n", "--exit-idle-time=-1", "--disable-shm", "-F", script]
            with subprocess.Popen(start, env=os.environ | env, stderr=subprocess.DEVNULL) as process:
                try:
                    deadline = time.monotonic() + 30
                    while not socket.exists():
                        assert time.monotonic() < deadline
                        time.sleep(0.05)
                    yield SimpleNamespace(process=process, env=env)
                finally:
                    process.kill()

    return run

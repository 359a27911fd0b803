"""The command, on a real PulseAudio server whose null sink stands in for the room."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import ullage

ULLAGE = [sys.executable, "-m", "ullage", "listen"]


@pytest.fixture
def pulse(audio_server):
    with audio_server("load-module module-null-sink rate=48000 norewinds=1") as server:
        env, children = os.environ | server.env, []

        def run(*words):
            children.append(
                subprocess.Popen(
                    list(map(str, words)), env=env, stdout=subprocess.PIPE, text=True, preexec_fn=allow_ctrl_c
                )
            )
            return children[-1]

        try:
            yield SimpleNamespace(run=run, server=server.process, home=env["HOME"])
        finally:
            for child in children:
                child.kill()
                child.communicate()


@pytest.fixture
def room(pulse, tmp_path):
    """The server, with a faint hiss. Its own silence is exact zeros, as from a muted microphone."""
    (tmp_path / "hiss").write_bytes(np.random.default_rng(0).integers(-3, 4, 90 * 48_000, "<i2").tobytes())
    pulse.run("pacat", "--rate=48000", "--channels=1", "--format=s16le", tmp_path / "hiss")
    return pulse


def allow_ctrl_c():
    """A test run that a shell put in the background ignores SIGINT, and its children would too."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_pour_is_heard_live_and_its_sound_is_kept(pulse, pour_file, tmp_path):
    listening = pulse.run(*ULLAGE, "--mic", "--device", "pulse", "--json", "--save", tmp_path / "kept.wav")
    assert json.loads(listening.stdout.readline())["air_column_mm"] is None
    pulse.run("paplay", pour_file).wait(30)
    listening.send_signal(signal.SIGINT)
    readings = [json.loads(line) for line in listening.communicate(timeout=30)[0].splitlines()[1:]]
    assert listening.wait(30) == 0
    assert readings[-1]["air_column_mm"] == pytest.approx(25, abs=7)
    assert ullage.listen(tmp_path / "kept.wav").pours[0].air_column_mm == pytest.approx(25, abs=7)


def test_a_valve_is_opened_and_then_closed_on_target(room, pour_file, tmp_path):
    commands = ["--start-cmd", f"paplay {pour_file}", "--stop-cmd", f"echo closed >> {tmp_path}/valve"]
    listening = room.run(*ULLAGE, "--mic", "--json", "--stop-at", "50mm", "--lead", "0s", *commands)
    stop = json.loads(listening.communicate(timeout=60)[0])
    assert (listening.returncode, stop["reason"]) == (0, "target")
    assert stop["air_column_mm"] == pytest.approx(50, abs=3)
    assert (tmp_path / "valve").read_text() == "closed\n"


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP])
def test_a_microphone_that_dies_or_stalls_closes_the_valve(ending, room, tmp_path):
    commands = ["--start-cmd", f"touch {tmp_path}/open", "--stop-cmd", f"touch {tmp_path}/closed"]
    listening = room.run(*ULLAGE, "--mic", "--json", "--stop-at", "20mm", "--wait", "60s", *commands)
    wait_for((tmp_path / "open").exists)
    room.server.send_signal(ending)
    wait_for((tmp_path / "closed").exists)
    assert json.loads(listening.communicate(timeout=20)[0])["reason"] == "fault"
    assert listening.returncode == 6


def test_a_muted_microphone_starts_no_flow(pulse, tmp_path):
    commands = ["--start-cmd", f"touch {tmp_path}/open", "--stop-cmd", "true"]
    listening = pulse.run(*ULLAGE, "--mic", "--stop-at", "20mm", *commands)
    assert "muted" in listening.communicate(timeout=60)[0]
    assert (listening.returncode, (tmp_path / "open").exists()) == (6, False)


def test_the_valve_example_stops_a_pour(room, pour_file):
    example = room.run(sys.executable, Path(__file__).parents[2] / "examples/pour_with_a_valve.py")
    assert example.stdout.readline() == "open\n"
    room.run("paplay", pour_file)
    assert example.communicate(timeout=60)[0].endswith("close\ntarget: the target is reached\n")


def test_devices_are_listed_and_a_wrong_name_is_an_error(pulse):
    devices = json.loads(pulse.run(*ULLAGE, "--list-devices", "--json").communicate(timeout=30)[0])
    assert "pulse" in [device["name"] for device in devices]
    assert pulse.run(*ULLAGE, "--mic", "--device", "no such thing").wait(30) == 1


def test_without_portaudio_the_error_names_the_package():
    hidden = (
        "import ctypes.util; ctypes.util.find_library = lambda name: None; import ullage.apps.cli.main as cli"
    )
    script = f"{hidden}; raise SystemExit(cli.main(['listen', '--mic']))"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 1
    assert "libportaudio2" in result.stderr
    assert "Traceback" not in result.stderr


def test_an_error_as_portaudio_starts_is_one_line():
    script = """
import _sounddevice
real = _sounddevice.ffi
class Failing:
    def __init__(self, inner): self.inner = inner
    def __getattr__(self, name):
        if name == "dlopen": return lambda path: Failing(real.dlopen(path))
        return (lambda: self.inner.paInternalError) if name == "Pa_Initialize" else getattr(self.inner, name)
_sounddevice.ffi = Failing(real)
from ullage.apps.cli.main import main
raise SystemExit(main(["listen", "--mic"]))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    if "libportaudio2" in result.stderr and not os.environ.get("CI"):
        pytest.skip("needs the package libportaudio2")
    (line,) = result.stderr.splitlines()
    assert "PortAudio cannot start" in line and "Internal PortAudio error" in line


def test_a_microphone_that_appears_later_is_found_and_an_open_one_is_left_alone(pulse):
    late = f"{pulse.home}/late"
    script = f"""
import os, subprocess, ullage
from ullage.hearing.microphone import input_devices
usual = dict(os.environ)
os.environ["PULSE_SERVER"] = "unix:{late}"
print("pulse" in [device.name for device in input_devices()])
plug_in = ["pactl", "load-module", "module-native-protocol-unix", "socket={late}"]
subprocess.run(plug_in, env=usual, capture_output=True, check=True)
with ullage.microphone("pulse") as mic:
    print("pulse" in [device.name for device in input_devices()])
    print(len(next(iter(mic))) > 0)
"""
    assert pulse.run(sys.executable, "-c", script).communicate(timeout=30)[0].split() == [
        "False",
        "True",
        "True",
    ]

"""The node on a local microphone, which is the monitor of a PulseAudio null sink."""

import os
import subprocess
from contextlib import contextmanager

import pytest


@pytest.fixture(scope="module")
def pulse(graph, audio_server):
    with audio_server("load-module module-null-sink norewinds=1") as server:
        yield server.env


@contextmanager
def playing(samples, path, pulse):
    samples.astype("<f4").tofile(path)
    command = ["paplay", "--raw", "--format=float32le", "--rate=16000", "--channels=1", path]
    with subprocess.Popen(command, env=os.environ | pulse) as player:
        try:
            yield
        finally:
            player.terminate()


def test_a_pour_heard_on_a_device_is_stopped_and_a_signal_says_stop(
    graph, pulse, tumbler_pour, room, tmp_path
):
    # A sink with nothing playing gives only zeros, as a muted microphone does.
    with playing(room, tmp_path / "room.raw", pulse):
        node = graph.node("device:=pulse", "target:=40mm", env=pulse)
        graph.diagnostic("ullage: microphone", 0)
        graph.start()
        with playing(tumbler_pour.samples, tmp_path / "pour.raw", pulse):
            assert graph.reason().startswith("target")
        assert graph.heard["air_column"][-1].value == pytest.approx(0.043, abs=0.012)

        graph.start()
        node.terminate()
        assert node.wait(10) == 143
    graph.until(lambda: graph.heard["stop_pour"] and graph.heard["stop_pour"][-1].value, patience_s=2)
    assert graph.reason() == "fault: the node was shut down"


def test_a_bad_parameter_ends_the_node_with_its_cause(graph):
    node = graph.node("source:=tape", stderr=subprocess.PIPE)
    errors = node.stderr.read()
    assert node.wait() == 1
    assert "source must be device, topic or stamped_topic, not 'tape'" in errors and "Traceback" not in errors

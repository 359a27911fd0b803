"""The Pour action of the built packages, with the example arm."""

import math
import time

import numpy as np
import pytest

import ullage

SUCCEEDED, CANCELED, ABORTED = 4, 5, 6
CUP = {"height_mm": 100.0, "top_diameter_mm": 70.0, "bottom_diameter_mm": 62.0}


@pytest.fixture(scope="module")
def graph(open_graph):
    with open_graph("ullage,capture") as graph:
        yield graph


@pytest.fixture(scope="module")
def node(graph):
    # The arm comes later: until then, nothing publishes a flow.
    return graph.installed("pour_node", "source:=topic", "start_delay_s:=0")


@pytest.fixture(scope="module")
def arm(graph, node):
    graph.arm()


@pytest.fixture(autouse=True)
def ready(graph, node, encode, room):
    graph.ask("call", service="stop")
    graph.play(*encode(room, "wave"))
    graph.forget()
    graph.until(lambda: graph.heard["reading"] and graph.heard["reading"][-1].value["time_s"] > 0.3)
    graph.forget()


def result_of(graph, number):
    return graph.until(lambda: graph.heard[f"result {number}"])[0].value


def open_times(graph):
    return [stop.at for stop in graph.heard["stop_pour"] if not stop.value]


def first_stop(graph):
    """The first "true" since the flow began."""
    opened_at = open_times(graph)[0]
    return graph.until(
        lambda: [stop for stop in graph.heard["stop_pour"] if stop.value and stop.at > opened_at]
    )[0]


@pytest.fixture
def tilting(graph, arm, ready):
    """The number of a goal for which the arm is tilting."""
    number = graph.ask("send_goal", target="20mm", start_delay_s=12.0)
    graph.until(lambda: any(tilt.value > 0 for tilt in graph.heard["wrist_tilt"]))
    graph.forget()
    return number


def time_to_retract_s(graph, since):
    return graph.until(lambda: [tilt for tilt in graph.heard["wrist_tilt"] if tilt.value == 0])[0].at - since


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        ({}, "with its unit"),
        ({"target": "70%"}, "container"),
        ({"target": "200mm", "container": CUP}, "100 mm"),
        ({"target": "2L", "container": CUP}, "mL"),
        ({"lead_s": math.nan}, "lead_s"),
        ({"flow_ml_per_s": -5.0}, "flow_ml_per_s"),
        ({"container": {"file": "absent.toml"}}, "absent.toml"),
        ({"container": {"height_mm": 100.0}}, "top_diameter_mm"),
        ({"container": {"height_mm": 0.1, "top_diameter_mm": 0.07}}, "millimetres"),
        ({"container": CUP | {"file": "cup.toml"}}, "one way"),
        ({"container": {"profile_heights_mm": [0.0, 90.0], "profile_diameters_mm": [60.0]}}, "1 diameters"),
        (
            {"container": CUP | {"scale_spread": 0.1, "seen_fill": {"known": True, "value": 70.0}}},
            "seen_fill",
        ),
    ],
)
def test_a_bad_goal_is_rejected_with_its_cause_and_starts_no_flow(graph, goal, cause):
    result = result_of(graph, graph.ask("send_goal", **({"target": "20mm"} | goal if goal else {})))
    assert (result["status"], result["reason"]) == (ABORTED, "rejected")
    assert cause in result["message"]
    graph.until(lambda: len(graph.heard["stop_pour"]) > 1)
    assert open_times(graph) == []


def test_blind_flow_is_limited_and_the_unknown_is_plain(graph):
    result = result_of(graph, graph.ask("send_goal", target="20mm", lead_s=0.5))
    assert (result["status"], result["reason"]) == (ABORTED, "no_pour")
    assert 0.8 < np.ptp(open_times(graph)) < 1.5 - 0.5 + 0.1
    level = result["reading"]["air_column_mm"]
    assert not level["known"] and math.isnan(level["value"])


def test_a_glass_that_was_seen_past_the_target_gets_no_flow(graph):
    seen = CUP | {"scale_spread": 0.03, "seen_fill": {"known": True, "value": 0.8, "low": 0.77, "high": 0.83}}
    assert result_of(graph, graph.ask("send_goal", target="50%", container=seen))["reason"] == "past"
    assert open_times(graph) == []


def test_a_goal_adds_a_volume_by_the_flow_topic(graph, tumbler_pour, encode, tmp_path):
    ullage.save_container(ullage.Container.frustum(**CUP), tmp_path / "cup.toml")
    graph.ask("meter", flow_ml_per_s=0.0)
    time.sleep(0.1)
    number = graph.ask("send_goal", target="add 120ml", container={"file": str(tmp_path / "cup.toml")})
    graph.until(lambda: open_times(graph))
    # The water passes the meter 0.15 s before it lands.
    graph.play(*encode(tumbler_pour.samples[4_000:], "wave"))
    graph.ask("meter", flow_ml_per_s=42.0)
    stop = first_stop(graph)
    graph.ask("meter", flow_ml_per_s=0.0)
    result = result_of(graph, number)
    graph.ask("meter", flow_ml_per_s=None)
    assert (result["status"], result["reason"]) == (SUCCEEDED, "target")
    # This node takes the flow for an estimate, which counts only once it is heard, about 0.2 s after it lands.
    assert 42 * (stop.played_s - 0.15 + 0.3 - 0.2) == pytest.approx(120, abs=10)
    told = [
        each
        for each in graph.heard[f"feedback {number}"]
        if each.value["fill"]["known"] and each.at < stop.at
    ]
    fill = told[-1].value["fill"]
    assert fill["low"] < fill["value"] < fill["high"]
    assert told[-1].value["liquid_ml"]["value"] == pytest.approx(42 * told[-1].played_s, abs=30)


def test_a_goal_with_no_container_fills_one_that_starts_empty_at_a_steady_flow(graph, tumbler_pour, encode):
    number = graph.ask("send_goal", target="60%", starts_empty=True, flow_ml_per_s=42.0)
    graph.until(lambda: open_times(graph))
    graph.play(*encode(tumbler_pour.samples[6_400:], "wave"))
    stop = first_stop(graph)
    assert result_of(graph, number)["reason"] == "target"
    capacity_ml = ullage.Container.frustum(**CUP).capacity_ml
    assert 42 * (stop.played_s + 0.3) / capacity_ml == pytest.approx(0.6, abs=0.1)


def test_a_flow_topic_that_falls_silent_stops_the_pour(graph):
    graph.ask("meter", flow_ml_per_s=0.0)
    time.sleep(0.1)
    number = graph.ask("send_goal", target="20mm", wait_s=10.0)
    graph.ask("meter", flow_ml_per_s=None)
    result = result_of(graph, number)
    assert result["reason"] == "fault" and "flow topic" in result["message"]


def test_a_second_goal_is_rejected_and_a_cancel_stops_the_arm(graph, tilting):
    assert result_of(graph, graph.ask("send_goal", target="40mm"))["message"] == "a pour is under way"
    assert not any(stop.value for stop in graph.heard["stop_pour"])
    since = time.monotonic()
    graph.ask("cancel", number=tilting)
    assert time_to_retract_s(graph, since) < 0.3
    result = result_of(graph, tilting)
    assert (result["status"], result["reason"]) == (CANCELED, "requested")


def test_a_lost_microphone_stops_the_arm(graph, tilting):
    since = time.monotonic()
    graph.play([], 0.02)
    assert time_to_retract_s(graph, since) < 0.3
    assert result_of(graph, tilting)["reason"] == "fault"


def test_a_killed_node_stops_the_arm(graph, node, tilting):
    since = time.monotonic()
    node.kill()
    assert time_to_retract_s(graph, since) < 0.3

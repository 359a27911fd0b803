"""examples/dispenser.py, with gpiozero's mock pins for the hardware and the simulator for the water."""

import runpy
import threading
import time
from pathlib import Path

import pytest
from gpiozero import Device, OutputDevice
from gpiozero.pins.mock import MockFactory

import ullage
from ullage import Container
from ullage.simulation.rig import Rig, Simulator
from ullage.simulation.sound.splash import SAMPLE_RATE, TICK_S

EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "dispenser.py"))
ML_PER_PULSE = 0.2
RIG = Rig("valve", delay_s=0.03, flow_ml_per_s=35, pump_db=-10)
CUPS = [
    Container.frustum(height_mm=70, top_diameter_mm=65, bottom_diameter_mm=50),
    Container.frustum(height_mm=125, top_diameter_mm=70),
    Container.from_profile([(0, 58), (120, 58), (150, 28), (170, 28)]),
]


class Station:
    """A microphone whose sound follows the valve's pin, with a flow meter that pulses its own."""

    sample_rate = SAMPLE_RATE

    def __init__(self, pins):
        self.button, self.valve, self.meter = (
            pins.pin(EXAMPLE[f"{name}_PIN"]) for name in ("BUTTON", "VALVE", "METER")
        )
        self.time_s = self.unmetered_ml = 0.0
        self.metered, self.simulator = True, None

    def __iter__(self):
        while True:
            self.simulator.command = self.valve.state
            chunk = next(self.simulator)
            self.time_s += TICK_S
            self.unmetered_ml += self.simulator.spout_flow_ml_per_s * TICK_S
            while self.metered and self.unmetered_ml >= ML_PER_PULSE:
                self.unmetered_ml -= ML_PER_PULSE
                self.meter.drive_low()
                self.meter.drive_high()
            yield chunk

    def serve(self, stops, simulator):
        """Put a cup under the spout, press the button until it is served, and give the pour's stop."""
        self.simulator, served = simulator, threading.Event()

        def press():
            while not served.wait(0.02):
                self.button.drive_low()
                time.sleep(0.02)
                self.button.drive_high()

        pressing = threading.Thread(target=press)
        pressing.start()
        try:
            stop = next(stops)
        finally:
            served.set()
            pressing.join()
        assert not self.valve.state
        while not simulator.is_still:
            next(iter(self))
        return stop


@pytest.fixture
def station(monkeypatch):
    pins = MockFactory()
    monkeypatch.setattr(Device, "pin_factory", pins)
    yield Station(pins)
    pins.close()


def meter_of(station):
    return EXAMPLE["FlowMeter"](EXAMPLE["METER_PIN"], ML_PER_PULSE, clock=lambda: station.time_s)


@pytest.mark.parametrize("has_meter", [False, True])
def test_cup_after_cup_is_filled_to_80_percent(has_meter, station):
    stops = EXAMPLE["dispense"](station, meter_of(station) if has_meter else RIG.flow_ml_per_s, RIG.lead_s)
    leads_s = []
    for seed, cup in enumerate(CUPS, 20_000_000):
        stop = station.serve(stops, Simulator(cup, RIG, seed=seed))
        assert stop.reason == "target"
        assert station.simulator.liquid_ml / cup.capacity_ml == pytest.approx(0.8, abs=0.1)
        leads_s.append(stop.measured_lead_s)
    # The manual says to average a few, since the end of a pour that has gone quiet is timed poorly.
    assert sum(leads_s) / len(leads_s) == pytest.approx(RIG.lead_s, abs=0.2)
    stops.close()


def test_a_cup_that_was_not_empty_ends_fuller_and_does_not_overflow(station):
    stops, cup = EXAMPLE["dispense"](station, RIG.flow_ml_per_s), CUPS[1]
    station.serve(stops, Simulator(cup, RIG, start_ml=0.6 * cup.capacity_ml))
    assert 0.8 < station.simulator.liquid_ml / cup.capacity_ml < 1
    stops.close()


def test_a_flow_meter_that_does_not_turn_cannot_overflow_the_cup(station):
    stops, cup = EXAMPLE["dispense"](station, meter_of(station)), CUPS[0]
    station.metered = False
    assert station.serve(stops, Simulator(cup, RIG)).reason != "target"
    assert station.simulator.liquid_ml < cup.capacity_ml
    stops.close()


@pytest.mark.parametrize("lead_s", [0, 0.5])
def test_a_flow_meter_adds_150_ml_within_3_percent_whatever_the_lead(lead_s, station):
    relay, station.simulator = OutputDevice(EXAMPLE["VALVE_PIN"]), Simulator(CUPS[1], RIG)
    valve = ullage.Valve(open=relay.on, close=relay.off, flow_ml_per_s=meter_of(station))
    stop = ullage.pour(
        valve, ullage.StopRule(add_ml=150, lead_s=lead_s), ullage.Listener(SAMPLE_RATE), station
    )
    assert (stop.reason, station.simulator.liquid_ml) == ("target", pytest.approx(150, rel=0.03))

"""Turns readings into an actuator's movements: step by step in a `Controller`, or in real time in `pour`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ullage.errors import MicrophoneError, PhotoError, SettingError
from ullage.hearing.landing import check_flow
from ullage.hearing.listener import Listener
from ullage.pouring.actuators import Actuator, Valve
from ullage.pouring.settling import SETTLE_S, Settling
from ullage.pouring.stop_rule import BLIND_FLOW_S, State, Stop, StopRule, check_amount, describe_fault
from ullage.pouring.watchdog import PATIENCE_S, Watchdog
from ullage.reading import Reading

GENTLE_ML_PER_S = 15.0
FASTEST_ML_PER_S = 45.0
_FAR_MM_PER_S, _NEAR_MM_PER_S = 11.0, 6.5
# The flow changes by at most this factor in a second, so that the listener's rate of rise keeps up.
_CHANGE_PER_S = 1.5
# The resonance fades near the rim, where a change of flow could not be heard. So the slowing is done by then.
_SLOW_FROM_MM, _STEADY_FROM_MM = 50.0, 28.0
# A valve and its meter have reached their flow within this time.
_OPENING_S = 0.7
_STALLED = "the {} stalled, or its processing fell behind"

OnReading = Callable[[Reading], object] | None


class Controller:
    """Runs one pour: gentle until the level is known, faster while far from the target, and slower again near it.

    It keeps no clock of its own, so a simulator can drive it. `pour` drives it in real time, with a watchdog.

    Attributes:
        stop: The stop, once there is one. Nothing moves the actuator after that.
    """

    def __init__(self, actuator: Actuator, rule: StopRule) -> None:
        rule.drives_flow = getattr(actuator, "starts_flow", True)
        if rule.drives_flow and rule.wait_s is None and rule.lead_s >= BLIND_FLOW_S:
            raise SettingError(
                f"a lead of {rule.lead_s:g} s leaves no time to find room within {BLIND_FLOW_S:g} s of flow: "
                "say how long to wait for a pour"
            )
        self._actuator, self._rule = actuator, rule
        self._start_delay_s: float = getattr(actuator, "start_delay_s", 0.0)
        self._fixed_flow_ml_per_s: float | None = getattr(actuator, "fixed_flow_ml_per_s", None)
        self._valve_flow_ml_per_s = self._fixed_flow_ml_per_s
        self._dispensed_ml: float | None = None
        self._wanted_flow_ml_per_s = GENTLE_ML_PER_S
        self._last = Reading(0.0)
        self._opened_s: float | None = None
        self._target_is_checked = self._started = self._heard = self._halted = False
        self.stop: Stop | None = None
        if begin_pour := getattr(actuator, "begin_pour", None):
            begin_pour()

    def update(self, reading: Reading) -> Stop | None:
        """Move the actuator for the next reading, and give the stop once there is one.

        Raises:
            SettingError: The readings cannot tell the target. It is raised before any flow.
        """
        if self.stop:
            return self.stop
        elapsed_s = reading.time_s - self._last.time_s if self._started else 0.0
        self._last = reading
        self._heard |= reading.pouring
        self._note_opening()
        dispensed_ml = self._count_dispensed(elapsed_s)
        stop = self._rule.update(reading, flowing=self._is_flowing, dispensed_ml=dispensed_ml)
        if stop:
            self._end(stop)
        # A reading at time 0 comes from an empty chunk, and shows no sign of life.
        elif self._rule.state is not State.STARTING and reading.time_s > 0:
            self._move(reading, elapsed_s)
        return self.stop

    def halt(self) -> None:
        """Stop the actuator now, and for good. It may be called from another thread."""
        self._halted = True
        self._actuator.stop()

    def fail(self, message: str) -> Stop:
        """End the pour with the reason "fault", unless it has already ended, and give its stop."""
        if self.stop is None:
            self._end(Stop("fault", self._last.time_s, self._last.air_column_mm, message))
        assert self.stop
        return self.stop

    def finish(self, source: str) -> Stop:
        """End a pour whose readings have run out, and give its stop. `source` names them, as "sound" does."""
        if self.stop:
            return self.stop
        last = self._last
        if last.fault:
            stop = Stop("fault", last.time_s, None, describe_fault(last.fault))
        elif self._rule.is_at_target:
            stop = Stop("target", last.time_s, last.air_column_mm, f"the {source} ended at the target")
        else:
            stop = Stop("no_pour", last.time_s, last.air_column_mm, f"the {source} ended before the target")
        self._end(stop)
        return stop

    def _end(self, stop: Stop) -> None:
        self.halt()
        self.stop = stop

    def _move(self, reading: Reading, elapsed_s: float) -> None:
        if not self._target_is_checked:
            self._rule.target.check_reading(reading)
        self._started = self._target_is_checked = True
        change = _CHANGE_PER_S**elapsed_s
        least, most = self._wanted_flow_ml_per_s / change, self._wanted_flow_ml_per_s * change
        self._wanted_flow_ml_per_s = min(max(self._best_flow_ml_per_s(reading), least), most)
        if not self._halted:
            self._actuator.pour(self._wanted_flow_ml_per_s, elapsed_s, heard=self._heard)
            self._note_opening()
            # The watchdog waits for no lock, so its stop may have come just before that movement.
            if self._halted:
                self._actuator.stop()

    def _best_flow_ml_per_s(self, reading: Reading) -> float:
        left_s, rise, flow = self._rule.time_left_s, reading.rise_mm_per_s, reading.flow_ml_per_s
        if left_s is None or not rise or not flow:
            return GENTLE_ML_PER_S
        left_mm = left_s * rise
        if left_mm < _STEADY_FROM_MM:
            return self._wanted_flow_ml_per_s
        wanted_mm_per_s = _FAR_MM_PER_S if left_mm > _SLOW_FROM_MM else _NEAR_MM_PER_S
        return min(max(wanted_mm_per_s * flow / rise, GENTLE_ML_PER_S), FASTEST_ML_PER_S)

    def _note_opening(self) -> None:
        if self._opened_s is None and self._actuator.flowing:
            self._opened_s = self._last.time_s

    @property
    def _is_flowing(self) -> bool:
        """Whether liquid should have begun to leave the spout."""
        return self._opened_s is not None and self._last.time_s >= self._opened_s + self._start_delay_s

    def _count_dispensed(self, elapsed_s: float) -> float | None:
        """Tell what a valve of known flow gives in all if it is shut about now, whatever the rule's lead.

        A valve is about as slow to close as to open, and so is its meter. So its first moments count at the flow that
        it has since reached, which stands for what will follow the stop.
        """
        flow_ml_per_s = self._valve_flow_ml_per_s
        if flow_ml_per_s is None or not self._rule.drives_flow or self._opened_s is None:
            self._dispensed_ml = None
            return None
        open_s = self._last.time_s - self._opened_s
        if open_s - elapsed_s <= self._start_delay_s + _OPENING_S:
            self._dispensed_ml = flow_ml_per_s * open_s
        elif self._dispensed_ml is None:
            return None
        else:
            self._dispensed_ml += flow_ml_per_s * elapsed_s
        return self._dispensed_ml + flow_ml_per_s * elapsed_s / 2


class ListeningController(Controller):
    """A controller that takes sound: it tells a listener the actuator's flow, and hears that flow end.

    Args:
        actuator: What moves.
        rule: When to stop. A target that `listener` cannot tell or reach raises `SettingError` here.
        listener: What hears.
        settle_s: The longest to listen after the stop for the flow to end.
    """

    def __init__(
        self, actuator: Actuator, rule: StopRule, listener: Listener, *, settle_s: float = SETTLE_S
    ) -> None:
        rule.check(listener.container, starts_empty=listener.starts_empty)
        check_amount("settle_s", settle_s)
        super().__init__(actuator, rule)
        self._listener, self._target_is_checked = listener, True
        self._settling = Settling(rule.lead_s, settle_s)

    @property
    def result(self) -> Stop | None:
        """The stop with its settled level and measured lead, once there is no more to listen for."""
        return self._settling.result

    def hear(self, chunk: ArrayLike, dropped: bool = False) -> Reading:
        """Give the listener's reading of `chunk`. Pass it to `update` next."""
        flow_ml_per_s = self._spout_flow_ml_per_s()
        try:
            check_flow(0.0 if flow_ml_per_s is None else flow_ml_per_s)
        except SettingError as error:
            self.fail(str(error))
            flow_ml_per_s = None
        if isinstance(self._actuator, Valve) and self._fixed_flow_ml_per_s is None:
            self._valve_flow_ml_per_s = flow_ml_per_s
        is_estimate = getattr(self._actuator, "flow_is_estimate", False)
        reading = self._listener.feed(
            chunk, dropped, flow_ml_per_s=flow_ml_per_s, flow_is_estimate=is_estimate
        )
        # A listener that has heard an earlier cup takes a moment to find that its microphone has since been muted.
        if not (self._started or reading.fault or np.any(chunk)):
            return replace(reading, fault="muted")
        # An estimated flow is too weak a ground to pour on through a silence.
        return replace(reading, pouring=False) if is_estimate and reading.unheard_s else reading

    def update(self, reading: Reading) -> Stop | None:
        """Move the actuator for the reading that `hear` gave, and give the stop once there is one."""
        # A photo may be stale. It can refuse a flow, but once that has begun only the sound can show room.
        if reading.seen and self._started:
            reading = Reading(
                reading.time_s,
                reading.pouring,
                reading.fault,
                vague_air_column_mm=reading.vague_air_column_mm,
                vague_range_mm=reading.vague_range_mm,
            )
        stop = super().update(reading)
        self._settling.feed(reading, self._listener.band_power, stop)
        return stop

    def _spout_flow_ml_per_s(self) -> float | None:
        if self._fixed_flow_ml_per_s is None:
            read_flow = getattr(self._actuator, "spout_flow_ml_per_s", None)
            return read_flow() if read_flow else None
        # How long the flow lasts after the stop is for the listener to hear.
        if self._halted:
            return None
        if not self._rule.drives_flow:
            return self._fixed_flow_ml_per_s if self._heard else None
        return self._fixed_flow_ml_per_s if self._is_flowing else 0.0


def pour(
    actuator: Actuator,
    rule: StopRule,
    listener: Listener,
    chunks: Iterable[ArrayLike],
    *,
    on_reading: OnReading = None,
    settle_s: float = SETTLE_S,
    patience_s: float = PATIENCE_S,
) -> Stop:
    """Pour by ear until `rule` says stop. The flow starts once live sound arrives, and ends however this call does.

    If the sound stalls, or its processing lags, the watchdog stops the flow and the reason is "fault".
    An exception or a signal stops the flow, and is raised.

    Args:
        actuator: The valve or arm. If it knows its flow, the listener is told.
        rule: When to stop.
        listener: What hears the pour.
        chunks: Live sound, such as an open `microphone()`.
        on_reading: Is called with each reading, and must not block.
        settle_s: The longest to go on listening after the stop, to hear the flow end.
        patience_s: How far the sound may fall behind the clock before the watchdog stops the flow.

    Returns:
        The stop, with the settled level and the measured lead if the flow was heard to end.

    Raises:
        SettingError: The target cannot be told or reached. No flow has started.
    """
    controller = ListeningController(actuator, rule, listener, settle_s=settle_s)

    def hear_each() -> Iterator[Reading]:
        for chunk in chunks:
            if getattr(chunk, "age_s", 0) > patience_s:
                controller.fail(_STALLED.format("sound"))
            yield controller.hear(chunk)

    readings = hear_each()
    stop = _control(controller, readings, on_reading, patience_s, "sound")
    with suppress(MicrophoneError):
        while stop.reason != "fault" and not controller.result and (reading := next(readings, None)):
            controller.update(reading)
            if on_reading:
                on_reading(reading)
    return controller.result or stop


def follow(
    actuator: Actuator,
    rule: StopRule,
    readings: Iterable[Reading],
    *,
    on_reading: OnReading = None,
    patience_s: float = 0.5,
) -> Stop:
    """Pour by live readings, such as those of `watch`, until `rule` says stop. It is as safe as `pour`.

    Args:
        actuator: The valve or arm.
        rule: When to stop.
        readings: The readings, as they are made.
        on_reading: Is called with each reading, and must not block.
        patience_s: How far the readings may fall behind the clock before the watchdog stops the flow.
    """
    return _control(Controller(actuator, rule), readings, on_reading, patience_s, "video")


def _control(
    controller: Controller, readings: Iterable[Reading], on_reading: OnReading, patience_s: float, source: str
) -> Stop:
    """Give `controller` the readings under a watchdog, until there is a stop or they end."""
    reading = Reading(0.0)
    with Watchdog(controller.halt, patience_s=patience_s) as watchdog:
        try:
            for reading in readings:
                if not watchdog.feed(reading.time_s):
                    controller.fail(_STALLED.format(source))
                if stop := controller.update(reading):
                    watchdog.stand_down()
                    return stop
                if on_reading:
                    on_reading(reading)
        except (MicrophoneError, PhotoError) as error:
            return Stop("fault", reading.time_s, reading.air_column_mm, str(error))
        stop = controller.finish(source)
        watchdog.stand_down()
    return stop

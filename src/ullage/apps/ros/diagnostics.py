"""Reports the health of the microphone, and the lag, on `/diagnostics`."""

from __future__ import annotations

from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from ullage.apps.ros.pour_loop import PourLoop
from ullage.pouring.stop_rule import describe_fault
from ullage.pouring.watchdog import PATIENCE_S


class Diagnostics:
    """Publishes two statuses of `loop`. `hardware_id` names its source of sound."""

    def __init__(self, ros: Any, loop: PourLoop, hardware_id: str) -> None:
        self._ros = ros
        self._loop = loop
        self._hardware_id = hardware_id
        self._publisher = ros.create_publisher(DiagnosticArray, "/diagnostics", 1)

    def publish(self) -> None:
        """Publish the microphone's present state, and the worst lag since the last call."""
        report = DiagnosticArray(status=[self._microphone(), self._lag()])
        report.header.stamp = self._ros.get_clock().now().to_msg()
        self._publisher.publish(report)

    def _microphone(self) -> Any:
        sample_rate, fault = self._loop.sample_rate, self._loop.reading.fault
        if not sample_rate:
            level, message = DiagnosticStatus.ERROR, self._loop.problem
        elif (
            fault and fault != "missing_cup"
        ):  # That is a fault of the pour, which the microphone has heard well.
            level, message = DiagnosticStatus.ERROR, describe_fault(fault)
        else:
            level, message = DiagnosticStatus.OK, "sound is arriving"
        return self._status("microphone", level, message, sample_rate=sample_rate)

    def _lag(self) -> Any:
        lag_s = self._loop.take_worst_lag_s()
        if not self._loop.sample_rate:
            level, message = DiagnosticStatus.STALE, "there is no sound to time"
        elif lag_s > PATIENCE_S:
            level, message = DiagnosticStatus.ERROR, "the readings are so late that a pour would be stopped"
        elif lag_s > PATIENCE_S / 2:
            level, message = DiagnosticStatus.WARN, "the readings are late"
        else:
            level, message = DiagnosticStatus.OK, "the readings keep up with the sound"
        return self._status("lag", level, message, worst_lag_ms=round(1_000 * lag_s, 1))

    def _status(self, name: str, level: bytes, message: str, **values: float) -> Any:
        return DiagnosticStatus(
            name=f"{self._ros.get_name()}: {name}",
            hardware_id=self._hardware_id,
            level=level,
            message=message,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )

"""Steps a recurrent ONNX graph, whose last outputs are the next values of its last inputs."""

from __future__ import annotations

from typing import Any

import numpy as np

from ullage.hearing.spectrogram import Floats32


class Stepper:
    """One pass through a recurrent graph, from a state of zeros.

    Handing a dozen arrays to ONNX Runtime and back takes a tenth of a step's time. So they are bound once, and two
    copies of the state take turns as its input and its output.

    Args:
        session: The graph's session, which any number of steppers may share.
        given: How many of its first inputs are not state.

    Attributes:
        inputs: The arrays that are given. Fill them in place before a step.
        outputs: The outputs that are not state. Each step overwrites them.
    """

    def __init__(self, session: Any, given: int) -> None:
        self._session = session
        inputs = [np.zeros(each.shape, np.float32) for each in session.get_inputs()]
        outputs = [np.zeros(each.shape, np.float32) for each in session.get_outputs()]
        answers = len(outputs) - (len(inputs) - given)
        self.inputs, self.outputs = inputs[:given], outputs[:answers]
        self._states = [inputs[given:], outputs[answers:]]
        self._bindings = [self._bind(*self._states), self._bind(*reversed(self._states))]
        self._turn = 0

    def step(self) -> None:
        """Run the graph on `inputs`, which fills `outputs` and moves the state on."""
        self._session.run_with_iobinding(self._bindings[self._turn])
        self._turn = 1 - self._turn

    def copy(self) -> Stepper:
        """Make a stepper that goes on from the same inputs and state."""
        other = Stepper(self._session, len(self.inputs))
        arrays = zip(
            [*other.inputs, *other._states[0]], [*self.inputs, *self._states[self._turn]], strict=True
        )
        for theirs, ours in arrays:
            theirs[...] = ours
        return other

    def _bind(self, state: list[Floats32], next_state: list[Floats32]) -> Any:
        binding = self._session.io_binding()
        for each, array in zip(self._session.get_inputs(), [*self.inputs, *state], strict=True):
            binding.bind_input(each.name, "cpu", 0, np.float32, array.shape, array.ctypes.data)
        for each, array in zip(self._session.get_outputs(), [*self.outputs, *next_state], strict=True):
            binding.bind_output(each.name, "cpu", 0, np.float32, array.shape, array.ctypes.data)
        return binding

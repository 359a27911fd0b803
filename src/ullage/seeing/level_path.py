"""The likeliest path of a level through the evidence of successive frames."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ullage.geometry.container import Floats

Indices = NDArray[np.intp]


class LevelPath:
    """Viterbi's algorithm over a level and its speed, one frame at a time.

    The level is an index into a list of air columns, so it gets smaller as the liquid rises. The path may
    start anywhere. Labelling keeps what `advance` returns, and traces the best path back from its end.
    Watching takes only where the paths end, after every frame.

    Args:
        scores: The first frame's log-likelihood of each level.
        speeds: The speeds that are allowed, as whole levels risen in a frame. A negative one is a fall.
    """

    def __init__(self, scores: Floats, speeds: Indices) -> None:
        change = np.abs(speeds[:, None] - speeds)
        change_cost = 0.35 * change + 0.25 * np.maximum(change - 1, 0) ** 1.5
        self._change_cost = change_cost.astype(np.float32)[..., None]
        # For each (speed, level), the level one frame earlier. A path cannot come from outside the list.
        earlier_level = np.arange(len(scores)) + speeds[:, None]
        self._earlier_level = earlier_level.clip(0, len(scores) - 1)
        self._barred = np.where(earlier_level == self._earlier_level, 0, -np.inf).astype(np.float32)
        self._totals = np.tile(scores.astype(np.float32), (len(speeds), 1))

    def advance(self, scores: Floats) -> Indices:
        """Extend the paths by a frame with these `scores`.

        Returns:
            For each (index of the new speed, level in the frame before), the index of the best speed before.
        """
        options = self._totals - self._change_cost
        arriving = np.take_along_axis(options.max(axis=1), self._earlier_level, axis=1)
        self._totals = arriving + self._barred + scores.astype(np.float32)
        return options.argmax(axis=1)

    def allow_jump(self, cost: float) -> None:
        """Let the best path jump to any level for `cost`, so that old evidence cannot hold it for ever."""
        self._totals = np.maximum(self._totals - self._totals.max(), -cost)

    def level_scores(self) -> Floats:
        """Give, for each level, the log-likelihood of the best path that ends there."""
        return self._totals.max(axis=0).astype(float)

    def end(self) -> tuple[int, int]:
        """Give the (index of the speed, level) at which the best path so far ends."""
        speed, level = np.unravel_index(self._totals.argmax(), self._totals.shape)
        return int(speed), int(level)

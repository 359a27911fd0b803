import json

import numpy as np
import pytest
import torch

from ullage.errors import DataError
from ullage.learning.baselines.record import read_record
from ullage.learning.baselines.search import Search, Task, train_rival

SEARCH = Search((1e-7, 0.1), round_steps=20, trial_rounds=2, patience_rounds=2)
A_MOMENT = 1e-9


def line(validation_slope=3.0):
    """Learn the slope 3, and validate against another."""

    def draw(rng):
        x = torch.from_numpy(rng.normal(size=(8, 1))).float()
        return {"x": x, "y": 3 * x}

    return Task(
        network=lambda: torch.nn.Linear(1, 1, bias=False),
        draw=draw,
        loss=lambda network, batch: ((network(batch["x"]) - batch["y"]) ** 2).mean(),
        error=lambda network: round(abs(network.weight.item() - validation_slope), 2),
        constant_error=validation_slope,
        bfloat16=False,
    )


def slope(folder):
    return torch.load(folder / "weights.pt")["weight"].item()


def test_the_rate_that_does_best_on_validation_is_trained_to_convergence(tmp_path):
    record = train_rival(line, SEARCH, tmp_path, {})
    assert (record.learning_rate, record.is_complete) == (0.1, True)
    assert slope(tmp_path) == pytest.approx(3, abs=0.02)


def test_the_checkpoint_that_is_kept_is_the_best_on_validation_and_not_the_last(tmp_path):
    search = Search((0.02,), round_steps=10, trial_rounds=1, patience_rounds=1, most_steps=400)
    record = train_rival(lambda: line(2.0), search, tmp_path, {})
    assert slope(tmp_path) == pytest.approx(2, abs=0.1)
    assert record.steps < 300 and record.ended and not record.converged


def test_a_run_that_is_paused_after_every_round_ends_as_an_unbroken_one_does(tmp_path):
    whole = train_rival(line, SEARCH, tmp_path / "whole", {})
    minutes = [0.0]
    while not (
        record := train_rival(line, SEARCH, tmp_path / "paused", {}, most_minutes=minutes[-1] + A_MOMENT)
    ).converged:
        minutes.append(record.core_minutes)
    assert len(minutes) > 5 and (np.diff(minutes) > 0).all()
    assert (record.steps, slope(tmp_path / "paused")) == (whole.steps, slope(tmp_path / "whole"))


def test_minutes_that_are_due_after_convergence_go_to_further_runs(tmp_path):
    converged = train_rival(line, SEARCH, tmp_path, {})
    due_minutes = converged.core_minutes + 0.01
    record = train_rival(line, SEARCH, tmp_path, {}, due_minutes=due_minutes)
    assert record.core_minutes >= due_minutes and record.runs > 2
    assert record.error <= converged.error
    assert train_rival(None, SEARCH, tmp_path, {}, due_minutes=due_minutes) == read_record(tmp_path) == record


def test_a_folder_with_other_data_or_a_damaged_record_is_refused(tmp_path):
    train_rival(line, SEARCH, tmp_path, {"data": 1}, most_minutes=A_MOMENT)
    with pytest.raises(DataError, match="data was 1 and is now 2"):
        train_rival(line, SEARCH, tmp_path, {"data": 2})
    (tmp_path / "record.json").write_text(json.dumps([1]))
    with pytest.raises(DataError, match="damaged"):
        read_record(tmp_path)

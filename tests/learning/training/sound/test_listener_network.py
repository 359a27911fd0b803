import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.stats import spearmanr

from ullage import UllageError
from ullage.hearing.model import SHIPPED, hints, load_model
from ullage.hearing.recording import listen
from ullage.hearing.spectrogram import BANDS_HZ, band_power, step_spectra
from ullage.learning.datasets.flow_steps import flow_steps
from ullage.learning.training.sound.batches import Batches
from ullage.learning.training.sound.examples import total_power
from ullage.learning.training.sound.front_end import FrontEnd
from ullage.learning.training.sound.impostors import impostor
from ullage.learning.training.sound.model_files import load_network, save_model
from ullage.learning.training.sound.noise_bank import noise_bank
from ullage.learning.training.sound.stretches import random_stretch
from ullage.learning.training.sound.synthetic import synthetic_example

FORMAT_1 = Path(__file__).parents[3] / "stored" / "listener-format-1.ullage"


# The shipped graphs multiply bytes, and those of format 1 floats.
@pytest.mark.parametrize(("path", "share"), [(SHIPPED, 0.02), (FORMAT_1, 0.0001)])
def test_the_stored_graphs_step_by_step_equal_the_network_run_at_once(path, share, steady_pour):
    spectra, network, model = step_spectra(steady_pour.samples, 16_000), load_network(path), load_model(path)
    torch.set_float32_matmul_precision("highest")
    with torch.no_grad():
        memory = network.live(torch.from_numpy(spectra)[None], torch.from_numpy(hints(None))[None])[0]
        live = network.live_head.answer(memory)[1][0]
        hindsight = network.hindsight_head.answer(network.hindsight(memory)[0])[1][0]
    forwards, backwards = model.live(hints(None)), model.hindsight()
    live_outputs, memories = zip(*map(forwards.step, spectra), strict=True)
    hindsight_outputs = [backwards.step(memory) for memory in reversed(memories)][::-1]
    for outputs, at_once in [(live_outputs, live.numpy()), (hindsight_outputs, hindsight.numpy())]:
        stepped = np.array([output.estimate[: live.shape[1]] for output in outputs])
        errors = np.abs(stepped - at_once) / (at_once + 1)
        assert errors.mean(axis=0).max() < share


def test_a_saved_network_names_its_weights_and_comes_back_with_every_one(tmp_path, steady_pour):
    network = load_network(FORMAT_1)
    save_model(network, tmp_path / "again.ullage", {})
    with zipfile.ZipFile(tmp_path / "again.ullage") as archive:
        assert json.loads(archive.read("model.json"))["weights"].keys() == network.state_dict().keys()
    torch.testing.assert_close(
        load_network(tmp_path / "again.ullage").state_dict(), network.state_dict(), rtol=0, atol=0
    )
    before, after = (
        listen(steady_pour.samples, 16_000, model=path) for path in (FORMAT_1, tmp_path / "again.ullage")
    )
    # The file of format 1 multiplies floats, and the new one integers.
    np.testing.assert_allclose(
        after.air_column_mm[12:100], before.air_column_mm[12:100], atol=1, equal_nan=False
    )
    silence = load_model(tmp_path / "again.ullage").live(hints(None)).step(np.zeros(512, np.float32))[0]
    assert np.isfinite(silence.estimate).all()


def test_the_shipped_model_is_small_and_names_no_source_file():
    assert SHIPPED.stat().st_size < 3_000_000
    with zipfile.ZipFile(SHIPPED) as archive:
        words = b" ".join(archive.read(name) for name in archive.namelist()).split()
    assert b".py" not in b" ".join(word for word in words if b"ullage/" in word)


def test_a_model_from_a_later_release_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "new.ullage", "w") as archive:
        archive.writestr("model.json", '{"format": 99}')
    with pytest.raises(UllageError, match="upgrade"):
        load_model(tmp_path / "new.ullage")


def test_the_front_end_hears_between_the_harmonics_of_a_hum():
    time_s = np.arange(32_000) / 16_000
    hum = sum(np.sin(2 * np.pi * 100 * order * time_s) for order in range(8, 20))
    sound = (np.random.default_rng(0).standard_normal(len(time_s)) + 2 * hum).astype(np.float32)
    front_end = FrontEnd(hears_through_hum=True)
    state = [torch.zeros(1, *shape) for shape in front_end.state_shapes]
    views, _ = front_end(torch.from_numpy(step_spectra(sound, 16_000))[None, None], state)
    # The first two views are half the logarithm of the plain and the weighted bands. White noise alone is flat.
    plain_db, weighted_db = 2 * 4.343 * views[0, :2, 10:].mean(1).numpy()
    humming, clear = (BANDS_HZ > 900) & (BANDS_HZ < 1_800), BANDS_HZ > 3_000
    assert plain_db[humming].mean() - plain_db[clear].mean() > 20
    assert abs(weighted_db[humming].mean() - weighted_db[clear].mean()) < 4


def test_in_training_batches_the_clock_says_little_of_the_level():
    batches = Batches([([synthetic_example(seed) for seed in range(30)], 1)], noise_bank(4))
    steps, levels_mm = [], []
    for seed in range(20):
        batch = batches.draw(np.random.default_rng(seed))
        assert batch["spectrum"].isfinite().all()
        steps += batch["flowing"].nonzero()[:, 1].tolist()
        levels_mm += batch["targets"][batch["flowing"] > 0][:, 0].tolist()
    assert abs(spearmanr(steps, levels_mm).statistic) < 0.3


def test_the_real_start_and_end_of_a_flow_are_found(steady_pour):
    assert np.flatnonzero(flow_steps(band_power(steady_pour.samples, 16_000)))[
        [0, -1]
    ] * 0.064 == pytest.approx([0.5, 6.5], abs=0.25)


def test_a_slowed_pour_seldom_has_the_same_step_twice_running():
    example = synthetic_example(3)
    repeats = []
    for seed in range(40):
        stretch = random_stretch(example, 200, np.random.default_rng(seed))
        spectra = stretch.spectra[stretch.flowing]
        repeats += (spectra[1:] == spectra[:-1]).all(axis=1).tolist()
    assert np.mean(repeats) < 0.05


@pytest.mark.parametrize("seed", range(8))
def test_an_altered_noise_is_as_loud_as_it_was(seed):
    noise = step_spectra(np.random.default_rng(0).standard_normal(32_000, np.float32), 16_000)
    altered = impostor(noise, np.random.default_rng(seed))
    assert total_power(altered).mean() == pytest.approx(total_power(noise).mean(), rel=1e-3)

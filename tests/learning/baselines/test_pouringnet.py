import numpy as np
import pytest
import torch

from ullage.learning.baselines.pouringnet import AugmentedPouringNet, PouringNet, paper_loss, spectrogram


def test_four_seconds_give_the_papers_257_by_251():
    assert spectrogram(np.ones((64_000, 1), np.float32)).T.shape == (257, 251)


@pytest.mark.parametrize(("encoder", "gates"), [("lstm", 4), ("gru", 3)])
def test_the_encoder_is_one_recurrent_layer_of_256_features(encoder, gates):
    assert sum(part.numel() for part in PouringNet(encoder).encoder.parameters()) == gates * 256 * (
        257 + 256 + 2
    )


def test_the_loss_is_squared_error_plus_a_hundredth_of_each_growth():
    batch = {
        "frames": torch.tensor([[5.0, 7.0, 4.0]]),
        "air_column_cm": torch.tensor([[6.0, 5.0, torch.nan]]),
    }
    assert paper_loss(torch.nn.Identity(), batch).item() == pytest.approx((1 + 4) / 2 + 0.01 * 2)


def test_the_live_loop_hears_only_the_last_four_seconds(steady_pour):
    torch.manual_seed(0)
    network, samples = PouringNet("lstm"), steady_pour.samples[:, None]
    spoiled = samples.copy()
    spoiled[: 16_000 + 8_000] = spoiled[96_000:] = 1
    heard, other = (
        network.live_mm(network.frames(each), np.array([1.024, 6.0])) for each in (samples, spoiled)
    )
    assert heard[1] == pytest.approx(other[1], abs=1e-4)
    assert heard[0] != pytest.approx(other[0], abs=1e-3)


def test_the_augmented_network_does_not_look_ahead(steady_pour):
    torch.manual_seed(0)
    network, samples = AugmentedPouringNet("lstm"), steady_pour.samples[:, None]
    spoiled = samples.copy()
    spoiled[16_384:] = 1
    heard, other = (
        network.live_mm(network.frames(each), np.array([1.024, 1.088])) for each in (samples, spoiled)
    )
    assert heard[0] == pytest.approx(other[0], abs=1e-4)
    assert heard[1] != pytest.approx(other[1], abs=1e-3)

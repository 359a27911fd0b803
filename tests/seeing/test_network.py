"""The reader's weights: how they change the backbone, and the files that hold them."""

import json

import pytest
import safetensors.torch
import torch

from ullage import UllageError
from ullage.geometry.shapes import kinds
from ullage.seeing.backbone import features, load_backbone
from ullage.seeing.network import SHIPPED, ReaderNetwork
from ullage.seeing.reader import load_reader

PIXELS = torch.randn(1, 3, 224, 168, generator=torch.Generator().manual_seed(0))


def test_adapters_give_the_same_features_merged_as_they_did_in_training():
    attached = load_backbone()
    plain = features(attached, PIXELS)
    ReaderNetwork.load(SHIPPED).adapters.attach_to(attached)
    merged = features(load_reader().backbone, PIXELS)
    assert torch.allclose(features(attached, PIXELS), merged, atol=0.01)
    assert (merged - plain).abs().mean() > 0.05


def save_head(path, version):
    weights = ReaderNetwork.load(SHIPPED).head.state_dict()
    safetensors.torch.save_file(
        weights, path, {"format": f"ullage-reader-{version}", "kinds": json.dumps(kinds())}
    )
    return weights


def test_a_reader_of_format_1_opens_whole_and_on_the_unchanged_backbone(tmp_path):
    weights = save_head(tmp_path / "old.safetensors", 1)
    # As many tensors and numbers as the files of format 1 have.
    assert (len(weights), sum(value.numel() for value in weights.values())) == (59, 1_167_369)
    reader = load_reader(tmp_path / "old.safetensors")
    assert all(torch.equal(value, weights[name]) for name, value in reader.head.state_dict().items())
    assert torch.equal(features(reader.backbone, PIXELS), features(load_backbone(), PIXELS))


def test_a_reader_of_a_later_format_is_refused(tmp_path):
    save_head(tmp_path / "new.safetensors", 3)
    with pytest.raises(UllageError, match="format 1 to 2"):
        load_reader(tmp_path / "new.safetensors")


def test_the_shipped_weights_are_under_ten_megabytes():
    assert SHIPPED.stat().st_size < 10_000_000

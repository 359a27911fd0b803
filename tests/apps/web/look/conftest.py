"""Files to give the Look view, and a way to ask its API."""

import json
import urllib.error
import urllib.request
from types import SimpleNamespace

import av
import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def post(server):
    """Sends a file or its bytes to `api/ROUTE?QUERY`, and gives the status and the answer."""

    def post(address, file):
        body = file if isinstance(file, bytes) else file.read_bytes()
        try:
            response = urllib.request.urlopen(f"{server.link}api/{address}", body)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            return response.status, json.load(response)

    return post


@pytest.fixture(scope="session")
def videos(scene_photo, tmp_path_factory):
    """Short videos of the rendered glass: with no sound track, with a blank one, and beside its twin."""
    glass = scene_photo.truths[1]
    x1, y1, x2, y2 = map(round, glass["box"])
    pixels = np.array(Image.open(scene_photo.path).crop((x1 - 20, y1 - 20, x2 + 20, y2 + 20)))
    folder = tmp_path_factory.mktemp("videos")

    def write(name, copies=1, frames=7, rate=10, blank_sound=False):
        picture = np.pad(np.tile(pixels, (1, copies, 1)), ((10, 10), (60, 60), (0, 0)), "edge")
        picture = Image.fromarray(picture[: len(picture) // 2 * 2, : picture.shape[1] // 2 * 2])
        with av.open(str(folder / name), "w") as media:
            stream = media.add_stream("mpeg4", rate=rate, bit_rate=10**7)
            stream.codec_context.width, stream.codec_context.height = picture.size
            if blank_sound:
                track = media.add_stream("aac", rate=16_000, layout="mono")
                sound = av.AudioFrame.from_ndarray(np.zeros((1, 16_000), np.float32), "fltp", "mono")
                sound.sample_rate = 16_000
                media.mux([*track.encode(sound), *track.encode(None)])
            for frame in [*(av.VideoFrame.from_image(picture) for _ in range(frames)), None]:
                media.mux(stream.encode(frame))
        return folder / name

    return SimpleNamespace(
        fill=glass["fill"],
        silent=write("silent.mp4"),
        muted=write("muted.mp4", blank_sound=True),
        twins=write("twins.mp4", copies=2, rate=1),
    )

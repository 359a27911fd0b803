"""Measures `ullage serve`. All of its sound is simulated.

streams  how long a reading takes, with 1 and with 30 live streams
page     the same through the page in Chromium, and how many pours it stops for lag under load
files    a 2 s and a one-hour recording, a thumbnail and a 48-megapixel photo
"""

from __future__ import annotations

import argparse
import asyncio
import io
import json
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import numpy as np
from scipy.io import wavfile
from scipy.signal import resample_poly

from ullage.apps.quantities import count
from ullage.apps.web.server import STATIC
from ullage.geometry.container import Container, Floats
from ullage.hearing.spectrogram import STEP_S, Floats32
from ullage.learning.evaluation.tables import Table, percent
from ullage.simulation.pour_sound import Setting, simulate_pour
from ullage.simulation.sound.splash import SAMPLE_RATE, TICK, TICK_S

# Far from the seeds that the listener was trained on.
SEED = 30_000_000
SPY = Path(__file__).parents[1] / "tests" / "apps" / "web" / "spy.js"
PAGE_POUR_S = 5
# The number of busy processes, and the network's delay each way in seconds.
LOADS = {"None": (0, 0.0), "Two busy processes": (2, 0.0), "100 ms each way": (0, 0.1), "Both": (2, 0.1)}


@contextmanager
def server() -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    command = [sys.executable, "-m", "ullage", "serve", "--port", "0", "--json"]
    # In a session of its own, as from a terminal, Linux does not make it split its share with the clients.
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            assert process.stdout is not None
            yield process, json.loads(process.stdout.readline())["links"][0]
        finally:
            process.terminate()


@cache
def long_pour() -> Floats32:
    """Ten seconds into a jug, which they leave far from full, in stereo at 48 kHz."""
    jug = Container.frustum(height_mm=180, top_diameter_mm=85)
    samples = simulate_pour(
        jug, np.full(round(10 / TICK_S), 40.0), setting=Setting(tap=True), seed=SEED
    ).samples
    return np.repeat(resample_poly(samples, 3, 1)[:, None], 2, axis=1).astype("<f4")


def wav(samples: Floats32, sample_rate: int) -> bytes:
    wavfile.write(file := io.BytesIO(), sample_rate, (samples * 32_767).astype(np.int16))
    return file.getvalue()


async def stream(session: aiohttp.ClientSession, link: str, start: float) -> list[float]:
    """Sends in real time, as the page does. Gives the time from the end of each step's sound to its reading."""
    async with session.ws_connect(f"{link}api/pour?sample_rate=48000&channels=2") as socket:
        chunks, waits_s = np.split(long_pour(), len(long_pour()) // (3 * TICK)), []
        for number, chunk in enumerate(chunks, 1):
            await asyncio.sleep(start + number * TICK_S - time.monotonic())
            await socket.send_bytes(chunk.tobytes())
            if number % 2 == 0:
                update = await socket.receive_json()
                waits_s.append(time.monotonic() - start - update["reading"]["time_s"])
                if update["stop"]:
                    break
        return waits_s


def waits_row(name: str, waits_s: Floats) -> list[str | float]:
    """A reading covers a step, so the oldest sound in it has waited a step longer than the newest."""
    median_ms, slow_ms = (1_000 * np.percentile(waits_s, [50, 99])).tolist()
    return [name, len(waits_s), median_ms, slow_ms, slow_ms + 1_000 * STEP_S]


WAITS = [
    "Readings",
    "Newest sound to reading, median, ms",
    "99th percentile",
    "The same, from the step's oldest sound",
]


def streams(_args: argparse.Namespace) -> Iterator[Table]:
    async def together(link: str, how_many: int) -> Floats:
        async with aiohttp.ClientSession() as session:
            starts = time.monotonic() + 0.5 + np.random.default_rng(0).uniform(0, STEP_S, how_many)
            return np.concatenate(await asyncio.gather(*(stream(session, link, start) for start in starts)))

    def busy_s(pid: int) -> float:
        return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9

    long_pour()
    rows = []
    with server() as (process, link):
        for how_many in (1, 30):
            before_s, waits_s = busy_s(process.pid), asyncio.run(together(link, how_many))
            share = (busy_s(process.pid) - before_s) / (len(waits_s) * STEP_S / how_many)
            rows.append([*waits_row(str(how_many), waits_s), percent(share)])
    yield Table(
        "48 kHz stereo, with the clients on the same computer", ["Streams", *WAITS, "Of one core"], rows
    )


@contextmanager
def delayed(link: str, delay_s: float) -> Iterator[str]:
    """Give a link to the same server, through a relay that holds every byte back by `delay_s` each way."""
    place = urlsplit(link)

    async def forward(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError):
            while data := await reader.read(1 << 16):
                loop.call_later(delay_s, writer.write, data)
        loop.call_later(delay_s, writer.close)

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        answers, requests = await asyncio.open_connection(place.hostname, place.port)
        await asyncio.gather(forward(reader, requests), forward(answers, writer))

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    listening = asyncio.run_coroutine_threadsafe(asyncio.start_server(relay, "127.0.0.1", 0), loop).result()
    yield f"http://127.0.0.1:{listening.sockets[0].getsockname()[1]}/"
    loop.call_soon_threadsafe(listening.close)


@contextmanager
def busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def page_row(name: str, tab: Any, pours: int) -> list[str | float]:
    """Press Start, and cancel after `PAGE_POUR_S`. The baseline gives up on a reading after a fixed 280 ms."""
    waits_s, stopped, baseline = [], 0, 0
    for _ in range(pours):
        tab.get_by_role("button", name="Start").click()
        tab.wait_for_function(
            f"() => stage.dataset.state === 'stop' || spy.readings.at(-1)?.time_s > {PAGE_POUR_S}"
        )
        tab.keyboard.press("Escape")
        readings, played = tab.evaluate("[spy.readings, spy.played()]")
        heard_s, arrived_s = (np.array([each[key] for each in readings]) for key in ("heardS", "arrivedS"))
        waits_s += [*(arrived_s - heard_s)]
        is_stopped = played[-1]["name"] != "cancelled"
        stopped += is_stopped
        baseline += is_stopped or bool((arrived_s[1:] - heard_s[:-1] > 0.28).any())
        time.sleep(0.7)
    return [*waits_row(name, np.array(waits_s)), pours, stopped, baseline]


def page(args: argparse.Namespace) -> Iterator[Table]:
    from playwright.sync_api import sync_playwright

    rows = []
    with tempfile.TemporaryDirectory() as folder, server() as (_, link), sync_playwright() as playwright:
        hiss = np.random.default_rng(0).normal(0, 3e-4, (48_000, 2))
        (path := Path(folder) / "pour.wav").write_bytes(wav(np.concatenate([hiss, long_pour()]), 48_000))
        flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
        flags.append(f"--use-file-for-fake-audio-capture={path}")
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        tab.add_init_script(path=SPY)
        for name, (busy, delay_s) in LOADS.items():
            with ExitStack() as stack:
                tab.goto(
                    stack.enter_context(delayed(link, delay_s)) if delay_s else link, wait_until="networkidle"
                )
                for _ in range(busy):
                    stack.enter_context(busy_process())
                rows.append(page_row(name, tab, args.pours))
    yield Table(
        "Through the page in Chromium", ["Load", *WAITS, "Pours", "Stopped needlessly", "Baseline"], rows
    )


def files(_args: argparse.Namespace) -> Iterator[Table]:
    from PIL import Image

    def jpeg(width: int, height: int) -> bytes:
        scene = Image.open(STATIC.parents[1] / "demo_scenes" / "0.jpg")
        scene.resize((width, height)).save(file := io.BytesIO(), "JPEG", quality=92)
        return file.getvalue()

    hour = np.resize(np.pad(long_pour()[::3, 0], (0, 2 * SAMPLE_RATE)), 3_600 * SAMPLE_RATE)
    uploads = [("listen", "2 s", wav(hour[:32_000], SAMPLE_RATE)), ("listen", "1 h", wav(hour, SAMPLE_RATE))]
    uploads += [("look", "320×240", jpeg(320, 240)), ("look", "48 megapixels", jpeg(8_000, 6_000))]
    rows = []
    with server() as (_, link):
        for route, name, body in uploads:
            times_s = []
            for _ in range(2):
                began = time.monotonic()
                urllib.request.urlopen(f"{link}api/{route}", body).read()
                times_s.append(f"{time.monotonic() - began:.2f}")
            rows.append([route, name, len(body) / 1e6, *times_s])
    yield Table("Uploads", ["Route", "File", "MB", "First time, s", "Again, s"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (streams, page, files)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument(
        "--pours", type=count, default=10, help="for page: how many in each row (default: 10)"
    )
    arguments = parser.parse_args()
    for table in parts[arguments.part](arguments):
        print(table, flush=True)

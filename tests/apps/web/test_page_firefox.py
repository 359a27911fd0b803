"""The Pour view in Firefox, over `--lan`'s HTTPS, with a real audio server for its microphone and its loudspeaker.

Playwright needs a build of Firefox of its own, so the stock one is driven by its own protocol, WebDriver BiDi.
"""

import asyncio
import json
import os
import re
import subprocess
import time
from contextlib import ExitStack, contextmanager
from itertools import count, groupby
from pathlib import Path
from types import SimpleNamespace

import aiohttp
import numpy as np
import pytest

ROOM = np.random.default_rng(0).normal(0, 3e-4, 20 * 16_000)
PREFERENCES = {"media.navigator.permission.disabled": True}


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.fixture(scope="module")
def audio(firefox_program, audio_server):
    """The environment of an audio server whose microphone hears what is played into the sink "room"."""
    with audio_server(
        "load-module module-null-sink sink_name=speaker rate=48000 norewinds=1",
        "load-module module-null-sink sink_name=room rate=48000 norewinds=1",
        "load-module module-remap-source source_name=microphone master=room.monitor",
        "set-default-sink speaker",
        "set-default-source microphone",
    ) as server:
        yield os.environ | server.env


@pytest.fixture
def play(audio, tmp_path):
    with ExitStack() as stack:

        def play(samples):
            path = tmp_path / f"{len(samples)}.raw"
            samples.astype("<f4").tofile(path)
            formats = ["--raw", "--format=float32le", "--rate=16000", "--channels=1"]
            stack.enter_context(running(["paplay", "--device=room", *formats, path], env=audio))

        yield play


@pytest.fixture(scope="module")
def firefox(firefox_program, audio, tmp_path_factory):
    """Sends Firefox a command, and gives its result."""
    profile = tmp_path_factory.mktemp("firefox")
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [firefox_program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    numbers = count()

    async def connect(address):
        session = aiohttp.ClientSession()
        return session, await session.ws_connect(f"{address}/session")

    async def ask(method, params):
        await socket.send_json({"id": next(numbers), "method": method, "params": params})
        answer = await socket.receive_json(timeout=60)
        assert answer["type"] == "success", answer
        return answer["result"]

    def send(method, **params):
        return loop.run(ask(method, params))

    with running(command, env=audio, stderr=subprocess.PIPE, text=True) as process, asyncio.Runner() as loop:
        address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
        session, socket = loop.run(connect(address))
        send("session.new", capabilities={"alwaysMatch": {"acceptInsecureCerts": True}})
        spy = Path(__file__).with_name("spy.js").read_text()
        send("script.addPreloadScript", functionDeclaration=f"() => {{ {spy} }}")
        yield send
        loop.run(session.close())


@pytest.fixture(scope="module")
def lan(serving):
    with serving("--lan", "--address", "127.0.0.1") as lan:
        yield lan


@pytest.fixture
def open_tab(firefox, lan):
    tabs = []

    def open_tab():
        tab = firefox("browsingContext.create", type="tab")["context"]
        tabs.append(tab)
        firefox("browsingContext.navigate", context=tab, url=lan.link, wait="complete")

        def evaluate(code):
            options = {"target": {"context": tab}, "awaitPromise": False, "userActivation": True}
            answer = firefox("script.evaluate", expression=f"JSON.stringify(({code}) ?? null)", **options)
            assert answer["type"] == "success", answer
            return json.loads(answer["result"]["value"])

        def start():
            evaluate("document.getElementById('start').click()")
            until(lambda: words())
            assert words()[0] == "ready"

        def words():
            """What has been played. Until the pour is over, that leaves out the alarm, which is still ahead."""
            now_s = "stage.dataset.state === 'stop' ? Infinity : spy.context?.currentTime"
            played = evaluate(f"spy.played().filter(({{ atS }}) => atS <= ({now_s}))")
            return [name for name, _ in groupby(sound["name"] for sound in played)]

        return SimpleNamespace(evaluate=evaluate, start=start, words=words)

    yield open_tab
    for tab in tabs:
        firefox("browsingContext.close", context=tab)


def test_a_pour_is_guided_to_its_target(open_tab, play, brimming):
    tab = open_tab()
    play(ROOM)
    tab.start()
    time.sleep(0.6)
    play(brimming.samples)
    until(lambda: tab.evaluate("stage.dataset.state") == "stop")
    assert tab.words() == ["ready", "tick", "nearly", "tick", "stop", "full"]
    assert tab.evaluate("spy.address").startswith("wss://")
    # The tumbler is 120 mm deep, and the level rises 15 mm in the second that is left for the reaction.
    levels_mm = [each["air_column_mm"] for each in tab.evaluate("spy.readings") if each["air_column_mm"]]
    assert (levels_mm[0], levels_mm[-1]) == pytest.approx((115, 45), abs=15)


def test_a_tab_that_is_hidden_says_stop_and_leaves_the_pour_to_the_next(open_tab, play):
    first = open_tab()
    play(ROOM)
    first.start()
    second = open_tab()
    assert first.evaluate("document.hidden")
    assert first.words() == ["ready", "stop", "hidden"]
    second.start()

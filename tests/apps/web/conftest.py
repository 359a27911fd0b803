"""A real `ullage serve` on loopback, and a real Chromium whose microphone plays a file."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from ullage.apps.web.server import STATIC

AXE = Path(__file__).parents[3] / ".ci" / "cache" / "node_modules" / "axe-core" / "axe.min.js"
SPY = Path(__file__).with_name("spy.js")


def needs(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            f"{what} is absent: run .ci/setup-apps"
        )
    return found


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    """Runs the command. Its state and its temporary files lie in a folder of the test's."""

    @contextmanager
    def serving(*words, home=None):
        home = home or tmp_path_factory.mktemp("server")
        (home / "tmp").mkdir(exist_ok=True)
        env = os.environ | {"XDG_STATE_HOME": str(home), "TMPDIR": str(home / "tmp")}
        command = [sys.executable, "-m", "ullage", "serve", "--port", "0", *words]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=env, text=True) as process:
            try:
                printed = ""
                while "://" not in printed:
                    line = process.stdout.readline()
                    assert line, "the server ended"
                    printed += line
                link = json.loads(line)["links"][0] if "--json" in words else line.strip()
                yield SimpleNamespace(process=process, link=link, printed=printed, home=home)
            finally:
                process.terminate()

    return serving


@pytest.fixture(scope="session")
def server(serving):
    with serving("--json") as server:
        yield server


@pytest.fixture(scope="session")
def scene_photo():
    """A shipped render, and the truth about its containers."""
    path = STATIC.parents[1] / "demo_scenes" / "0.jpg"
    return SimpleNamespace(path=path, truths=json.loads(path.with_suffix(".json").read_text()))


@pytest.fixture(scope="session")
def firefox_program():
    return needs(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox")


@pytest.fixture(scope="session")
def brimming(pour_into):
    return pour_into(to_mm=0, duration_s=8)


# Playwright keeps an event loop running in this thread, so it must not outlive the module that uses it.
@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    from playwright.sync_api import sync_playwright

    program = needs(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    microphone = tmp_path_factory.mktemp("chromium") / "microphone.wav"
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={microphone}"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[*flags, "--disable-gpu"])
        yield SimpleNamespace(browser=browser, microphone=microphone)
        browser.close()


@pytest.fixture
def open_page(chromium, server, write_sound):
    """Opens the page. Afterwards it checks that the page threw no error, and asked nothing of another site."""
    errors, strays = [], []

    def open_page(sound=None, *, link=server.link, allowed=True, **options):
        if sound is not None:  # Chromium reads the file whenever the microphone is opened.
            write_sound(chromium.microphone, np.asarray(sound))
        permissions = ["microphone"] * allowed + ["screen-wake-lock"]
        context = stack.enter_context(chromium.browser.new_context(permissions=permissions, **options))
        context.on("weberror", lambda thrown: errors.append(thrown.error))
        context.on("request", lambda sent: sent.url.startswith((link, "data:")) or strays.append(sent.url))
        context.add_init_script(path=SPY)
        page = context.new_page()
        page.goto(link)
        return page

    with ExitStack() as stack:
        yield open_page
    assert (errors, strays) == ([], [])


@pytest.fixture(scope="session")
def violations():
    """What axe finds on a page, under all of its default rules. With SCREENSHOTS=FOLDER, it keeps a picture."""
    script = needs(AXE.exists() and AXE.read_text(), "axe-core")

    def violations(page, name):
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)
        page.evaluate(script)
        found = page.evaluate("axe.run()")["violations"]
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "it scrolls sideways"
        return [(each["id"], [node["html"] for node in each["nodes"]]) for each in found]

    return violations

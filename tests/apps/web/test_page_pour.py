"""The Pour view, in Chromium."""

import re
import signal
import time
from contextlib import contextmanager
from itertools import groupby
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from ullage.apps.web.server import STATIC
from ullage.apps.web.words import SENTENCES, SOUNDS
from ullage.hearing.decoding import read_sound
from ullage.learning.datasets.labelled_pours import measured
from ullage.learning.datasets.sound_of_water import load_clips
from ullage.pouring.coach import DEFAULT_AIR_COLUMN_MM, Coach

PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
LANDSCAPE = PHONE | {"viewport": {"width": 667, "height": 320}}
ROOM = np.random.default_rng(0).normal(0, 3e-4, 8 * 16_000)
# After it has changed, the button ignores presses for a little less than this.
SETTLE_S = 0.7
REAL_POUR = "VID_20240403_235633_3.0_11.3"


def reaches(page, state):
    page.locator(f'#stage[data-state="{state}"]').wait_for(timeout=20_000)


def started(page):
    page.get_by_role("button", name="Start").click()
    reaches(page, "ready")
    # "Ready" has not sounded until the audio clock has moved on from the reading that asked for it.
    while page.evaluate("spy.context.currentTime < spy.readings[0].arrivedS + 0.03"):
        time.sleep(0.01)
    return page


def said(page):
    """What a page has played, with each run of ticks as one."""
    return [name for name, _ in groupby(sound["name"] for sound in page.evaluate("spy.played()"))]


def stop_s(page):
    return page.evaluate("spy.played().find(({ name }) => name === 'stop').atS")


def landing_s(page):
    """When the default reaction ends, in a recording that `after_ready` has put off by as much."""
    return stop_s(page) - page.evaluate("spy.startS")


def after_ready(samples):
    return np.pad(samples, (16_000, 0)) + np.resize(ROOM, len(samples) + 16_000)


def test_a_pour_is_followed_and_stopped_by_keyboard(open_page, brimming, violations):
    # One channel is inverted, so a mix down to mono would be silence.
    page = open_page(np.column_stack([brimming.samples, -brimming.samples]), **PHONE)
    for _ in range(3):
        page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Start")).to_be_focused()
    page.keyboard.press("Space")
    reaches(page, "filling")
    assert page.evaluate("spy.locks.map((lock) => lock.released)") == [False]
    actual = page.evaluate("spy.streams[0].getAudioTracks()[0].getSettings()")
    assert not (actual["echoCancellation"] or actual["noiseSuppression"] or actual["autoGainControl"])
    assert page.get_by_role("alert").text_content() == "Ready"
    reaches(page, "stop")

    assert said(page) == ["ready", "tick", "nearly", "tick", "stop", "full"]
    last = page.evaluate("spy.readings.at(-1)")
    assert np.interp(last["time_s"] + 1, brimming.time_s, brimming.air_column_mm) == pytest.approx(30, abs=12)
    query = dict(parse_qsl(urlsplit(page.evaluate("spy.address")).query))
    assert int(query["channels"]) == actual["channelCount"] == 2
    assert int(query["sample_rate"]) == page.evaluate("spy.context.sampleRate")
    assert (query["stop_at"], query["reaction"]) == ("30mm", "1s")
    assert (DEFAULT_AIR_COLUMN_MM, Coach.__init__.__kwdefaults__["reaction_s"]) == (30, 1)

    expect(page.get_by_role("alert")).to_contain_text("Stop.")
    expect(page.get_by_role("button", name="Start")).to_be_focused()
    assert page.evaluate("spy.buzzes.at(-1)") == [900]
    shades = "new Set(spectrogram.getContext('2d').getImageData(100, 0, 50, 128).data).size"
    assert page.evaluate(shades) > 50
    assert "mm below the rim" in page.locator("#cup").get_attribute("aria-label")
    assert violations(page, "pour-phone-stop") == []
    time.sleep(2.5)
    assert page.evaluate("[spy.locks[0].released, spy.streams[0].active]") == [True, False]


@pytest.mark.parametrize(
    ("name", "options"),
    [("desktop", {}), ("phone-dark", PHONE | {"color_scheme": "dark"}), ("landscape", LANDSCAPE)],
    ids=["desktop", "phone", "landscape"],
)
def test_every_state_is_accessible_and_the_controls_are_large(open_page, violations, name, options):
    page = open_page(**options)
    assert "Practise with cold water" in page.locator("#detail").text_content()
    assert violations(page, f"pour-{name}") == []
    expect(page.get_by_role("button", name="Start")).to_be_in_viewport(ratio=1)
    # A scan takes longer than the page will wait for a reading, so the states' colours are set by hand.
    for state in ("filling", "nearly"):
        page.evaluate("(state) => (stage.dataset.state = state)", state)
        assert violations(page, f"pour-{name}-{state}") == []
    assert all(
        control.bounding_box()["height"] >= 44
        for control in page.locator("#pour-view :is(button, input, select):visible, nav a").all()
    )


def test_the_longest_reason_does_not_move_the_button(open_page):
    for options in (PHONE, LANDSCAPE, {}):
        page = open_page(**options)
        before = page.locator("#start").bounding_box()
        page.evaluate("(text) => (detail.textContent = text)", max(SENTENCES.values(), key=len))
        assert page.locator("#start").bounding_box() == before


def test_a_real_pour_is_guided_to_its_target_through_the_secret_link(open_page, serving, shared_data):
    clip = next(clip for clip in load_clips(shared_data / "sound-of-water") if clip.name == REAL_POUR)
    sound = after_ready(read_sound(clip.path, sample_rate=16_000)[0][:, 0])
    with serving("--lan", "--address", "127.0.0.1") as lan:
        page = started(open_page(sound, link=lan.link, ignore_https_errors=True, **PHONE))
        assert page.evaluate("spy.address").startswith(lan.link.replace("https", "wss"))
        reaches(page, "stop")
    assert said(page)[:2] == ["ready", "tick"] and said(page)[-2:] == ["stop", "full"]
    landed_s = landing_s(page)
    assert measured([clip])[0].bridged_mm(landed_s) == pytest.approx(30, abs=12)


def test_a_cup_is_filled_to_a_share(open_page, brimming, tumbler, violations):
    page = open_page(after_ready(brimming.samples), **PHONE)
    page.get_by_label("Aim for").select_option("A share of an empty cup")
    expect(page.get_by_label("below the rim, in mm")).to_be_hidden()
    page.get_by_label("Fill the cup to").fill("60")
    expect(started(page).locator("#detail")).to_contain_text("% (")
    reaches(page, "stop")
    assert said(page)[-2:] == ["stop", "full"]
    landed_s = landing_s(page)
    landed_mm = np.interp(landed_s, brimming.time_s, brimming.air_column_mm)
    assert tumbler.liquid_ml(landed_mm) / tumbler.capacity_ml == pytest.approx(0.6, abs=0.1)
    assert violations(page, "pour-phone-share") == []


@contextmanager
def frozen(server):
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


def test_it_says_stop_by_its_own_timer_when_the_readings_cease(open_page, server):
    page = started(open_page(ROOM))
    page.wait_for_function("() => spy.readings.length > 12")
    with frozen(server):
        reaches(page, "stop")
    assert said(page) == ["ready", "stop", "slow"]
    assert (
        stop_s(page)
        - page.evaluate("spy.readings.findLast(({ arrivedS }) => arrivedS < spy.played()[1].atS).heardS")
        < 0.56
    )


def test_a_hitch_is_waited_out_and_a_hang_near_the_target_still_stops_on_it(open_page, server, brimming):
    page = started(open_page(after_ready(brimming.samples)))
    for state in ("ready", "filling"):
        reaches(page, state)
        with frozen(server):
            time.sleep(0.3)
    page.wait_for_function("() => spy.readings.at(-1).alarm?.say[1] === 'full'", polling=20)
    with frozen(server):
        reaches(page, "stop")
    assert said(page)[-2:] == ["stop", "full"]
    landed_s = landing_s(page)
    assert np.interp(landed_s, brimming.time_s, brimming.air_column_mm) == pytest.approx(30, abs=12)


def test_it_says_stop_even_while_its_own_thread_hangs(open_page):
    page = started(open_page(ROOM))
    page.wait_for_function("() => spy.readings.length > 12")
    hung_s = page.evaluate("""() => {
        const [since, atS] = [performance.now(), spy.context.currentTime];
        while (performance.now() - since < 900);
        return atS;
    }""")
    reaches(page, "stop")
    assert said(page) == ["ready", "stop", "slow"]
    assert stop_s(page) - hung_s < 0.56


def test_start_says_so_when_the_server_is_frozen_or_gone(open_page, serving):
    with serving() as server:
        page = started(open_page(ROOM, link=server.link))
        page.keyboard.press("Escape")
        time.sleep(SETTLE_S)
        with frozen(server):
            page.get_by_role("button", name="Start").click()
            reaches(page, "stop")
        assert said(page)[-2:] == ["stop", "unreached"]
        time.sleep(SETTLE_S)
        started(page)
        server.process.kill()
        expect(page.get_by_role("alert")).to_contain_text(SENTENCES["unreached"])


def test_a_failed_download_is_not_silent_and_is_tried_again(open_page):
    page = open_page(ROOM)
    page.route("**/sounds/stop.wav", lambda route: route.abort())
    page.reload()
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("alert")).to_contain_text(SENTENCES["unreached"])
    assert said(page)[0] == "beep"
    page.unroute_all()
    time.sleep(SETTLE_S)
    started(page).keyboard.press("Escape")
    assert said(page)[-3:] == ["ready", "stop", "cancelled"]


@pytest.mark.parametrize(
    ("mishap", "reason"),
    [
        ("spy.streams[0].getAudioTracks()[0].dispatchEvent(new Event('ended'))", "unplugged"),
        ("spy.streams[0].getAudioTracks()[0].stop()", "muted"),
        ("spy.context.suspend()", "interrupted"),
        ("location.hash = '#look'", "hidden"),
        ("setTimeout(() => start.click(), 600)", "cancelled"),
    ],
    ids=["unplugged", "dead", "interrupted", "left", "cancelled"],
)
def test_whatever_ends_a_pour_says_stop_and_why(open_page, mishap, reason):
    page = started(open_page(ROOM))
    page.evaluate(f"void ({mishap})")
    expect(page.locator("#detail")).to_contain_text(SENTENCES[reason])
    assert said(page) == ["ready", "stop", reason]


@pytest.mark.parametrize(
    ("sound", "allowed", "reason"), [(ROOM, False, "blocked"), (0 * ROOM, True, "muted")]
)
def test_it_is_not_ready_without_a_working_microphone(open_page, sound, allowed, reason):
    page = open_page(sound, allowed=allowed)
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("alert")).to_contain_text(SENTENCES[reason], timeout=15_000)
    assert said(page) == ["stop", reason]


def test_it_says_not_yet_while_the_browser_asks_for_the_microphone(open_page):
    page = open_page(ROOM)
    page.evaluate("void (navigator.mediaDevices.getUserMedia = () => new Promise(() => {}))")
    page.get_by_role("button", name="Start").click()
    page.wait_for_function("() => spy.sounds.length")
    assert said(page) == ["wait"]


def test_only_one_of_two_tabs_guides_a_pour(open_page):
    first = open_page(ROOM)
    second = first.context.new_page()
    second.goto(first.url)
    started(first)
    second.get_by_role("button", name="Start").click()
    reaches(second, "stop")
    assert said(second) == ["stop", "other-tab"]
    expect(first.locator("#word")).to_have_text("Ready")
    first.keyboard.press("Escape")
    time.sleep(SETTLE_S)
    started(second)


def test_a_double_click_or_a_held_key_starts_one_pour_and_leaves_it_running(open_page):
    page = open_page(ROOM)
    page.get_by_role("button", name="Start").dblclick(delay=100)
    reaches(page, "ready")
    page.keyboard.press("Escape")
    time.sleep(SETTLE_S)
    for _ in range(15):
        page.keyboard.down("Enter")
        time.sleep(0.1)
    expect(page.locator("#word")).to_have_text("Ready")
    assert page.evaluate("spy.streams.length") == 2


def test_an_iphone_is_asked_to_play_through_its_silent_switch_for_the_whole_pour(open_page):
    page = open_page(ROOM, allowed=False)
    page.evaluate("navigator.audioSession = { type: 'auto' }")
    page.get_by_role("button", name="Start").click()
    reaches(page, "stop")
    assert page.evaluate("navigator.audioSession.type") == "play-and-record"
    page.wait_for_function("() => navigator.audioSession.type === 'auto'")


@pytest.mark.parametrize(
    ("label", "text", "reason"),
    [
        ("below the rim, in mm", "1e2", "bad-target"),
        ("below the rim, in mm", "2,5", "bad-target"),
        ("Time you need", "", "bad-reaction"),
    ],
)
def test_an_invalid_setting_is_spoken_of_and_not_kept(open_page, label, text, reason):
    page = open_page(ROOM)
    field = page.get_by_label(label)
    standard = field.input_value()
    field.fill(text)
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("alert")).to_contain_text("Give a number from")
    expect(field).to_be_focused()
    assert (said(page), page.evaluate("spy.streams.length")) == (["stop", reason], 0)
    page.reload()
    expect(field).to_have_value(standard)


def test_settings_move_the_line_and_are_kept_as_they_are_typed(open_page):
    page = open_page(ROOM)
    lines_y = []
    for text in ("30", "120", "70", "45"):
        page.get_by_label("below the rim, in mm").fill(text)
        lines_y.append(page.locator("#mark").bounding_box()["y"] + page.evaluate("scrollY"))
    assert lines_y[0] < lines_y[3] < lines_y[2] < lines_y[1]
    page.get_by_label("Channel").select_option("Right")
    page.get_by_label("Time you need").fill("0,75")
    page.reload()
    query = dict(parse_qsl(urlsplit(started(page).evaluate("spy.address")).query))
    assert (query["stop_at"], query["reaction"], query["channel"]) == ("45mm", "0.75s", "1")


def test_every_sound_has_a_recording_and_the_scripts_ask_for_no_other():
    assert set(SOUNDS) == {path.stem for path in STATIC.glob("sounds/*.wav")}
    scripts = "".join(path.read_text() for path in STATIC.glob("*.js"))
    named = set(re.findall(r'(?:Fault|\.end|abandon)\("([\w-]+)"', scripts))
    assert len(named) > 8 and named <= set(SENTENCES)

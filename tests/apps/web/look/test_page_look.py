"""The Look view in Chromium."""

import base64
import io
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect

SLOW_MS = 30_000
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
# The rendered scene's containers, largest first.
GLASS, CUP, TUMBLER = range(3)


@pytest.fixture(autouse=True)
def _patience():
    expect.set_options(timeout=SLOW_MS)
    yield
    expect.set_options(timeout=None)


@pytest.fixture(scope="module")
def scene(post, scene_photo):
    return post("look", scene_photo.path)[1]


@pytest.fixture
def open_photo(open_page, scene_photo):
    def open_photo(**options):
        page = open_page(**options)
        page.locator("#files").set_input_files(scene_photo.path)
        expect(page.locator("#progress")).to_have_text("3 containers found.")
        return page

    return open_photo


def drop(page, *files):
    """Drops (name, bytes) pairs on the page."""
    script = """(files) => {
        const dataTransfer = new DataTransfer();
        for (const [name, text] of files) {
            dataTransfer.items.add(new File([Uint8Array.from(atob(text), (char) => char.charCodeAt())], name));
        }
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(script, [[name, base64.b64encode(content).decode()] for name, content in files])


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def press(page, name):
    page.get_by_role("button", name=name).click()


def corrections(page):
    return page.locator(".history li")


def on_screen(page, x, y):
    """Where a pixel of the photo is."""
    photo = page.locator(".photo > svg").first
    photo.scroll_into_view_if_needed()
    place, width_px = photo.bounding_box(), float(photo.get_attribute("viewBox").split()[2])
    return place["x"] + x * place["width"] / width_px, place["y"] + y * place["width"] / width_px


def middle(page, container):
    x1, y1, x2, y2 = container["box"]
    return on_screen(page, (x1 + x2) / 2, (y1 + y2) / 2)


def drag(page, x1, y1, x2, y2):
    page.mouse.move(*on_screen(page, x1, y1))
    page.mouse.down()
    page.mouse.move(*on_screen(page, x2, y2), steps=3)
    page.mouse.up()


def give_size(page, number, unit, size="Depth inside"):
    page.get_by_label("Size that you know").select_option(label=size)
    page.get_by_label("It measures").fill(number)
    page.get_by_role("combobox", name="Unit").select_option(unit)
    press(page, "Use this size")


def sent_box(sent, index):
    (boxes,) = parse_qs(urlsplit(sent.value.url).query)["boxes"]
    return [float(edge) for edge in boxes.split(";")[index].split(",")]


def numbers(locator):
    return [int(number) for number in re.findall(r"\d+", locator.text_content())]


def test_a_chosen_photo_is_outlined_listed_and_tilted(open_page, server, scene_photo, scene, violations):
    page = open_page()
    page.get_by_role("link", name="Look").click()
    assert violations(page, "look-empty") == []
    with page.expect_file_chooser() as chooser:
        press(page, "Choose a file")
    chooser.value.set_files(scene_photo.path)
    expect(page.locator(".photo .outline")).to_have_count(len(scene_photo.truths))
    capacity_ml = scene["containers"][GLASS]["capacity_ml"]
    expect(page.locator(".found li").first).to_contain_text(f"Holds about {capacity_ml:.0f} mL")
    assert violations(page, "look-found") == []

    tab(page, "Tilt")
    page.get_by_role("slider").fill("70")
    left_ml = scene["tilts"][GLASS]["liquid_ml"][70]
    expect(page.locator("output.tilt")).to_contain_text(f"At 70°, about {left_ml:.0f} mL remains")
    page.get_by_role("slider").press("End")
    expect(page.locator("output.tilt")).to_contain_text("At 180°, about 0 mL remains")
    assert not list((server.home / "tmp").glob("ullage-*"))


def test_known_sizes_add_up_and_leave_the_questions_as_they_were(open_photo, post, scene_photo, violations):
    page = open_photo()
    tab(page, "Fit")
    page.get_by_label("Pour all of").select_option(str(TUMBLER))
    page.get_by_role("combobox", name="into").select_option(str(GLASS))
    tab(page, "Tilt")
    page.get_by_label("Container to tilt").select_option(str(TUMBLER))
    page.get_by_role("slider").fill("60")

    tab(page, "Size")
    give_size(page, "20", "mm")
    expect(page.locator(".scene .error")).to_contain_text("20 mm")
    assert not re.search(r"[:_=]", page.locator(".scene .error").text_content())
    expect(corrections(page)).to_have_count(0)
    give_size(page, "20,2", "cm")
    expect(corrections(page)).to_have_count(1)
    page.get_by_label("Measured container").select_option(str(TUMBLER))
    give_size(page, "250", "ml", "Capacity to the brim")
    expect(page.locator("output.capacity")).to_contain_text("Holds 250 mL")
    assert violations(page, "look-size") == []

    _, measured = post("look?height=202mm&capacity=2=250ml", scene_photo.path)
    tab(page, "Tilt")
    left_ml = measured["tilts"][TUMBLER]["liquid_ml"][60]
    expect(page.locator("output.tilt")).to_contain_text(f"At 60°, about {left_ml:.0f} mL remains")
    tab(page, "Fit")
    fit = measured["fits"][TUMBLER][GLASS]
    expect(page.locator("output.fit")).to_contain_text("Yes, it fits")
    assert numbers(page.locator("output.fit")) == pytest.approx(
        [fit["margin_ml"], *fit["margin_range_ml"]], abs=0.51
    )

    press(page, "Undo: Depth inside")
    expect(corrections(page)).to_have_text([re.compile("Capacity to the brim .* 250 mL")])
    tab(page, "Found")
    expect(page.locator(".found li").first).not_to_contain_text("your measure")


def test_on_a_phone_two_taps_and_a_word_settle_a_fit_on_the_screen_that_shows_the_photo(
    open_photo, scene, violations
):
    page = open_photo(**PHONE, color_scheme="dark")
    tab(page, "Fit")
    for index in (TUMBLER, CUP):
        page.touchscreen.tap(*middle(page, scene["containers"][index]))
    answer = page.locator("output.fit")
    expect(answer).to_have_text(re.compile(r"^Can't tell what is in \w+ 2, because it is opaque\.$"))
    for part in (answer, page.locator(".photo")):
        expect(part).to_be_in_viewport(ratio=1)
    press(page, "2 is empty")
    expect(answer).to_contain_text(re.compile(r"about \d+ mL \(\d+\sto\s\d+\) to spare"))
    expect(page.get_by_role("tab", name="Fit")).to_be_focused()
    assert violations(page, "look-phone-fit") == []
    press(page, "Undo")
    expect(answer).to_contain_text("because it is opaque")


def test_a_capped_container_is_drawn_shut_with_its_content_and_pours_once_opened(
    open_photo, scene, violations
):
    page = open_photo()
    tab(page, "Correct")
    press(page, "It has a lid")
    expect(page.locator("output.content")).to_contain_text("It has a lid or a cap on")
    assert violations(page, "look-correct") == []
    tab(page, "Tilt")
    page.get_by_role("slider").fill("120")
    expect(page.locator("output.tilt")).to_contain_text("With that off, at 120°, about 0 mL remains")
    expect(page.locator(".tilted .lid")).to_have_count(1)
    assert page.locator(".tilted .water").bounding_box()["height"] > 20
    assert violations(page, "look-capped") == []
    press(page, "Open glass 1")
    expect(page.locator("output.tilt")).to_contain_text("At 120°, about 0 mL remains")
    expect(page.locator(".tilted .lid")).to_have_count(0)
    expect(page.locator(".tilted .water")).to_be_hidden()


def test_a_container_is_removed_drawn_again_and_adjusted_and_each_is_undone(open_photo, scene, violations):
    page = open_photo()
    found = page.locator(".found li")
    before = found.all_text_contents()
    tab(page, "Correct")
    page.get_by_role("button", name="Remove it").dblclick()
    expect(corrections(page)).to_have_count(1)
    tab(page, "Found")
    expect(found.locator("strong")).to_have_text([re.compile(" 2$"), re.compile(" 3$")])

    x1, y1, x2, y2 = scene["containers"][GLASS]["box"]
    press(page, "Add a container")
    drag(page, 20, 20, 200, 22)
    assert "too small" in page.get_by_role("button", name="Use this box").evaluate(
        "self => self.validationMessage"
    )
    drag(page, x2, y2 - 60, x1, y1)
    assert violations(page, "look-box") == []
    press(page, "Use this box")
    expect(found).to_have_count(3)
    tab(page, "Correct")
    press(page, "Adjust its box")
    drag(page, x2, y2 - 60, x2, y2)
    with page.expect_request("**/api/look?*") as sent:
        press(page, "Use this box")
    assert sent_box(sent, -1) == pytest.approx([x1, y1, x2, y2], abs=3)
    expect(corrections(page)).to_have_count(3)
    fill = numbers(page.locator("output.content"))[0] / 100
    assert fill == pytest.approx(scene["containers"][GLASS]["fill"], abs=0.05)

    press(page, "Undo: Added")
    expect(corrections(page)).to_have_count(1)
    press(page, "Undo: Removed")
    tab(page, "Found")
    expect(found).to_have_text(before)


def test_where_outlines_overlap_the_smaller_takes_the_tap(open_page, scene_photo, scene):
    glass, _, tumbler = scene["containers"]
    around = tumbler | {"outline_px": [[0, 0], [790, 0], [790, 590], [0, 590]]}
    for containers in ([around, glass], [glass, around]):
        page = open_page()
        answer = {"photo": scene | {"containers": containers}}
        page.route("**/api/read?*", lambda route, _, answer=answer: route.fulfill(json=answer))
        page.locator("#files").set_input_files(scene_photo.path)
        page.mouse.click(*on_screen(page, 20, 300))
        page.mouse.click(*middle(page, glass))
        expect(page.locator(".found .picked strong")).to_contain_text(str(containers.index(glass) + 1))


def test_a_finger_drags_a_ruler_over_a_card(open_photo, post, scene_photo, violations):
    page = open_photo(**PHONE)
    tab(page, "Size")
    press(page, "Place a ruler")
    touch = page.context.new_cdp_session(page)
    for kind, pixel in (("touchStart", (520, 560)), ("touchMove", (620, 560)), ("touchMove", (720, 560))):
        x, y = on_screen(page, *pixel)
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    expect(page.locator(".magnifier")).to_be_visible()
    assert violations(page, "look-phone-ruler") == []
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    press(page, "Use this ruler")
    expect(page.locator("output.capacity")).not_to_contain_text("guessed")
    _, measured = post("look?ruler=520,560,720,560=85.6mm", scene_photo.path)
    capacity_ml = measured["containers"][GLASS]["capacity_ml"]
    assert numbers(page.locator("output.capacity"))[0] == pytest.approx(capacity_ml, rel=0.05)
    press(page, "Undo")
    expect(page.locator("output.capacity")).to_contain_text("guessed")
    expect(page.locator(".photo .ruler")).to_have_count(0)


def test_a_box_is_adjusted_by_keyboard_alone_and_the_focus_is_never_lost(open_photo, scene):
    page = open_photo()

    def keys(*names):
        for name in names:
            page.keyboard.press(name)

    page.get_by_role("tab", name="Found").focus()
    keys("End", "ArrowLeft", *["Tab"] * 5, "Enter")
    expect(page.get_by_role("heading", name="Adjust the box of glass 1")).to_be_focused()
    keys("Escape")
    expect(page.get_by_role("button", name="Adjust its box")).to_be_focused()
    keys("Enter", "Tab", "Tab", "Tab", "Enter", "Tab", *["ArrowLeft"] * 5)
    with page.expect_request("**/api/look?*") as sent:
        keys(*["Shift+Tab"] * 3, "Enter")
    x1, *others = scene["containers"][GLASS]["box"]
    assert sent_box(sent, GLASS) == pytest.approx([x1 - 8, *others], abs=1)
    expect(page.get_by_role("button", name="Adjust its box")).to_be_focused()
    page.get_by_role("button", name="Undo").press("Enter")
    expect(page.get_by_role("tab", name="Correct")).to_be_focused()


def test_a_second_drop_joins_the_queue_and_every_file_gets_a_result(open_page, pour_file, violations):
    page, held = open_page(**PHONE), []
    page.route("**/api/read?*", lambda route: held.append(route), times=1)
    markup = "<img src=x onerror=alert(1)>.mp3"
    Image.new("RGB", (200, 150), "white").save(blank := io.BytesIO(), "JPEG")
    with page.expect_request("**/api/read?*"):
        drop(page, ("é & #1.WAV", pour_file.read_bytes()), (markup, b"no sound"))
    drop(page, ("no extension", blank.getvalue()), ("unwanted.jpg", b""))
    press(page, "Close unwanted.jpg")
    expect(page.locator("#progress")).to_have_text("Reading é & #1.WAV, 1 of 3…")
    held[0].continue_()
    expect(page.locator("#progress")).to_have_text("Read 2 of 3 files.")
    expect(page.locator("#results h3")).to_have_text(["no extension", "é & #1.WAV", markup])
    wall, recording, bad = page.locator("#results article").all()
    expect(wall).to_contain_text("No container was found")
    expect(recording).to_contain_text("One pour heard")
    expect(bad.locator(".error")).to_contain_text("It is not a photo, a recording or a video")
    assert page.locator("#results img").count() == 0
    expect(page.get_by_role("button", name="Take a photo")).to_be_visible()
    assert violations(page, "look-phone-files") == []


def test_a_chart_reads_out_the_level_at_the_time_under_the_pointer(open_page, pour_file, steady_pour):
    page = open_page()
    page.evaluate("localStorage.channel = 1")
    page.reload()
    page.locator("#files").set_input_files(pour_file)
    ended = re.search(r"Ended (\d+) mm", page.locator(".found li").text_content())
    assert float(ended[1]) == pytest.approx(steady_pour.air_column_mm[-1], abs=12)

    tick = page.locator(".chart text", has_text=re.compile("^4 s$"))
    tick.hover()
    read_out = page.locator(".read-out")
    time_s, level_mm = map(
        float, re.search(r"At (\S+) s, the level is (\d+) mm", read_out.text_content()).groups()
    )
    assert time_s == pytest.approx(4, abs=0.15)
    levels_mm = steady_pour.air_column_mm
    assert level_mm == pytest.approx(
        levels_mm[len(levels_mm) * 4 * 16_000 // len(steady_pour.samples)], abs=12
    )
    page.get_by_role("slider", name="Time").press("Home")
    expect(read_out).to_contain_text("At 0.1 s")


def test_a_silent_video_is_read_by_eye_once_one_of_its_containers_is_picked(open_page, videos, violations):
    page = open_page()
    page.locator("#files").set_input_files(videos.twins)
    expect(page.locator("#progress")).to_contain_text("Pick the one to watch")
    press(page, "Watch glass 2")
    expect(page.locator("#results")).to_contain_text("Read by eye")
    fill = float(re.search(r"(\d+) % full", page.locator(".read-out").text_content())[1]) / 100
    assert fill == pytest.approx(videos.fill, abs=0.08)
    assert violations(page, "look-video") == []


def test_a_file_past_the_limit_is_refused_unsent(open_page, tmp_path):
    with (tmp_path / "huge.mov").open("wb") as file:
        file.truncate(2_000_000_001)
    page, sent = open_page(), []
    page.on("request", lambda request: sent.append(request.method))
    page.locator("#files").set_input_files(tmp_path / "huge.mov")
    expect(page.locator("#progress")).to_have_text("It is over the limit of 2000 MB.")
    assert "POST" not in sent

"""The real commands in Chromium, whose camera is a film of a rendered face."""

import os
import re
import subprocess
import sys

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from edge_iris.images.pictures import decode_image
from edge_iris.library import match
from edge_iris.site.gallery.eyes import image_file, images_of
from tests.desk.chromium import PATIENCE_MS, chromium
from tests.desk.sitter import eye, face
from tests.site.samples import PASSPHRASE, png

# Keeps hold of the camera's tracks, to tell whether its light would be on.
WATCH_TRACKS = """
const devices = navigator.mediaDevices ?? {};  // A new tab's blank page has none.
const open = devices.getUserMedia;
devices.getUserMedia = async function (wanted) {
  if (window.fault) throw new DOMException("", window.fault);
  const stream = await open.call(this, wanted);
  window.track = stream.getTracks()[0];
  return stream;
};
addEventListener("pageshow", () => addEventListener("pagehide", () => {
  if (window.track) sessionStorage.trackOnLeaving = track.readyState;
}));
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    film = tmp_path_factory.mktemp("camera") / "face.y4m"
    small = cv2.resize(face(left=1, right=2), (800, 300), interpolation=cv2.INTER_AREA)
    luma = (16 + 0.86 * small).astype(np.uint8)
    frames = (np.roll(luma, n, axis=1).tobytes() + b"\x80" * (luma.size // 2) for n in range(20))
    film.write_bytes(b"FRAME\n".join([b"YUV4MPEG2 W800 H300 F5:1 Ip A1:1 C420jpeg\n", *frames]))
    with chromium(
        "--deny-permission-prompts",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={film}",
    ) as browser:
        yield browser


@pytest.fixture
def folder(tmp_path):
    """The command's working, home and temporary folder."""
    (tmp_path / "folder").mkdir()
    return tmp_path / "folder"


@pytest.fixture
def open_page(browser, folder):
    context, commands, errors = browser.new_context(), [], []
    context.set_default_timeout(PATIENCE_MS)
    context.add_init_script(WATCH_TRACKS)
    context.on("weberror", lambda error: errors.append(error.error))

    def start(*arguments):
        command = [sys.executable, "-c", "from edge_iris.cli.main import main; main()", *arguments]
        settings = os.environ | dict.fromkeys(("HOME", "TMPDIR"), str(folder))
        commands.append(subprocess.Popen(command, stdout=subprocess.PIPE, cwd=folder, env=settings))
        page = context.new_page()
        page.goto(re.search(r"http://127.0.0.1:\d+/", commands[0].stdout.readline().decode())[0])
        return page

    yield start
    context.close()
    for command in commands:
        command.kill()
        command.communicate()
    assert errors == []


def press(page, name):
    page.get_by_role("button", name=name).press("Enter")


def test_trying_by_keyboard_in_a_narrow_window_writes_nothing(open_page, folder):
    page = open_page("try")
    page.set_viewport_size({"width": 320, "height": 640})
    advice, newest = page.locator(".advice"), page.locator(".outcomes li").first
    press(page, "Start the camera")
    expect(advice).to_contain_text("The camera was refused")
    page.context.grant_permissions(["camera"])
    for fault, words in [("NotFoundError", "No camera was found"), ("NotReadableError", "is busy")]:
        page.evaluate("name => window.fault = name", fault)
        press(page, "Start the camera")
        expect(advice).to_contain_text(words)
    page.evaluate("window.fault = null")

    press(page, "Enrol from the camera")
    expect(newest).to_contain_text("From 5 images")
    page.keyboard.press("Enter")  # The focus has moved on to the next step.
    expect(newest).to_contain_text(re.compile(r"Same eye.*under the threshold of 0\.4", re.DOTALL))
    stranger = {"name": "<b>.png", "mimeType": "image/png", "buffer": png(3)}
    page.get_by_label("Choose files").set_input_files(stranger)
    expect(newest).to_contain_text(re.compile(r"No match\s*<b>.png"))
    assert page.evaluate("track.readyState") == "ended"
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert list(folder.iterdir()) == []


def test_the_held_eye_is_shown_and_ones_own_picture_replaces_the_rendered_one(open_page):
    page = open_page("try")
    held, outcomes = page.locator("#held"), page.locator(".outcomes li")
    page.locator("form").get_by_role("button", name="Use rendered eyes").click()
    expect(outcomes).to_have_count(3)
    expect(page.locator("form[aria-busy]")).to_have_count(0)
    expect(held).to_contain_text("Rendered eye A")
    mine = {"name": "mine.png", "mimeType": "image/png", "buffer": png(3)}
    page.get_by_label("Choose files").set_input_files(mine)
    expect(held).to_contain_text("mine.png")
    expect(outcomes).to_have_text([re.compile("Enrolled")])
    press(page, "Forget this eye")
    expect(held).to_be_hidden()


def test_the_desk_enrols_unmirrored_frames_and_locking_stops_the_camera(open_page, site):
    page = open_page("desk", str(site.path))
    page.context.grant_permissions(["camera"])
    page.get_by_label("Passphrase").fill(PASSPHRASE)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Enrol", exact=True).first.click()
    page.get_by_role("link", name="Use this computer's camera").click()
    page.get_by_label("Whose eyes").fill("Ada")
    press(page, "Start the camera")
    expect(page.locator(".advice")).to_contain_text("Both eyes passed a fresh try")
    assert page.evaluate("track.readyState") == "ended"
    with page.expect_navigation():
        page.keyboard.press("Enter")

    ada = site.person("Ada")
    stored = {e.side: image_file(site, images_of(site, ada.id, e)[0].record.id) for e in ada.eyes}
    for side, identity in (("left", 1), ("right", 2)):
        assert match(decode_image(stored[side], side), eye(identity, 1)).same_eye

    page.get_by_role("link", name="Ada").click()
    page.get_by_role("link", name="Use this computer's camera").click()
    page.evaluate("delete sessionStorage.trackOnLeaving")
    press(page, "Start the camera")
    expect(page.locator(".advice")).to_contain_text("Good")
    page.evaluate("fetch('/lock', { method: 'POST', redirect: 'manual' })")
    expect(page.get_by_label("Passphrase")).to_be_visible()
    assert page.evaluate("sessionStorage.trackOnLeaving") == "ended"

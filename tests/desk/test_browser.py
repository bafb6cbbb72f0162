"""The desk's real command in a real browser, with the real door at the other end of the stick."""

import json
import re
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest
from playwright.sync_api import expect

from edge_iris.desk.guards import MAX_UPLOAD_BYTES
from edge_iris.protocol.hours import parse_hours
from edge_iris.protocol.rules import Schedule
from edge_iris.site.access import own_rules
from edge_iris.site.access.groups import set_groups
from edge_iris.site.doors.pairing import pair
from edge_iris.site.upkeep.privacy import erase
from tests.desk.chromium import PATIENCE_MS, chromium
from tests.site.judge import admits
from tests.site.samples import PASSPHRASE, UNSEEN_SHOT, enrol, png, shots

DOOR_CONFIG = """
door = { name = "front", key_file = "front.key", state_dir = "state" }
camera = { source = "files", folder = "visitors" }
lock = { driver = "simulated", open_seconds = 0.2 }
liveness = { enabled = false }
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_desk(browser, tmp_path, monkeypatch):
    """Starts `edge-iris desk` on the folder "site", and returns a tab that shows it."""
    monkeypatch.chdir(tmp_path)
    context, desks, requested, errors = browser.new_context(), [], [], []
    context.set_default_timeout(PATIENCE_MS)
    context.on("request", lambda request: requested.append(request.url))
    context.on("weberror", lambda error: errors.append(error.error))

    def start(*options):
        command = [sys.executable, "-c", "from edge_iris.cli.main import main; main()"]
        desk = subprocess.Popen([*command, "desk", "site", *options], stdout=subprocess.PIPE)
        desks.append(desk)
        page = context.new_page()
        page.goto(re.search(r"http://\S+", desk.stdout.readline().decode())[0])
        return page

    yield start
    context.close()
    for desk in desks:
        desk.kill()
        desk.communicate()
    assert errors == []
    assert [url for url in requested if not url.startswith(("http://127.0.0.1:", "data:"))] == []


def save(files):
    for name, data in files:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


def press(page, name):
    page.get_by_role("button", name=name).last.click()


def go(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()
    page.wait_for_load_state()


def download(page, button, folder):
    with page.expect_download() as started:
        press(page, button)
    started.value.save_as(Path(folder, started.value.suggested_filename))


def drop(page, path):
    """Drags a file or folder from the disk onto the page."""
    data = {"items": [], "files": [str(Path(path).absolute())], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    with page.expect_navigation():
        for step in ("dragEnter", "dragOver", "drop"):
            devtools.send(
                "Input.dispatchDragEvent", {"type": step, "x": 600, "y": 300, "data": data}
            )


def at_the_door():
    """Plugs the stick in, sends the visitors, plugs it in again, and says who got in."""

    def door(*words):
        command = [sys.executable, "-m", "edge_iris.door.cli.main", *words, "--config", "door.toml"]
        return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout

    door("courier", "stick")
    events = [json.loads(line) for line in door("run", "--json").splitlines()]
    door("courier", "stick")
    return {e["image"]: e["event"] for e in events if e["event"] in ("unlocked", "denied")}


def unlock(page):
    expect(page.get_by_label("Passphrase")).to_be_focused()
    page.keyboard.type(PASSPHRASE + "\n")
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()


def tab_to(page, name):
    """Tabs until the control that is called `name` has the focus."""
    page.wait_for_load_state()
    called = "() => (document.activeElement.labels?.[0] ?? document.activeElement).textContent"
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate(called).strip() == name:
            return
    pytest.fail(f"Tab never reaches {name}")


def test_the_administrators_day(open_desk):
    page = open_desk()
    main = page.locator("main")
    save([*shots("Zoë Ng/Left", 1, range(3)), *shots("Bo/R", 2), ("eyes/.DS_Store", b"")])
    save([(f"visitors/{name}.png", png(eye, UNSEEN_SHOT)) for eye, name in enumerate("zbx", 1)])
    save([("door.toml", DOOR_CONFIG.encode())])
    save([("staff.csv", "Name;Doors;Consent\r\nZoë Ng;front;03/04/2020\r\nBo;front;".encode())])

    page.get_by_label("Choose a passphrase").fill(PASSPHRASE)
    page.get_by_label("The same again").fill(PASSPHRASE)
    press(page, "Create the site")
    go(page, "Pair a door")
    press(page, "Pair a door")
    page.get_by_label("Name").fill("front")
    download(page, "Pair and save its key", ".")

    go(page, "Enrol")
    drop(page, "eyes")
    expect(main).to_contain_text("5 images enrolled")
    expect(main).to_contain_text("Left eye: 3 good images, enough")
    expect(page.locator(".shots img").first).not_to_have_js_property("naturalWidth", 0)

    go(page, "Roster")
    drop(page, "staff.csv")
    page.get_by_label("3 Apr 2020").check()
    press(page, "Show the preview")
    press(page, "Apply the changes")
    expect(main).to_contain_text("2 changed")

    go(page, "Doors")
    download(page, "Export bundle", "stick")
    expect(main).to_contain_text("Exported, not confirmed")
    assert at_the_door() == {"z.png": "unlocked", "b.png": "unlocked", "x.png": "denied"}
    drop(page, "stick")
    expect(main).to_contain_text("Up to date")

    go(page, "Log")
    expect(page.get_by_role("row").filter(has_text="Zoë Ng")).to_contain_text(["Unlocked"])
    go(page, "Zoë Ng")
    press(page, "Revoke")
    press(page, "Revoke")
    expect(main).to_contain_text("May still be admitted by: front")

    go(page, "Doors")
    download(page, "Export bundle", "stick")
    expect(main).to_contain_text("Zoë Ng (revoked)")
    assert at_the_door() == {"z.png": "denied", "b.png": "unlocked", "x.png": "denied"}
    page.get_by_label("Choose the stick").set_input_files("stick")
    expect(main).to_contain_text("Up to date")
    expect(main).not_to_contain_text("may still admit")


def test_by_keyboard_in_a_narrow_window(site, open_desk):
    pair(site, "front")
    enrol(site, **{"Wolfeschlegelsteinhausenbergerdorff" * 2: 2})
    save([("eye.png", png(1))])
    page = open_desk()
    page.set_viewport_size({"width": 320, "height": 640})
    # Playwright begins to catch choosers a moment after its first listener, which a key can outrun.
    page.on("filechooser", lambda _: None)
    unlock(page)

    def choose(name):
        tab_to(page, name)
        with page.expect_navigation():
            page.keyboard.press("Enter")

    choose("Enrol")
    tab_to(page, "Whose eyes")
    page.keyboard.type("Ada")
    tab_to(page, "Choose files")
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Space")
    with page.expect_navigation():
        chooser.value.set_files("eye.png")
    choose("Ada")
    tab_to(page, "Allow front")
    page.keyboard.press("Enter")
    tab_to(page, "Weekly hours")
    page.keyboard.type("Mon 9-5\n")
    expect(page.get_by_role("alert")).to_contain_text("could be morning or evening")
    expect(page.get_by_label("Weekly hours")).to_have_value("Mon 9-5")
    page.keyboard.press("ControlOrMeta+a")
    with page.expect_navigation():
        page.keyboard.type("Mon 09:00-17:00\n")
    assert list(site.person("Ada").own_rules) == ["front"]

    root = page.url.removesuffix("people/2")
    for path in ("", "people", "people/1", "roster", "doors", "doors/front", "log", "site"):
        page.goto(root + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, path


def test_double_clicks_cancelled_dialogs_and_searching(site, open_desk):
    enrol(site, ada=1)
    set_groups(site, "ada", ["Day", "Lab", "Night"])
    page = open_desk()
    unlock(page)
    go(page, "People")
    with page.expect_navigation():
        page.get_by_role("searchbox").press_sequentially("ad\n")
    expect(page.get_by_role("searchbox")).to_be_focused()
    go(page, "ada")

    # However slow the machine, the second click comes before the next page's timers run.
    page.clock.install(time=0)
    page.clock.pause_at(1000)
    for first, second in (("Suspend", "Resume"), ("Leave Day", "Leave Lab")):
        page.clock.run_for(1000)
        with page.expect_navigation():
            press(page, first)
        page.clock.run_for(300)
        expect(page.get_by_role("button", name=second)).to_be_disabled()
    assert (site.person("ada").status, site.person("ada").groups) == ("suspended", ("Lab", "Night"))
    page.clock.resume()

    press(page, "Rename")
    page.get_by_label("Name", exact=True).fill("a slip")
    page.keyboard.press("Escape")
    press(page, "Rename")
    expect(page.get_by_label("Name", exact=True)).to_have_value("ada")


def test_too_large_a_file_is_not_sent(site, open_desk):
    page = open_desk()
    unlock(page)
    go(page, "Enrol")
    with Path("huge.png").open("wb") as file:
        file.truncate(MAX_UPLOAD_BYTES + 1)
    page.get_by_label("Choose files").set_input_files("huge.png")
    expect(page.get_by_role("alert")).to_contain_text("500 MB")


def test_an_idle_page_goes_back_to_the_lock(site, open_desk):
    page = open_desk("--idle-minutes", "0.05")
    page.get_by_label("Passphrase").fill(PASSPHRASE)
    with page.expect_navigation():
        press(page, "Unlock")
    expect(page.get_by_role("heading", name="The desk is locked")).to_be_visible()


def test_an_erasure_by_command_clears_an_open_page_without_a_click(site, open_desk):
    save(shots("Tove Lund/left", 1, [0]))
    page = open_desk()
    unlock(page)
    go(page, "Enrol")
    drop(page, "eyes")
    expect(page.get_by_role("heading", name="Tove Lund")).to_be_visible()
    picture = page.locator(".shots img").evaluate("image => image.src")
    assert page.request.get(picture).status == 200
    erase(site, ["Tove Lund"])
    expect(page.get_by_role("heading", name="Enrol", exact=True)).to_be_visible()
    assert "Tove Lund" not in page.content()
    assert page.request.get(picture).status == 404


def test_a_visit_is_moved_and_a_bar_lifted_on_the_doors_row(site, open_desk):
    enrol(site, cy=1)
    pair(site, "front")
    own_rules.set_validity(site, "cy", date(2091, 6, 4), date(2091, 6, 4))
    own_rules.allow(site, "cy", "front", Schedule(hours=parse_hours("08:00-18:00")))
    page = open_desk()
    unlock(page)
    go(page, "People")
    go(page, "cy")
    press(page, "Change front")
    for label in ("First day", "Last day"):
        page.get_by_role("dialog").get_by_label(label).fill("2091-07-02")
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    row = page.get_by_role("row", name="front").first
    expect(row).to_contain_text("2 Jul 2091 to 2 Jul 2091")
    press(page, "Keep out")
    expect(row).to_contain_text("Own rule, under the bar: Mon-Sun 08:00-18:00")
    press(page, "Lift bar")
    expect(row).not_to_contain_text("under the bar")
    moments = "2091-06-04 12:00", "2091-07-02 12:00", "2091-07-02 20:00"
    assert admits(site, "cy", *moments) == ["2091-07-02 12:00"]

"""The desk's pages bring themselves up to date in a real browser, and get in nobody's way."""

# ruff: noqa: F811  (fixtures from another folder)

from playwright.sync_api import expect

from edge_iris.door.hardware.pins import Input
from edge_iris.protocol.stick import save_capture
from tests.desk.test_browser import browser, go, open_desk, press  # noqa: F401
from tests.door.running import wait_until
from tests.link.rig import LinkInThread
from tests.site.samples import PASSPHRASE, capture


def unlocked(page):
    page.get_by_label("Passphrase").fill(PASSPHRASE)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Latest changes")).to_be_visible()
    return page


def test_news_arrives_while_someone_types(site, broker, daemon, front, started, open_desk):
    page = unlocked(open_desk())
    go(page, "Doors")
    page.get_by_role("link", name="Manage").focus()
    started(LinkInThread(front))
    expect(page.locator("#doors")).to_contain_text("Online Locked Closed")
    expect(page.get_by_role("link", name="Manage")).to_be_focused()
    expect(page.get_by_role("button", name="Export bundle")).to_be_enabled()

    go(page, "Log")
    page.get_by_label("Person").press_sequentially("half a na")
    daemon.pins.inputs[Input.DOOR_CONTACT] = True
    expect(page.get_by_role("alert")).to_have_text("Alarm at front: forced open.")
    expect(page.locator("#entries")).to_contain_text("Forced open")
    page.keyboard.type("me")
    expect(page.get_by_label("Person")).to_have_value("half a name")

    go(page, "front")
    press(page, "Unlock once")
    page.get_by_role("button", name="Unlock", exact=True).click()
    daemon.events.next("unlocked", "at the desk")
    expect(page.get_by_text('Unlocked "front"')).to_be_visible()

    go(page, "Enrol")
    save_capture(front.config.captures_dir, site.door_key("front"), capture("<i>cy", left=3))
    press(page, "Enrol <i>cy")
    wait_until(lambda: "<i>cy" in front.admits())


def test_a_busy_door_does_not_keep_the_desk_unlocked(broker, front, started, open_desk):
    started(LinkInThread(front)).wait_for_broker()
    page = unlocked(open_desk("--idle-minutes", "0.1"))

    def has_locked():
        front.log("unlocked", "locked")
        page.wait_for_timeout(200)
        return page.url.endswith("/unlock")

    wait_until(has_locked)

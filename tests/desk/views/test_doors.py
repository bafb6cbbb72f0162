from datetime import UTC, datetime

import pytest

from edge_iris.protocol.messages import Log, LogEntry, Receipt, SavedConfig
from edge_iris.protocol.sealing import seal
from edge_iris.site.doors.pairing import pair, set_door
from tests.site.samples import enrol


def stick(site, door, *messages):
    key = site.door_key(door)
    return [(f"USB/edge-iris/{door}/{n}.sealed", seal(key, m)) for n, m in enumerate(messages)]


def receipt(site, door):
    return stick(site, door, Receipt(site.door(door).serial, 0.0))


def test_pairing_saves_the_key_and_never_resets_a_door(clerk, site):
    clerk.send("/doors", name="Büro", zone="berlin")
    assert clerk.saved() == site.door_key("Büro").to_bytes()
    assert "already" in clerk.send("/doors", name="büro", admits="everyone")
    assert clerk.saved() == site.door_key("Büro").to_bytes()
    door = site.door("Büro")
    assert (door.everyone, door.infrared, door.time_zone) == (False, True, "Europe/Berlin")


def test_a_door_is_up_to_date_only_with_its_receipt(clerk, site):
    enrol(site, ada=1)
    pair(site, "back")
    pair(site, "front", everyone=True)
    clerk.open("/doors")
    assert "front Exported, not confirmed" in clerk.send("/doors/front/export")
    assert "front Up to date" in clerk.send("/stick", receipt(site, "front"))

    clerk.send("/people/1/revoke")
    warning = '"front" may still admit 1 person ada (revoked).'
    assert clerk.open("/").startswith(f"Overview {warning}")
    page = clerk.open("/doors")
    assert page.index(warning) < page.index("front Changed") < page.index("back Never")
    assert warning in clerk.send("/doors/front/export")
    assert warning not in clerk.send("/stick", receipt(site, "front"))


def test_a_replaced_key_voids_what_the_old_one_sealed(clerk, site):
    old = pair(site, "front").key.to_bytes()
    stolen = stick(site, "front", SavedConfig("x"))
    clerk.send("/doors/front/replace-key")
    new = clerk.saved()
    assert old != new == site.door_key("front").to_bytes()
    clerk.send("/doors/front/key")
    assert clerk.saved() == new
    assert "0.sealed" in clerk.send("/stick", stolen)
    assert site.door("front").config is None


def test_the_config_comes_back_and_a_door_can_be_removed(clerk, site):
    pair(site, "front")
    assert "No door has written" in clerk.refused("/stick", [("USB/a.txt", b"a")])
    assert "edge-iris" not in clerk.refused("/doors/front/config")
    clerk.send("/stick", stick(site, "front", SavedConfig("[door]")))
    clerk.send("/doors/front/config")
    assert clerk.saved() == b"[door]"
    assert "No doors yet" in clerk.send("/doors/front/remove")


def test_the_overview_keeps_offering_a_removed_doors_empty_bundle(clerk, site):
    enrol(site, ada=1)
    pair(site, "front", everyone=True)
    clerk.send("/doors/front/export")
    clerk.send("/doors/front/remove")
    offered = clerk.saved()
    assert "even those revoked since. Save its empty bundle" in clerk.open("/")
    assert clerk.client.get("/doors/front/empty-bundle").data == offered


def test_settings_change_only_what_was_touched(clerk, site):
    pair(site, "front", everyone=True)
    clerk.open("/doors/front")
    shown = {name: clerk.value(f"{name}-was") for name in ("admits", "camera", "zone")}
    set_door(site, "front", everyone=False)
    form = shown | {f"{name}-was": value for name, value in shown.items()} | {"camera": "visible"}
    clerk.send("/doors/front/settings", **form)
    assert (site.door("front").everyone, site.door("front").infrared) == (False, False)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "abc"),
        ("person=ad", "ac"),
        ("number=2", "b"),
        ("door=lab", "c"),
        ("day=2030-01-02", "bc"),
        ("person=ada&door=front&day=2030-01-01", "a"),
        ("person=nobody", ""),
        ("page=2", "abc"),
        (f"door=lab&page={10**30}", "c"),
    ],
)
def test_the_log_by_person_door_and_day(clerk, site, query, expected):
    def entry(mark, day, person):
        noon = datetime(2030, 1, day, 12, tzinfo=UTC).timestamp()
        return LogEntry(day, noon, "unlocked", person, f"[{mark}]")

    for name in ("ada", "bo"):
        clerk.send("/people", name=name)
    for door in ("front", "lab"):
        pair(site, door, time_zone="UTC")
    files = stick(site, "front", Log((entry("a", 1, "ada"), entry("b", 2, "bo"))))
    files += stick(site, "lab", Log((entry("c", 2, "ada"),)))
    assert "3 log entries" in clerk.send("/stick", files)
    page = clerk.open(f"/log?{query}")
    assert "".join(mark for mark in "abc" if f"[{mark}]" in page) == expected


def test_alarms_are_on_the_overview_and_the_log_saves_as_csv(clerk, site):
    pair(site, "front")
    entries = LogEntry(1, 1.9e9, "alarm", reason="forced"), LogEntry(3, 1.9e9, "denied", count=4)
    assert "1 log entry, which a door dropped" in clerk.send(
        "/stick", stick(site, "front", Log(entries))
    )
    assert "front Alarm Forced" in clerk.open("/")
    assert "4 times" in clerk.open("/log?event=denied")
    rows = clerk.client.get("/log.csv?event=gap").text.splitlines()
    assert [row.split(",")[2] for row in rows] == ["event", "gap"]


def test_every_bundle_goes_to_a_stick_at_once(clerk, site, tmp_path):
    for door in ("front", "lab"):
        pair(site, door)
    assert "no folder at" in clerk.refused("/bundles", folder=str(tmp_path / "usb"))
    assert site.door("front").exported_at is None
    (tmp_path / "usb").mkdir()
    assert "on the site's own disk" in clerk.send("/bundles", folder=str(tmp_path / "usb"))
    assert sorted(path.stem for path in (tmp_path / "usb").iterdir()) == ["front", "lab"]

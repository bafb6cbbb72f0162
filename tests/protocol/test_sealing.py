import pytest

from edge_iris.protocol import sealing, stick
from edge_iris.protocol.keys import SiteKeys
from edge_iris.protocol.messages import Capture, CapturedImage, Log, LogEntry, Receipt, SavedConfig
from edge_iris.protocol.sealing import SealError, seal, unseal
from tests.site.samples import write_back

CAPTURE = Capture("Alice Example", 1.5, (CapturedImage("left", b"a picture"),))
LOG = Log((LogEntry(1, 2.0, "unlocked", "Alice Example"),))


@pytest.mark.parametrize(
    "message", [CAPTURE, Receipt(7, 1.0), Receipt(None, 1.0, "why"), LOG, SavedConfig("x")]
)
def test_the_site_opens_a_message_and_learns_which_door_sealed_it(site_keys, key, message):
    data = seal(key, message)
    assert unseal(data, "f", site_keys, [site_keys.door_key("back"), key]) == (key, message)
    assert b"Alice" not in data


def test_a_change_to_any_byte_or_a_cut_is_refused(site_keys, key):
    data = seal(key, Receipt(7, 1.0))
    for n in range(len(data)):
        for damaged in (data[:n], data[:n] + bytes([data[n] ^ 1]) + data[n + 1 :]):
            with pytest.raises(SealError):
                unseal(damaged, "f", site_keys, [key])


def test_one_door_cannot_seal_in_anothers_name(site_keys, key):
    class Pretender:
        site_sealing, key_id = key.site_sealing, key.key_id
        secret = site_keys.door_key("back").secret

    with pytest.raises(SealError, match="altered"):
        unseal(seal(Pretender, Receipt(7, 1.0)), "f", site_keys, [key])


def test_other_sites_replaced_keys_and_newer_formats_are_named(site_keys, key, monkeypatch):
    data = seal(key, CAPTURE)
    with pytest.raises(SealError, match="another site"):
        unseal(data, "f", SiteKeys.generate(), [key])
    with pytest.raises(SealError, match="replaced key"):
        unseal(data, "f", site_keys, [site_keys.door_key("front")])
    monkeypatch.setattr(sealing, "SEALED_VERSION", 0)
    with pytest.raises(SealError, match="newer"):
        unseal(data, "f", site_keys, [key])


def test_what_a_door_writes_on_a_stick_is_found_again_and_names_nobody(key, tmp_path):
    capture = stick.save_capture(tmp_path / "door", key, CAPTURE)
    usb = tmp_path / "usb"
    folder = write_back(
        usb, key, receipt=Receipt(1, 0), log=LOG, config=SavedConfig(""), captures=[capture]
    )
    for name in ("FRONT.BUNDLE", "._front.bundle", "holiday.jpg"):
        (usb / name).touch()
    assert stick.find_bundles(usb) == [usb / "FRONT.BUNDLE"]
    assert [path.read_bytes() for path in stick.find_captures(usb)] == [capture.read_bytes()]
    for top in (usb, folder.parent, folder):
        assert [path.stem.split("-")[0] for path in stick.find_reports(top)] == [
            "config",
            "log",
            "receipt",
        ]
    for path in folder.rglob("*.*"):
        assert b"Alice" not in path.name.encode() + path.read_bytes()

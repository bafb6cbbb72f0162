import tracemalloc
from datetime import date

import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol import bundle, header
from edge_iris.protocol.bundle import open_bundle, pack_bundle, read_header, refuse_older
from edge_iris.protocol.keys import DoorKey, SiteKeys
from edge_iris.protocol.refusals import BundleError, Fault
from edge_iris.protocol.rules import Person, Rules, Schedule, WeeklySpan
from edge_iris.protocol.terms import Terms

ZOE = Person(
    "Zoë 李", Rules("Europe/Paris", (Schedule(None, date(2030, 1, 1), (WeeklySpan(0, 60, 120),)),))
)
OWNERS = (ZOE, Person("Bob"), ZOE)
GALLERY = b"three eyes " * 20


def pack(site_keys, key, **changes):
    fields = {"serial": 5, "pipeline_version": 1, "owners": OWNERS, "gallery": GALLERY}
    return pack_bundle(site_keys, key, **fields | changes)


@pytest.fixture
def opened(tmp_path, key):
    def open_bytes(data):
        (tmp_path / "front.bundle").write_bytes(data)
        return open_bundle(tmp_path / "front.bundle", key, 1)

    return open_bytes


def refusal(opened, data):
    with pytest.raises(BundleError) as caught:
        opened(data)
    return caught.value


def test_the_door_gets_what_the_site_packed(site_keys, key, opened):
    found = opened(pack(site_keys, key))
    assert (found.owners, bytes(found.gallery)) == (OWNERS, GALLERY)
    assert (found.header.serial, found.header.people, found.header.eyes) == (5, 2, 3)


def test_an_empty_bundle_is_a_bundle(site_keys, key, opened):
    assert opened(pack(site_keys, key, owners=(), gallery=b"")).owners == ()


def test_names_and_templates_are_encrypted_anew_each_time(site_keys, key):
    one, other = pack(site_keys, key), pack(site_keys, key)
    assert b"Zo\xc3\xab" not in one
    assert b"three eyes" not in one
    assert one[-32:] != other[-32:]


def test_a_change_to_any_byte_reads_as_altered(site_keys, key, opened):
    data = pack(site_keys, key)
    for place in range(len(data)):
        changed = data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]
        assert refusal(opened, changed).fault == Fault.ALTERED, place
    assert refusal(opened, data + b"\0").fault == Fault.ALTERED


def test_a_cut_anywhere_reads_as_cut_short(site_keys, key, opened):
    data = pack(site_keys, key)
    for length in (0, 3, 8, 500, 1023, 1024, 1025, len(data) - 1):
        assert refusal(opened, data[:length]).fault == Fault.CUT_SHORT, length


def test_each_wrong_bundle_is_refused_for_its_own_reason(site_keys, key, opened, monkeypatch):
    other_site = SiteKeys.generate()
    wrong = {
        Fault.OTHER_DOOR: pack(site_keys, site_keys.door_key("back")),
        Fault.OTHER_KEY: pack(site_keys, site_keys.door_key("front")),
        Fault.OTHER_SITE: pack(other_site, other_site.door_key("front")),
        Fault.FORMER_SITE_KEY: pack(other_site, other_site.door_key("front", key.secret)),
        Fault.OTHER_PIPELINE: pack(site_keys, key, pipeline_version=2),
    }
    with monkeypatch.context() as newer:
        newer.setattr(header, "BUNDLE_VERSION", 4)
        wrong[Fault.NEWER_FORMAT] = pack(site_keys, key)
    for fault, data in wrong.items():
        error = refusal(opened, data)
        assert error.fault == fault
        assert fault.value in str(error)


def test_a_doors_own_key_file_is_not_enough_to_make_a_bundle(key, opened):
    assert refusal(opened, pack(SiteKeys.generate(), key)).fault == Fault.ALTERED


def test_a_damaged_secret_is_noticed_before_decrypting(site_keys, key, opened):
    damaged = DoorKey(key.door, key.site_signing, key.site_sealing, bytes(32))
    assert refusal(opened, pack(site_keys, damaged)).fault == Fault.OTHER_KEY


def test_only_a_lower_serial_is_older(site_keys, key, tmp_path):
    (tmp_path / "b").write_bytes(pack(site_keys, key))
    header = read_header(tmp_path / "b", key)
    refuse_older(header, 5, "b")
    with pytest.raises(BundleError, match="older"):
        refuse_older(header, 6, "b")


def test_a_missing_file_is_unreadable(key, tmp_path):
    with pytest.raises(BundleError, match="No such file") as caught:
        open_bundle(tmp_path / "none", key, 1)
    assert caught.value.fault == Fault.UNREADABLE


def test_the_site_writes_no_bundle_that_a_door_would_find_too_large(site_keys, key, monkeypatch):
    monkeypatch.setattr(bundle, "MAX_BUNDLE_BYTES", 100)
    with pytest.raises(EdgeIrisError, match="too many"):
        pack(site_keys, key)


def test_opening_allocates_the_gallery_once(site_keys, key, tmp_path):
    size = 16 * 2**20
    (tmp_path / "b").write_bytes(pack(site_keys, key, gallery=bytes(size)))
    tracemalloc.start()
    try:
        found = open_bundle(tmp_path / "b", key, 1)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert bytes(found.gallery) == bytes(size)
    assert peak < 1.5 * size


class LaterSchedule(Schedule, frozen=True):
    only_with_escort: bool = False


class LaterPerson(Person, frozen=True):
    uses_left: int = 0


class LaterTerms(Terms, frozen=True):
    curfew: bool = False


@pytest.mark.parametrize(
    "later",
    [
        {"owners": [Person("a", Rules("UTC", (LaterSchedule(only_with_escort=True),)))]},
        {"owners": [LaterPerson("a", uses_left=1)]},
        {"terms": LaterTerms(curfew=True)},
    ],
)
def test_a_limit_that_the_door_does_not_know_refuses_the_bundle(site_keys, key, opened, later):
    assert refusal(opened, pack(site_keys, key, **later)).fault == Fault.NEWER_FORMAT


def test_only_a_key_that_the_door_trusts_can_name_a_successor(site_keys, key, opened):
    between, new = SiteKeys.generate(), SiteKeys.generate()
    new_key = new.door_key("front", key.secret)
    data = pack(new, new_key, former_keys=[site_keys, between])
    assert opened(data).header.site_keys == (new_key.site_signing, new_key.site_sealing)
    unvouched = pack(new, new_key, former_keys=[between])
    assert refusal(opened, unvouched).fault == Fault.FORMER_SITE_KEY
    for place in (1024, 1024 + 64):
        refusal(opened, data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])

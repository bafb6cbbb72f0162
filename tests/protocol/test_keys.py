import os

import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.keys import KEY_FILE_START, read_door_key, write_door_key


def test_a_key_file_holds_no_private_key_of_the_site(site_keys, key, tmp_path):
    write_door_key(tmp_path / "k", key)
    read = read_door_key(tmp_path / "k")
    assert read == key
    assert {read.site_signing, read.site_sealing}.isdisjoint({site_keys.signing, site_keys.sealing})
    assert (tmp_path / "k").read_bytes().startswith(KEY_FILE_START)
    assert os.name != "posix" or (tmp_path / "k").stat().st_mode & 0o777 == 0o600


def test_a_key_file_survives_notepad(key, tmp_path):
    (tmp_path / "k").write_bytes(b"\xef\xbb\xbf" + key.to_bytes().replace(b"\n", b"\r\n"))
    assert read_door_key(tmp_path / "k") == key


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-30], "damaged"),
        (lambda text: b"\xff" * 9000, "not a door key"),
        (lambda text: text.replace(b'"version": 2', b'"version": 3'), "newer"),
        (lambda text: text.replace(b'"front"', b'"../up"'), "cannot name a door"),
    ],
)
def test_a_bad_key_file_is_explained(key, tmp_path, change, message):
    (tmp_path / "k").write_bytes(change(key.to_bytes()))
    with pytest.raises(EdgeIrisError, match=message):
        read_door_key(tmp_path / "k")


def test_secrets_stay_out_of_logs(site_keys, key):
    assert repr(key.secret) not in repr(key)
    assert repr(site_keys.signing) not in repr(site_keys)

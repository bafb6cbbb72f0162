"""The reader's thread against libosdp's control panel."""

import binascii
import random
import time

import osdp
import pytest

from edge_iris import __version__
from edge_iris.door.hardware.panel import diagnosis
from edge_iris.door.hardware.panel.messages import NOT_TAKEN, UNCONFIRMED, PanelLink, ReadSettled
from edge_iris.door.hardware.panel.reader import PanelReader
from edge_iris.protocol.card_number import Card
from tests.door.control_panel import KEY, BenchPanel, Cable, as_reader
from tests.door.running import wait_until

ADA, ADA_BITS = Card(12, 3456), "0" + "00001100" + "0000110110000000" + "1"
BOB, BOB_BITS = Card(1, 1), "1" + "00000001" + "0000000000000001" + "0"
OTHER_KEY = bytes(range(1, 17))


class Bench:
    def __init__(self, door, closed_afterwards):
        self.door, self.news, self._keep = door, [], closed_afterwards
        self.cable = closed_afterwards(Cable(as_reader(door)))

    def start_reader(self):
        self.reader = self._keep(PanelReader(self.door.config, self.news.append))

    def start_panel(self, *key, **options):
        self.panel = self._keep(BenchPanel(self.cable, *key, **options))

    def connect(self):
        self.start_reader()
        self.start_panel()
        self.panel.wait_for_reader()
        self.until_fault(None)

    def until_fault(self, words):
        def reported():
            faults = [news.fault for news in self.news if isinstance(news, PanelLink)]
            return faults and (words in (faults[-1] or "") if words else faults[-1] is None)

        wait_until(reported, lambda: self.news)

    def send(self, card, seconds=60):
        """Returns why the read failed, if it did."""
        before = len(self.news)
        self.reader.send(card, time.monotonic() + seconds)
        settled = wait_until(lambda: [n for n in self.news[before:] if isinstance(n, ReadSettled)])
        return settled[0].failure

    def send_until_taken(self, card):
        wait_until(lambda: self.send(card) is None)


@pytest.fixture
def bench(door, closed_afterwards, monkeypatch):
    monkeypatch.setattr(diagnosis, "PATIENCE_SECONDS", 0.8)
    return Bench(door, closed_afterwards)


def test_reads_arrive_in_order_and_never_in_the_clear(bench):
    bench.connect()
    assert [bench.send(card) for card in (ADA, BOB, ADA)] == [None] * 3
    assert bench.panel.cards == [ADA_BITS, BOB_BITS, ADA_BITS]
    assert ADA.wiegand() not in bench.cable.from_reader


def test_a_read_made_while_the_line_is_cut_is_not_delivered_when_it_is_mended(bench):
    bench.connect()
    bench.cable.cut = True
    bench.until_fault("silent")
    assert bench.send(ADA, seconds=0.2) == NOT_TAKEN
    bench.cable.cut = False
    bench.until_fault(None)
    assert bench.send(BOB) is None
    assert bench.panel.cards == [BOB_BITS]


@pytest.mark.parametrize(("key", "empty_reply_bytes"), [(KEY, 15), (None, 9)])
def test_a_read_that_was_lost_on_the_wire_is_not_repeated_late(bench, key, empty_reply_bytes):
    as_reader(bench.door, panel={"secure": bool(key)})
    bench.start_reader()
    bench.start_panel(key)
    assert bench.send(BOB) is None
    bench.cable.longest_heard = empty_reply_bytes
    assert bench.send(ADA, seconds=1.5) == UNCONFIRMED
    bench.cable.longest_heard = 4096
    bench.send_until_taken(BOB)
    assert set(bench.panel.cards) == {BOB_BITS}


def test_noise_makes_up_no_card_and_the_reader_recovers(bench):
    bench.connect()
    bench.cable.noise = 0.05
    failures = [bench.send(ADA, seconds=0.3) for _ in range(6)]
    assert failures.count(None) <= len(bench.panel.cards) <= 6 - failures.count(NOT_TAKEN)
    assert set(bench.panel.cards) <= {ADA_BITS}
    bench.cable.noise = 0
    bench.panel.close()  # After a spoilt reply, this panel would rest for five minutes.
    bench.start_panel()
    bench.send_until_taken(BOB)
    assert set(bench.panel.cards) == {BOB_BITS}


def test_the_same_panel_goes_on_after_a_burst_of_rubbish(bench):
    bench.connect()
    rubbish = random.Random(1)
    for _ in range(30):
        bench.cable.write(b"\xff\x53\x01\x0c\x00" + rubbish.randbytes(rubbish.randrange(300)))
        time.sleep(0.01)
    bench.send_until_taken(ADA)
    assert set(bench.panel.cards) == {ADA_BITS}


def test_a_port_that_is_missing_comes_goes_and_comes_again(bench):
    bench.cable.close()
    bench.start_reader()
    for _ in range(2):
        bench.until_fault("There is no port")
        assert bench.send(ADA, seconds=0.1) == NOT_TAKEN
        bench.cable.plug_in()
        bench.start_panel()
        bench.until_fault(None)
        assert bench.send(BOB) is None
        assert bench.panel.cards == [BOB_BITS]
        bench.panel.close()
        bench.cable.close()


@pytest.mark.parametrize(
    ("panel", "fault"),
    [
        ({"key": OTHER_KEY}, "another key"),
        ({"key": OTHER_KEY, "flags": ()}, "another key"),  # It goes on to the default key.
        ({"key": None}, "secure channel"),
        ({"address": 2}, "not address 1"),
    ],
)
def test_a_panel_that_is_set_up_otherwise_gets_nothing(bench, monkeypatch, panel, fault):
    monkeypatch.setattr(diagnosis, "PATIENCE_SECONDS", 1.5)
    bench.start_reader()
    bench.start_panel(**panel)
    bench.until_fault(fault)
    assert bench.send(ADA, seconds=0.3) == NOT_TAKEN
    assert not bench.panel.cards


def test_a_mended_key_file_is_taken_up(bench):
    key_file = bench.door.config.panel.key_file
    key_file.write_text("30 31 32 33 34 35 36 37 38 39 3A 3B 3C 3D 3E 3F")
    bench.start_reader()
    bench.until_fault("default key")
    key_file.write_text(OTHER_KEY.hex())
    bench.until_fault("silent")
    key_file.write_text(KEY.hex().upper() + "\r\n")
    bench.start_panel()
    for _ in range(20):
        if bench.send(ADA, seconds=1) is None:
            break
        bench.panel.close()  # It met the old key, and would rest for five minutes.
        bench.start_panel()
    assert bench.panel.cards == [ADA_BITS]


def test_clear_text_when_asked_for(bench):
    as_reader(bench.door, panel={"secure": False})
    bench.start_reader()
    bench.start_panel(None)
    assert bench.send(ADA) is None
    assert bench.panel.cards == [ADA_BITS]
    assert ADA.wiegand() in bench.cable.from_reader


def test_the_panel_cannot_move_the_reader_to_a_key_that_it_would_forget(bench):
    bench.connect()
    bench.panel.order(osdp.commands.Keyset(data=OTHER_KEY))
    time.sleep(0.5)
    bench.panel.close()
    bench.start_panel(KEY)
    bench.send_until_taken(ADA)
    assert ADA_BITS in bench.panel.cards


def test_tamper_reaches_the_panel_even_if_it_was_over_before_the_panel_came(bench):
    bench.start_reader()
    bench.reader.set_tamper(True)
    bench.reader.set_tamper(False)
    bench.start_panel()
    wait_until(lambda: bench.panel.tampers == [True, False])
    bench.reader.set_tamper(True)
    wait_until(lambda: bench.panel.tampers == [True, False, True])
    bench.panel.close()
    bench.start_panel()
    wait_until(lambda: bench.panel.tampers == [True])
    bench.panel.order(osdp.commands.Status(type=osdp.StatusReportType.Local))
    wait_until(lambda: bench.panel.tampers == [True, True])


def exchange(cable, command):
    """Sends one raw frame, and returns the reply without its leading mark."""
    cable.from_reader = b""

    def whole_reply():
        cable.read(4096)
        reply = cable.from_reader.removeprefix(b"\xff")
        return len(reply) > 4 and len(reply) == reply[2] and reply

    cable.write(b"\xff" + bytes.fromhex(command))
    return wait_until(whole_reply)


def test_a_reply_has_the_kind_of_check_that_its_command_had_and_names_the_reader(bench):
    as_reader(bench.door, panel={"secure": False})
    bench.start_reader()
    bench.until_fault("silent")
    identity = exchange(bench.cable, "53 01 08 00 00 61 00 43")  # osdp_ID, with a checksum.
    assert (identity[4], identity[5], len(identity), sum(identity) % 256) == (0, 0x45, 19, 0)
    assert identity[6:9].hex("-") == "02-45-49"
    assert any(identity[11:15])
    assert ".".join(map(str, identity[15:18])) == __version__
    assert exchange(bench.cable, "53 01 07 00 01 60 44").hex(" ") == "53 81 07 00 01 40 e4"
    poll = bytes.fromhex("53 01 08 00 06 60")
    poll += binascii.crc_hqx(poll, 0x1D0F).to_bytes(2, "little")
    assert exchange(bench.cable, poll.hex()).hex(" ") == "53 81 08 00 06 40 6a 60"

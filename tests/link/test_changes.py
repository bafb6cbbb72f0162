"""Changes reach the door unaided, which is judged by the bundle that the door then holds."""

import io
import os
import subprocess
import zipfile
from contextlib import closing

from edge_iris.cli import changes
from edge_iris.door.exchange.installed import install_bundle, open_installed, signed_header
from edge_iris.protocol.keys import write_door_key
from edge_iris.protocol.stick import save_capture
from edge_iris.site.doors import export as export_module
from edge_iris.site.doors import inbox
from edge_iris.site.doors.export import export_to_file
from edge_iris.site.doors.pairing import pair
from edge_iris.site.doors.stick import read_folder
from edge_iris.site.upkeep.privacy import export_person
from tests.door.running import wait_until
from tests.link.rig import HOST, PC_COMMAND, LinkInThread, Meddler, Mosquitto
from tests.site.doors.doorside import Doorside, standing
from tests.site.samples import capture, enrol

UP_TO_DATE = "up to date", set(), None


def test_a_loss_and_a_gain_go_at_once(site, broker, front, started, run):
    started(LinkInThread(front)).wait_for_broker()
    said = run("revoke site bob").out
    assert front.admits() == {"ada"}
    assert "Confirmed by: front." in said
    assert "may still admit" not in said

    run("reinstate site bob")
    wait_until(lambda: front.admits() == {"ada", "bob"})
    assert "online, but its daemon is not running" in run("sync site").out
    assert (front.admits(), standing(site)) == ({"ada", "bob"}, UP_TO_DATE)
    assert site.door("front").config == front.config_file.read_text()


def test_every_kind_of_loss_goes_at_once(site, broker, front, started, run, tmp_path):
    enrol(site, cat=3, dan=4, eve=5)
    started(LinkInThread(front)).wait_for_broker()
    run("sync site --wait 60")
    (tmp_path / "roster.csv").write_text("name,status\ndan,revoked\n")
    left = {"ada", "bob", "cat", "dan", "eve"}
    for line, name in (
        ("suspend site ada", "ada"),
        ("disallow site bob front", "bob"),
        ("erase site cat --yes", "cat"),
        ("roster import site roster.csv --yes", "dan"),
        ("valid site eve --until 2020-01-01", "eve"),
    ):
        assert "Confirmed by: front." in run(line).out
        left.remove(name)
        assert front.admits() == left

    # Nobody is left to lose anything, but the door may have open hours.
    run("lockdown site")
    assert signed_header(front.config).lockdown
    run("holiday add site 2091-06-04")
    assert len(open_installed(front.config).terms.calendar.holidays) == 1


def test_a_door_that_was_off_gets_the_newest_with_the_pc_off(site, broker, front, started, run):
    run("suspend site ada")
    said = run("revoke site bob").out
    assert "may still admit them: front" in said
    assert "Confirmed" not in said
    broker.close()  # A crash.
    broker.start()
    started(LinkInThread(front))
    wait_until(lambda: front.admits() == set())
    assert standing(site)[1] == {"ada", "bob"}
    run("sync site --wait 60")
    assert standing(site) == UP_TO_DATE


def test_with_the_broker_down_the_change_is_saved_and_says_so(site, broker, front, started, run):
    started(LinkInThread(front)).wait_for_broker()
    broker.close()
    said = run("revoke site bob").out
    assert f"saved, but was not sent. Cannot use the broker mqtts://127.0.0.1:{broker.port}" in said
    assert "may still admit them: front" in said
    assert "Connection refused" in run("sync site", fails=True).err
    broker.start()
    run("sync site --wait 60")
    assert front.admits() == {"ada"}


def test_a_new_door_joins_a_running_broker_and_a_loss_spares_it(
    site, broker, front, started, run, tmp_path
):
    back = Doorside(tmp_path / "back", key := pair(site, "back").key)
    back.configure(door={"name": "back"})
    write_door_key(back.config.door.key_file, key)
    run("allow site ada back")
    for door in (front, back):
        started(LinkInThread(door))
    failed = run("sync site", fails=True)
    assert "its first goes by stick" in failed.out
    assert "back" in failed.err

    export_to_file(site, "back", tmp_path / "back.bundle")
    install_bundle(tmp_path / "back.bundle", back.config)
    run("sync site --wait 60")
    serial = site.door("back").serial
    run("revoke site bob")
    assert (front.admits(), back.admits(), site.door("back").serial) == ({"ada"}, {"ada"}, serial)


def test_the_link_does_not_outdate_a_stick_on_its_way(site, broker, front, started, run):
    started(LinkInThread(front)).wait_for_broker()
    enrol(site, cat=3)
    stick = front.stick(site)
    run("sync site --wait 60")
    assert "cat" in front.admits()
    read_folder(site, front.plug(stick))
    assert (front.problems, standing(site)) == ([], UP_TO_DATE)
    run("sync site --wait 60")


def test_the_broker_keeps_one_bundle_a_door_and_none_for_a_replaced_key(
    site, open_broker, front, started, run
):
    meddler, old = started(Meddler(open_broker.port)), site.door_key("front").key_id.hex()
    started(LinkInThread(front)).wait_for_broker()
    run("suspend site ada")
    run("suspend site bob")
    assert sorted(topic.split("/")[3] for topic in meddler.retained()) == ["offer", "part"]
    run("door replace-key site front --out new.key")
    assert not [topic for topic in meddler.retained() if old in topic]


def test_a_door_whose_bundle_is_damaged_finds_its_broker_and_gets_another(
    site, broker, front, started, run
):
    with closing(LinkInThread(front)):
        run("sync site --wait 60")
    front.config.bundle_file.write_bytes(b"rot")
    started(LinkInThread(front)).wait_for_broker()
    run("sync site --wait 60")
    assert (front.admits(), standing(site)) == ({"ada", "bob"}, UP_TO_DATE)


def test_a_bundle_that_the_door_refuses_is_reported_with_its_reason(
    site, broker, front, started, run, monkeypatch
):
    started(LinkInThread(front)).wait_for_broker()
    run("sync site --wait 60")
    export = export_module.pack_bundle
    monkeypatch.setattr(
        export_module, "pack_bundle", lambda *a, **k: export(*a, **k | {"pipeline_version": 99})
    )
    said = run("revoke site bob").out
    assert "made by another pipeline" in said
    assert "may still admit them: front" in said
    assert front.admits() == {"ada", "bob"}
    assert not (front.config.door.state_dir / "incoming.bundle").exists()


def test_a_command_that_is_repeated_after_an_outage_is_sent(site, broker, front, started, run):
    started(LinkInThread(front)).wait_for_broker()
    broker.close()
    run("lockdown site")
    again = run("lockdown site")
    assert "was not sent" in again.out
    assert "may still admit: ada" in again.out + again.err
    broker.start()
    wait_until(lambda: "Confirmed by: front" in run("lockdown site").out)
    assert signed_header(front.config).lockdown
    assert "No door needs a new bundle" in run("lockdown site").out


def test_a_loss_is_sent_though_nobody_reads_the_output(site, broker, front, started, run):
    started(LinkInThread(front))
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as unread:
        subprocess.run([*PC_COMMAND, "revoke", "site", "bob"], stdout=unread, stderr=unread)
    wait_until(lambda: front.admits() == {"ada"})


def test_a_broker_that_the_site_leaves_keeps_no_bundle(
    site, open_broker, front, started, run, tmp_path
):
    started(LinkInThread(front)).wait_for_broker()
    new = started(Mosquitto.plain(tmp_path))
    first, second = (started(Meddler(each.port)) for each in (open_broker, new))
    run("suspend site bob")
    assert first.retained()
    run(f"link site mqtt://{HOST}:{new.port}")
    run("sync site --wait 60")
    wait_until(lambda: run("sync site") and not site.settings.link.former)
    assert not first.retained()
    run("suspend site ada")
    assert second.retained()
    run("link site --off")
    assert not second.retained()


def test_any_later_change_sends_what_an_outage_held_back(site, broker, front, started, run):
    broker.close()
    run("holiday add site 2091-06-04")
    broker.start()
    run("group add site Staff")
    started(LinkInThread(front))
    wait_until(lambda: open_installed(front.config).terms.calendar.holidays)


def test_a_large_sites_gains_go_in_the_background(site, broker, front, started, run, monkeypatch):
    started(LinkInThread(front)).wait_for_broker()
    monkeypatch.setattr(changes, "_MOST_PEOPLE_SENT_AT_ONCE", 0)
    for name in ("ada", "bob"):
        assert "Confirmed by: front." in run(f"suspend site {name}").out
    for name in ("ada", "bob"):
        assert "in the background" in run(f"resume site {name}").out
    wait_until(lambda: front.admits() == {"ada", "bob"} and standing(site) == UP_TO_DATE)


def test_a_linked_door_is_emptied_before_it_is_removed(site, broker, front, started, run):
    started(LinkInThread(front)).wait_for_broker()
    assert "confirmed that it admits nobody" in run("door remove site front --yes").out
    assert (front.admits(), signed_header(front.config).lockdown) == (set(), True)


def test_a_door_that_was_off_at_its_removal_is_emptied_later(site, broker, front, started, run):
    said = run("door remove site front --yes").out
    assert "goes on admitting ada, bob" in said
    assert "lose" not in said
    assert "still admits people" in run("status site").out
    run("export site front --out front.bundle")
    by_stick = install_bundle(site.path.with_name("front.bundle"), front.config, dry_run=True)
    assert by_stick.header.people == 0
    broker.forget()
    run("sync site")
    started(LinkInThread(front))
    wait_until(lambda: front.admits() == set())


def test_waiting_captures_outlast_their_doors_key_and_are_exported(site, broker, front, run):
    save_capture(front.config.captures_dir, site.door_key("front"), capture("cy", left=3))
    with closing(LinkInThread(front)):
        run("sync site --wait 60")
    assert "still wait" in run("door replace-key site front --out new.key").out
    run("door remove site front --yes")
    run("add site cy")
    names = zipfile.ZipFile(io.BytesIO(export_person(site, "cy"))).namelist()
    assert sum(name.startswith("captures/") for name in names) == 2
    run("enroll site site/captures")
    assert (len(site.person("cy").eyes), inbox.waiting(site)) == (1, [])

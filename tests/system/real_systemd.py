"""One door's life under real systemd, udev and gpiod, in qemu. The tests build on each other."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from edge_iris.protocol.sealing import unseal
from edge_iris.simulation.eyes import photograph
from edge_iris.simulation.rooms import render_no_eye
from tests.door.paired import IDENTITIES, PairedDoor
from tests.system.debian import run
from tests.system.virtual_camera import PICTURE, fit_camera, save_picture
from tests.system.virtual_door import (
    CONFIG,
    EXIT_BUTTON,
    LIGHT,
    LOCK,
    UNIT,
    WIRING,
    assert_the_link_runs,
    booted,
    show,
    status,
)

NO_LIVENESS = "liveness.enabled = false  # The virtual camera's picture cannot answer the lights."


@pytest.fixture(scope="module")
def door(sd_card):
    """The site's files, in a folder that only root can read, as a user's home is."""
    door = PairedDoor(sd_card / "root/site")
    door.config_file.write_text(NO_LIVENESS + WIRING)
    for _ in range(2):
        door.export("ada")
    return door


@pytest.fixture(scope="module")
def pi(sd_card, door, tmp_path_factory):
    fit_camera(sd_card, render_no_eye(1, (640, 480)))
    save_picture(photograph(IDENTITIES["ada"], 2), sd_card / "root/ada.jpg")
    shutil.copy(sd_card / PICTURE, sd_card / "root/nobody.jpg")
    with booted(sd_card, tmp_path_factory.mktemp("pi")) as pi:
        yield pi


def wait_for_serial(pi, serial):
    pi.wait_until(f"edge-iris-door status | grep -q 'serial {serial}$'")


def pull_stick(pi):
    """Waits for the courier to end, and returns what it logged."""
    pi.wait_until("! systemctl list-jobs | grep -q courier")
    mounts = pi.run("cat /proc/mounts")
    pi.unplug()
    assert "edge-iris-stick" not in mounts, pi.journal()
    return pi.run("edge-iris-door log --event courier --last 1")


def unlock_then_signal(pi, signal, *settings):
    """The daemon is not restarted, so only ExecStopPost can have moved the pin afterwards."""
    lines = " ".join(["'[Service]'", "Restart=no", *settings])
    folder = f"/run/systemd/system/{UNIT}.service.d"
    pi.run(f"mkdir -p {folder}; printf '%s\\n' {lines} >{folder}/test.conf")
    pi.run(f"systemctl daemon-reload && systemctl start {UNIT} && edge-iris-door unlock --for 1h")
    assert pi.level(LOCK) == 1
    pi.run(f"kill -{signal} {show(pi, 'MainPID')}")
    pi.wait_until(f"systemctl --quiet is-failed {UNIT}")
    pi.run(f"rm -r {folder}; systemctl daemon-reload")


def press_the_exit_button(pi):
    pi.ground(EXIT_BUTTON, closed=True)
    pi.wait_for_level(LOCK, 1)
    pi.ground(EXIT_BUTTON, closed=False)
    pi.wait_for_level(LOCK, 0)


def test_on_a_new_sd_card_the_installer_runs_again_and_the_door_waits_for_setup(pi):
    output = pi.run("cd /root/edge-iris && sudo ./install.sh")
    assert output.splitlines() == ["Edge Iris is installed.", "Next: sudo edge-iris-door setup KEY"]
    assert show(pi, "ActiveState") == "inactive"
    assert pi.run("systemctl show --value --property RuntimeWatchdogUSec") == "14s"


def test_setup_starts_a_ready_locked_door(pi):
    pi.run("cd /root/site && sudo edge-iris-door setup front.key --from door.toml")
    assert show(pi, "ActiveState") == "active"
    assert pi.run(f"stat -c %U /proc/{show(pi, 'MainPID')}") == "edge-iris"
    assert pi.level(LOCK) == 0
    now = status(pi)
    assert now["scanner_ready"]
    assert list(now["faults"]) == ["bundle"]
    assert f"gpio={LOCK}=op,dl,pd" in pi.run("cat /boot/firmware/edge-iris-pins.txt")


def test_setup_pulses_the_lock_of_a_running_door(pi):
    with ThreadPoolExecutor() as pool:
        setup = pool.submit(pi.run, "yes | sudo edge-iris-door setup /root/site/front.key")
        while pi.level(LOCK) != 1:
            assert not setup.done(), setup.result()
            time.sleep(0.01)
    assert "The door is running" in setup.result()
    assert pi.level(LOCK) == 0


def test_a_hangup_during_the_pulse_leaves_the_door_locked_and_running(pi):
    setup = "yes | setsid edge-iris-door setup /root/site/front.key >/tmp/said &"
    pi.run(f"{setup} until grep -q Unlocked /tmp/said; do sleep 0.1; done; kill -HUP -$!; wait")
    assert "Was it locked" not in pi.run("cat /tmp/said")
    assert (show(pi, "ActiveState"), pi.level(LOCK)) == ("active", 0)


def test_the_exit_button_works_with_no_bundle(pi):
    press_the_exit_button(pi)


def test_the_link_runs_in_its_sandbox_with_no_broker(pi):
    assert_the_link_runs(pi)


def test_the_exit_button_works_while_aiming_and_the_camera_comes_back_afterwards(pi):
    pi.run("edge-iris-door aim >/tmp/seen & echo $! >/tmp/aiming")
    pi.wait_until("grep -q 'No eye' /tmp/seen")
    press_the_exit_button(pi)
    pi.run("kill -HUP $(cat /tmp/aiming)")
    pi.wait_until("edge-iris-door log --event aim | grep -q done")


def test_with_a_broken_config_the_door_starts_and_the_exit_button_works(pi):
    pi.run(f"cp -a {CONFIG} /root/good.toml; echo '[[' >>{CONFIG}; systemctl restart {UNIT}")
    try:
        press_the_exit_button(pi)
    finally:
        pi.run(f"cp -a /root/good.toml {CONFIG}; systemctl restart {UNIT}")


def test_other_users_cannot_unlock_or_read_the_key(pi):
    for command in ("edge-iris-door unlock", "cat /etc/edge-iris/door.key"):
        failed, output = pi.attempt(f"sudo -u nobody {command}")
        assert failed
        assert "Traceback" not in output
    assert pi.level(LOCK) == 0


def test_a_stick_that_is_plugged_in_installs_its_bundle_and_gets_a_receipt(pi, door, tmp_path):
    stick = tmp_path / "stick.img"
    run("mkfs.vfat", "-C", stick, "65536")
    run("mcopy", "-i", stick, door.folder / "1.bundle", "::front.bundle")
    pi.plug(stick)
    pi.wait_for_level(LIGHT, 1)
    assert "Installed front.bundle" in pull_stick(pi), pi.journal()
    wait_for_serial(pi, 1)
    run("fsck.vfat", "-n", stick)
    run("mcopy", "-i", stick, "::edge-iris/front/receipt.sealed", tmp_path)
    _, receipt = unseal((tmp_path / "receipt.sealed").read_bytes(), "", door.site, [door.key])
    assert (receipt.serial, receipt.problem) == (1, "")


@pytest.mark.parametrize(("kind", "logged"), [("exfat", "Wrote back"), ("ext4", "FAT32 or exFAT")])
def test_an_exfat_stick_is_served_and_another_kind_is_refused(pi, tmp_path, kind, logged):
    stick = tmp_path / "stick.img"
    run("truncate", "--size=64M", stick)
    run(f"mkfs.{kind}", stick)
    pi.wait_for_level(LIGHT, 0)
    pi.plug(stick)
    pi.wait_for_level(LIGHT, 1)
    assert logged in pull_stick(pi), pi.journal()


def test_an_eye_opens_the_door_from_inside_the_sandbox(pi):
    # The virtual camera's picture is the same lit and unlit, which a door with lights refuses.
    pi.run(f"sed -i 's/^lights.*/camera.iris_pixels = 177/' {CONFIG}")
    pi.run(f"cp /root/ada.jpg /{PICTURE}; systemctl --no-block restart {UNIT}")
    pi.wait_for_level(LOCK, 1)
    pi.run(f"cp /root/nobody.jpg /{PICTURE}; systemctl restart {UNIT}")
    assert pi.level(LOCK) == 0
    assert "ada" in pi.run("sudo edge-iris-door log --event unlocked")


def test_without_the_relock_a_killed_daemon_would_leave_the_door_open(pi):
    unlock_then_signal(pi, "KILL", "ExecStopPost=")
    assert pi.level(LOCK) == 1


def test_the_door_is_relocked_after_sigkill(pi):
    unlock_then_signal(pi, "KILL")
    assert (show(pi, "Result"), pi.level(LOCK)) == ("signal", 0)


def test_the_watchdog_ends_a_frozen_daemon_and_the_door_is_relocked(pi):
    unlock_then_signal(pi, "STOP")
    assert (show(pi, "Result"), pi.level(LOCK)) == ("watchdog", 0)


def test_a_killed_daemon_comes_back_and_a_well_one_outlasts_the_watchdog(pi):
    pi.run(f"systemctl start {UNIT}")
    pi.run(f"kill -KILL {show(pi, 'MainPID')}; sleep 2")
    pi.wait_until(f"systemctl --quiet is-active {UNIT}")
    pi.run("sleep 12")
    assert (show(pi, "NRestarts"), show(pi, "ActiveState")) == ("1", "active")


def test_after_a_power_cut_the_door_starts_and_finishes_an_upgrade(pi):
    pi.run(f"cd /opt/edge-iris/current; cp -a {CONFIG} pending.toml; echo '[[' >>{CONFIG}")
    pi.run("cp /root/site/2.bundle /opt/edge-iris/current/pending.bundle && sync")
    pi.cut_power()
    wait_for_serial(pi, 2)
    assert pi.level(LOCK) == 0
    pi.wait_until("! ls /opt/edge-iris/current | grep -q pending")


def test_a_command_under_sudo_leaves_nothing_that_the_daemon_cannot_read(pi):
    pi.run("rm /var/lib/edge-iris/current.bundle; sudo edge-iris-door install /root/site/2.bundle")
    assert pi.run("find /var/lib/edge-iris /run/edge-iris ! -user edge-iris") == ""


def test_a_purge_in_mid_unlock_locks_and_leaves_nothing(pi):
    pi.run("edge-iris-door unlock --for 1h && sudo /root/edge-iris/install.sh --purge")
    assert pi.level(LOCK) == 0
    assert pi.run("find /boot /etc /opt /usr/local /var/lib -name '*edge-iris*'") == ""
    assert pi.attempt("grep edge-iris /etc/passwd /boot/firmware/config.txt") == (1, "")

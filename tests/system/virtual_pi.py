"""An SD card booted in qemu, with a shell, a USB port and pins that can be watched from outside.

Debian's kernel has no gpio-sim. It does have gpio-amdpt, a driver for plain registers in memory,
so an ACPI table puts that chip on a page of the guest's memory, which is a file on the host.
Like a Pi's without strict_gpiod, its outputs stay driven when their process dies.
"""

import mmap
import os
import re
import select
import socket
import struct
import subprocess
import time

from tests.system.debian import chroot, run

CHIP = "AMDIF031:00"
PATIENCE = 900  # Seconds on the host. Emulation on a busy machine is very slow.

_REGISTERS = 0x1000_0000
_DIRECTION, _INPUT, _OUTPUT = 0, 4, 8
_MEMORY = 2**30
_TABLE = f"""
DefinitionBlock ("", "SSDT", 2, "IRIS", "PINS", 1) {{
    Device (\\_SB.PINS) {{
        Name (_HID, "AMDIF031")
        Name (_CRS, ResourceTemplate () {{ Memory32Fixed (ReadWrite, {_REGISTERS:#x}, 0x1000) }})
    }}
}}
"""
_SHELL = """\
[Service]
ExecStart=/bin/sh -c 'stty -echo -onlcr; echo ready; PS1= PS2= exec sh'
Environment=HOME=/root SYSTEMD_PAGER= SYSTEMD_COLORS=0 NO_COLOR=1 TERM=dumb
StandardInput=tty
TTYPath=/dev/ttyS1
"""


class VirtualPi:
    def __init__(self, sd_card, folder):
        self._folder = folder
        self._prepare(sd_card)
        (folder / "memory").touch()
        os.truncate(folder / "memory", _MEMORY)
        with (folder / "memory").open("r+b") as memory:
            self._registers = mmap.mmap(memory.fileno(), 4096, offset=_REGISTERS)
        struct.pack_into("<I", self._registers, _INPUT, 2**32 - 1)  # Every switch is open.
        kernel = f"root=/dev/vda rw console=ttyS0 memmap=4K${_REGISTERS:#x} mitigations=off"
        options = {
            "-machine": "q35,memory-backend=ram",
            "-object": f"memory-backend-file,id=ram,size={_MEMORY},mem-path=memory,share=on",
            "-cpu": "Nehalem",  # The oldest that the wheels run on, and the quickest to emulate.
            # The guest's clock counts instructions, so a busy host trips none of its time limits.
            "-icount": "shift=0,sleep=on",
            "-kernel": sd_card / "vmlinuz",
            "-initrd": sd_card / "boot/qemu.initrd",
            "-append": kernel,
            "-acpitable": "file=pins.aml",
            "-drive": "file=card.img,format=raw,if=virtio,cache=unsafe",
            "-display": "none",
            "-monitor": "unix:monitor,server,nowait",
        }
        command = ["qemu-system-x86_64", "-nodefaults", "-device", "qemu-xhci"]
        command += ["-device", "i6300esb", "-serial", "file:console.log", "-serial", "stdio"]
        command += [word for option in options.items() for word in option]
        self._qemu = subprocess.Popen(
            command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )

    def wait_for_boot(self):
        self._read_until(rb"ready\n")
        self.attempt("systemctl is-system-running --wait; udevadm settle")

    def attempt(self, script):
        """The exit status and the output of one line of shell, run as root."""
        self._qemu.stdin.write(f"( {script} ) </dev/null 2>&1; echo ended=$?\n".encode())
        found = self._read_until(rb"(?s)(.*)ended=(\d+)\n")
        return int(found[2]), found[1].decode(errors="replace").strip()

    def run(self, script):
        status, output = self.attempt(script)
        assert status == 0, f"{script}\n{output}\n{self.journal()}"
        return output

    def wait_until(self, condition):
        self.run(f"for _ in $(seq 40); do {condition} && exit; sleep 1; done; exit 1")

    def journal(self):
        return self.attempt("journalctl --unit '*edge*iris*' --output short-monotonic -n 30")[1]

    def level(self, pin):
        """1 or 0 if the guest drives `pin`, else None."""
        direction, output = (
            struct.unpack_from("<I", self._registers, at)[0] for at in (_DIRECTION, _OUTPUT)
        )
        return output >> pin & 1 if direction >> pin & 1 else None

    def wait_for_level(self, pin, level):
        deadline = time.monotonic() + PATIENCE
        while self.level(pin) != level:
            assert time.monotonic() < deadline, f"GPIO {pin} is not {level}\n{self.journal()}"
            time.sleep(0.01)

    def ground(self, pin, closed):
        struct.pack_into("<I", self._registers, _INPUT, (2**32 - 1) ^ closed << pin)

    def plug(self, image):
        self._monitor(f"drive_add 0 id=disk,if=none,format=raw,file={image}")
        self._monitor("device_add usb-storage,id=stick,drive=disk,removable=on")

    def unplug(self):
        self._monitor("device_del stick")
        self.wait_until("test ! -e /dev/sda")

    def cut_power(self):
        self._monitor("system_reset")
        self.wait_for_boot()

    def close(self):
        self._qemu.kill()
        self._qemu.communicate()
        self._registers.close()
        for name in ("memory", "card.img"):
            (self._folder / name).unlink()

    def _prepare(self, sd_card):
        (sd_card / "etc/systemd/system/test-shell.service").write_text(_SHELL)
        (sd_card / "etc/hostname").write_text("door\n")
        (sd_card / "etc/hosts").write_text("127.0.0.1 localhost door\n")
        # Raspberry Pi OS comes with these rules.
        (sd_card / "etc/udev/rules.d/60-pi.rules").write_text(
            'SUBSYSTEM=="gpio", GROUP="gpio", MODE="0660"\n'
            'SUBSYSTEM=="dma_heap", GROUP="video", MODE="0660"\n'
        )
        chroot(
            sd_card,
            "systemctl add-wants multi-user.target test-shell.service\n"
            "systemctl mask getty.target timers.target ldconfig.service\n"
            "systemd-machine-id-setup\n"
            "mktirfs -o /boot/qemu.initrd -m no -M no --include-modules=crc32c_generic,ext4,"
            "virtio_blk $(ls /usr/lib/modules)",
        )
        run("mkfs.ext4", "-q", "-d", sd_card, self._folder / "card.img", "6G")
        (self._folder / "pins.asl").write_text(_TABLE)
        run("iasl", "pins.asl", cwd=self._folder)

    def _monitor(self, command):
        with socket.socket(socket.AF_UNIX) as monitor:
            monitor.connect(str(self._folder / "monitor"))
            monitor.sendall(f"{command}\n".encode())
            heard = b""
            while heard.count(b"(qemu)") < 2:
                heard += monitor.recv(4096)
        assert b"Error" not in heard, heard

    def _read_until(self, pattern):
        heard = b""
        while not (found := re.search(pattern, heard)):
            ready, _, _ = select.select([self._qemu.stdout], [], [], PATIENCE)
            more = self._qemu.stdout.read(65536) if ready else b""
            assert more, f"The guest fell silent. See {self._folder / 'console.log'}\n{heard}"
            heard += more
        return found

"""Debian Trixie, which Raspberry Pi OS is made from: folders to chroot into, boot or emulate."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PROJECT = HERE.parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "edge-iris-system"

RELEASED = "bf3a906"
# With what its MQTT integration imports, which it would otherwise fetch as it starts.
_HOME_ASSISTANT = "homeassistant==2026.12.4", "paho-mqtt==2.1.0", "aiohasupervisor==0.11.0"
_BOOTABLE = (
    "systemd,systemd-sysv,udev,dbus,kmod,linux-image-amd64,tiny-initramfs,python3,tzdata,"
    "ca-certificates,passwd,sudo"
)
# The Raspberry Pi's archive has picamera2 and Debian's has not, so it is packed here from PyPI.
_PICAMERA2_WHEELS = "picamera2 av OpenEXR simplejpeg videodev2"
_PICAMERA2_CONTROL = """\
Package: python3-picamera2
Version: 0
Architecture: amd64
Maintainer: Edge Iris tests
Depends: libcamera-ipa, python3-jsonschema, python3-libarchive-c, python3-libcamera, python3-numpy,
 python3-piexif, python3-pil, python3-prctl, python3-tqdm
Description: picamera2, from its wheel
"""
# In namespaces of its own, so that neither a mount nor a process outlives the command.
_ENTER = """
root=$1 && shift
mount -t proc proc "$root/proc"
for file in /etc/resolv.conf /etc/hosts /etc/ssl/certs/ca-certificates.crt; do
    touch "$root$file" && mount --bind -o ro "$file" "$root$file"
done
exec chroot "$root" "$@"
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


def uv(*arguments):
    return run(sys.executable, "-m", "uv", "--no-python-downloads", *arguments, cwd=PROJECT)


def chroot(root, script):
    namespaces = "unshare", "--mount", "--pid", "--fork"
    enter = "sh", "-ec", _ENTER, "enter", root
    path = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "HOME": "/root", "TMPDIR": "/tmp"}
    return run(*namespaces, *enter, "sh", "-ec", script, env=os.environ | path)


def released_sd_card():
    """An SD card on which the first release's install.sh has run. Copy it before changing it."""

    def build(root):
        _fresh_sd_card(root)
        (released := root / "root/released").mkdir()
        git = "git", "-c", f"safe.directory={PROJECT}", "-C", PROJECT
        run(*git, "archive", "--output", archive := root / "tmp/released.tar", RELEASED)
        run("tar", "--extract", "--file", archive, "--directory", released)
        archive.unlink()
        chroot(root, "/root/released/install.sh; apt-get clean")

    shim = (HERE / "picamera2_shim.py").read_bytes()
    return _cached((RELEASED, _BOOTABLE, _PICAMERA2_WHEELS, _PICAMERA2_CONTROL, shim), build)


def _fresh_sd_card(root):
    """Fill `root` with as much of a new Raspberry Pi OS SD card as the installer meets."""
    run("cp", "--archive", _bootstrap("--variant=apt", f"--include={_BOOTABLE}"), root)
    (root / "boot/firmware").mkdir()
    (root / "boot/firmware/config.txt").write_text("arm_64bit=1\n\n[cm5]\ndtoverlay=dwc2\n")
    _offer_picamera2(root)


def aarch64_sysroot():
    root = _bootstrap(
        "--variant=extract", "--architectures=arm64", "--include=python3.13,libstdc++6,tzdata"
    )
    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")
    # onnxruntime picks its kernels by this file, and would otherwise read the host's.
    (root / "proc").mkdir(exist_ok=True)
    (root / "proc/cpuinfo").write_text(
        "".join(
            f"processor\t: {number}\nFeatures\t: fp asimd evtstrm crc32 cpuid\n"
            "CPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x0\n"
            "CPU part\t: 0xd08\nCPU revision\t: 3\n\n"
            for number in range(os.cpu_count())
        )
    )
    return root


def _bootstrap(*options):
    fast = "--dpkgopt=force-unsafe-io", "--format=directory"
    return _cached(
        options, lambda root: run("mmdebstrap", *options, *fast, "trixie", root, *_mirror())
    )


def home_assistant():
    """The Python of a real Home Assistant, which needs a newer one than the project does."""

    def build(root):
        python = os.environ.get("HOME_ASSISTANT_PYTHON", "python3.14")
        assert shutil.which(python), "Install python3.14, or name it in HOME_ASSISTANT_PYTHON."
        uv("venv", "--python", shutil.which(python), root)
        uv("pip", "install", "--python", root / "bin/python", *_HOME_ASSISTANT)

    return _cached(_HOME_ASSISTANT, build) / "bin/python"


def _cached(recipe, build):
    root = CACHE / hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]
    CACHE.mkdir(parents=True, exist_ok=True)
    with root.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # The other process may be building it.
        if not root.exists():
            partial = root.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            build(partial)
            partial.rename(root)
    return root


def _mirror():
    """The one that this machine's apt uses; failing that, mmdebstrap's own choice."""
    if mirror := os.environ.get("DEBIAN_MIRROR"):
        return [mirror]
    return run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()[:1]


def _offer_picamera2(root):
    package, archive = root / "tmp/picamera2", root / "srv/archive"
    target = package / "usr/lib/python3/dist-packages"
    wanted = "--no-deps", "--python-version=3.13", "--only-binary=:all:", "--link-mode=copy"
    uv("pip", "install", *wanted, "--target", target, *_PICAMERA2_WHEELS.split())
    shutil.copy(HERE / "picamera2_shim.py", target)
    start = target / "picamera2/__init__.py"
    start.write_text(
        "import picamera2_shim\npicamera2_shim.before_import()\n"
        f"{start.read_text()}\npicamera2_shim.after_import()\n"
    )
    (package / "DEBIAN").mkdir()
    (package / "DEBIAN/control").write_text(_PICAMERA2_CONTROL)
    archive.mkdir()
    run("dpkg-deb", "-Znone", "--build", package, archive / "picamera2.deb")
    shutil.rmtree(package)
    deb = (archive / "picamera2.deb").read_bytes()
    (archive / "Packages").write_text(
        f"{_PICAMERA2_CONTROL}Filename: ./picamera2.deb\nSize: {len(deb)}\n"
        f"SHA256: {hashlib.sha256(deb).hexdigest()}\n"
    )
    (root / "etc/apt/sources.list.d/pi.list").write_text("deb [trusted=yes] file:/srv/archive ./\n")

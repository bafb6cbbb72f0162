"""What the operating system knows: versions, the Pi, its camera stack, its health and journal."""

import platform
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from edge_iris import __version__

COMMAND_SECONDS = 15.0
JOURNAL_LINES = "2000"

# The daemon prints each event, with the person's name, after the date and time.
_EVENT_LINE = re.compile(r"\]: (\d{4}-\d\d-\d\d \d\d:\d\d|\{\"event\")")


def versions() -> str:
    libraries = sorted({f"{each.name} {each.version}" for each in metadata.distributions()})
    head = f"Edge Iris {__version__}", f"Python {sys.version}", platform.platform(), ""
    return "\n".join([*head, *libraries, "", _file("/etc/os-release")])


def hardware() -> str:
    return "".join(
        [
            _file("/proc/device-tree/model"),
            _file("/sys/class/thermal/thermal_zone0/temp"),
            _output("vcgencmd", "measure_temp"),
            _output("vcgencmd", "get_throttled"),
            _output("uptime"),
            _output("free", "-m"),
            _output("df", "-h", "/", "/run", "/var/lib/edge-iris"),
            _output("findmnt", "--target", "/var/lib/edge-iris"),
            *(
                _file(f"/boot/firmware/{name}.txt")
                for name in ("config", "edge-iris", "edge-iris-pins")
            ),
        ]
    )


def camera_stack() -> str:
    packages = "libcamera*", "python3-libcamera", "python3-picamera2", "rpicam-apps*"
    return _output("dpkg-query", "--show", *packages) + _output("rpicam-hello", "--list-cameras")


def journal() -> str:
    """The door's units and the kernel's warnings. Other units' lines may quote any command."""
    recent = "journalctl", "--no-pager", "--no-hostname", "--lines", JOURNAL_LINES
    text = "".join(
        [
            _output("systemctl", "list-units", "--all", "--no-pager", "edge-iris*"),
            _output("journalctl", "--no-pager", "--list-boots", "--lines", "10"),
            _output(*recent, "--unit", "edge-iris*"),
            _output(*recent, "--priority", "warning", "_TRANSPORT=kernel"),
        ]
    )
    return "\n".join(line for line in text.split("\n") if not _EVENT_LINE.search(line))


def _file(path: str) -> str:
    try:
        text = Path(path).read_text(encoding="utf-8", errors="replace").rstrip("\0\n")
    except OSError as error:
        text = f"Not available: {error.strerror}."
    return f"# {path}\n{text}\n\n"


def _output(*command: str) -> str:
    try:
        text = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=COMMAND_SECONDS,
            check=False,
        ).stdout.rstrip()
    except OSError as error:
        text = f"Not available: {error.strerror}."
    except subprocess.TimeoutExpired:
        text = f"No answer within {COMMAND_SECONDS:g} s."
    return f"$ {' '.join(command)}\n{text}\n\n"

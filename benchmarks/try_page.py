"""Times `edge-iris try` in Chromium, against 10 frames a second at 1280x720 with no growing lag.

    python -m benchmarks.try_page [--seconds 30]

The camera is a rendered film of 30 frames a second, which sways and blinks. The real command and
a browser without a GPU share this machine. A frame's lag runs from taking it off the camera to
drawing its outlines. Needs chromium on the PATH. Exits 1 if a target is missed.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from playwright.sync_api import Page, sync_playwright

from edge_iris.simulation.eyes import render
from edge_iris.simulation.scene import good_scene

SIZE = (1280, 720)
LEAST_FRAMES_A_SECOND = 10
MOST_LAG_GROWTH = 1.25  # The last third's median against the first's.
FILM_FRAMES, BLINK_FRAMES = 90, 4
SCENES = {"one eye": [1], "two eyes": [1, 2], "nobody": []}
RECORD = """() => {
  window.lags = [];
  new PerformanceObserver((list) => lags.push(...list.getEntries().map((each) => each.duration)))
    .observe({ type: "measure" });
}"""


def still(identities: list[int], openness: float) -> NDArray[np.uint8]:
    if not identities:
        blots = np.random.default_rng(0).integers(40, 200, (9, 16), dtype=np.uint8)
        return np.asarray(cv2.resize(blots, SIZE, interpolation=cv2.INTER_CUBIC), np.uint8)
    size = (SIZE[0] // len(identities), SIZE[1])
    scenes = (
        replace(good_scene(each), size=size, centre=(size[0] / 2, 380), openness=openness)
        for each in identities
    )
    return np.hstack([render(scene).image for scene in scenes])


def y4m(identities: list[int]) -> Iterator[bytes]:
    opened, shut, rng = still(identities, 1), still(identities, 0.05), np.random.default_rng(0)
    yield b"YUV4MPEG2 W%d H%d F30:1 Ip A1:1 C420jpeg\n" % SIZE
    for n, turn in enumerate(np.linspace(0, 2 * np.pi, FILM_FRAMES, endpoint=False)):
        sway = np.array([[1, 0, 40 * np.sin(turn)], [0, 1, 15 * np.sin(2 * turn)]])
        picture = shut if n < BLINK_FRAMES else opened
        moved = cv2.warpAffine(picture, sway, SIZE, borderMode=cv2.BORDER_REPLICATE)
        luma = (16 + 0.86 * moved + rng.normal(0, 2, moved.shape)).clip(16, 235).astype(np.uint8)
        yield b"FRAME\n" + luma.tobytes() + b"\x80" * (luma.size // 2)


def measure(page: Page, name: str, seconds: float) -> bool:
    """With an eye in view, it is enrolled first and then tried once a second."""
    if SCENES[name]:
        page.get_by_role("button", name="Enrol from the camera").click()
        page.locator(".outcomes li").wait_for()
    else:
        page.get_by_role("button", name="Start the camera").click()
        page.get_by_text("No eye", exact=True).wait_for()
    assert page.evaluate("document.querySelector('video').videoWidth") == SIZE[0]
    page.evaluate(RECORD)
    lags = page.evaluate(
        """(ms) => new Promise((done) => {
          const button = document.querySelector('[data-step="try"]');
          setInterval(() => button.textContent !== "Cancel" && button.click(), 1000);
          setTimeout(() => done(lags), ms);
        })""",
        1000 * seconds,
    )
    rate, third = len(lags) / seconds, len(lags) // 3
    first, last = statistics.median(lags[:third]), statistics.median(lags[-third:])
    met = rate >= LEAST_FRAMES_A_SECOND and last <= MOST_LAG_GROWTH * first
    print(
        f"{name:9} {rate:5.1f} frames/s   lag {first:4.0f} ms at first, {last:4.0f} ms at last, "
        f"{max(lags):4.0f} ms at worst{'' if met else '   MISSED'}"
    )
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="for each scene")
    seconds, met = parser.parse_args().seconds, True
    command = [sys.executable, "-c", "from edge_iris.cli.main import main; main()", "try"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        tempfile.TemporaryDirectory() as folder,
        sync_playwright() as playwright,
    ):
        try:
            assert server.stdout
            [address] = re.findall(r"http://\S+", server.stdout.readline())
            for name, identities in SCENES.items():
                film = Path(folder, "camera.y4m")
                film.write_bytes(b"".join(y4m(identities)))
                options = [
                    "--disable-gpu",
                    "--use-fake-ui-for-media-stream",
                    "--use-fake-device-for-media-stream",
                    f"--use-file-for-fake-video-capture={film}",
                ]
                path = shutil.which("chromium")
                with playwright.chromium.launch(executable_path=path, args=options) as browser:
                    page = browser.new_page()
                    page.set_default_timeout(120_000)
                    page.goto(address)
                    met &= measure(page, name, seconds)
        finally:
            server.terminate()
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()

"""The browser that pages are tested in."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 90_000  # Only a failing test waits this long.


@contextmanager
def chromium(*options):
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        required = os.environ.get("EDGE_IRIS_REQUIRE_BROWSER") == "1"
        (pytest.fail if required else pytest.skip)("There is no chromium on the PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *options])

"""Finding the programs that some tests need, and starting Chromium."""

import os
import shutil

import pytest

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def require(found, advice):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(advice)
    return found


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    advice = f"{names[0]} is not on PATH. Install it, as with: apt-get install {names[0]}"
    return require(path, advice)


def launch_chromium(playwright, **options):
    path = program("chromium", "chromium-browser", "google-chrome")
    return playwright.chromium.launch(executable_path=path, args=_FLAGS, **options)

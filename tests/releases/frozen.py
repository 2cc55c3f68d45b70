"""The releases that `freeze` has stored."""

import json
import re

import pytest

from tests.helpers import SAMPLES

RELEASES = sorted(SAMPLES.glob("release_*"))


def stored(release, file):
    return json.loads((release / file).read_text())


def cases(file):
    return [
        pytest.param(release, key, value, id=f"{release.name}:{key}")
        for release in RELEASES
        for key, value in stored(release, file).items()
    ]


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M)
    return [text for kind, text in found if kind == language]


def pages(libraries=False):
    """The pages on the RL libraries need them, so tests/libraries runs those."""
    found = [page for release in RELEASES for page in sorted(release.glob("manual/*.md"))]
    need_them = ("libraries.md", "self_play.md")
    return [page for page in found if page.name.endswith(need_them) == libraries]


def python_samples(libraries=False):
    return [
        pytest.param(code, id=f"{page.parents[1].name}:{page.name}:{number}")
        for page in pages(libraries)
        for number, code in enumerate(blocks(page, "python"))
    ]

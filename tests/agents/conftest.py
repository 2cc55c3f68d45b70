import sys

import pytest
from hydra.core.global_hydra import GlobalHydra

from agents.runtime import imports


@pytest.fixture
def run(monkeypatch, capsys):
    def run(command, *words):
        monkeypatch.setattr(sys, "argv", ["command", *map(str, words)])
        try:
            command.main()
        finally:
            GlobalHydra.instance().clear()
        return capsys.readouterr().out

    return run


@pytest.fixture(autouse=True)
def _no_given_classes(monkeypatch):
    """A class that one test gives as an object is not trusted in the next."""
    monkeypatch.setattr(imports, "_given", {})

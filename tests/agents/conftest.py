import sys

import pytest
from hydra.core.global_hydra import GlobalHydra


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

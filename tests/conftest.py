import os
import signal
import sys

import pytest

# The tests already run on every core.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
# The manual's samples import onnxruntime themselves, and it would report its use to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# A shell's background job ignores Ctrl-C, and so would every command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "personal"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _with_a_stream_that_absl_never_closes():
    """OpenSpiel's logger holds pytest's stderr, which setting up logging would then close."""
    if absl := sys.modules.get("absl.logging"):
        absl.get_absl_handler().python_handler.stream = sys.__stderr__


def pytest_terminal_summary(terminalreporter, config):
    if config.option.markexpr == "not slow":
        terminalreporter.write_line(
            "The browser tests were not run. `make test-browser` runs them, and needs Chromium."
        )

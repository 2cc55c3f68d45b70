"""How every command ends: one message and an exit status, never a traceback for bad input."""

import io
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from agents.runtime.terminal import stopping_like_ctrl_c
from scopa_env import InputError


@contextmanager
def clean_exit() -> Iterator[None]:
    """Wrap a command's work, and turn its expected errors into an exit.

    An InputError or OSError prints one message and exits with status 1. Ctrl-C, SIGTERM and SIGHUP
    exit with 130. Warnings are printed without their file and line.
    """
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal without accents
    try:
        with stopping_like_ctrl_c():
            yield
    except BrokenPipeError:
        # Python would complain again when it flushes the closed output on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt as interrupt:
        print(f"\n{str(interrupt) or 'Stopped.'}", file=sys.stderr)
        sys.exit(130)

"""Starts the server: the bots, the database and the application, on one port."""

import errno
import gc
import socket
import sqlite3
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import uvicorn
from threadpoolctl import threadpool_limits

from scopa_env import InputError
from scopa_table.bots.roster import Bots
from scopa_table.play.limits import MESSAGE_BYTES, Limits
from scopa_table.storage import database
from scopa_table.storage.store import Store
from scopa_table.web.app import make_app
from scopa_table.web.hall import Hall


def listen(host: str, port: int) -> socket.socket:
    try:
        choices = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(choices, key=lambda choice: choice[0] != socket.AF_INET)
        listener = socket.create_server(address[:2], family=family)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is in use. Stop the program that has it, or choose another --port."
            ) from None
        raise InputError(
            f"Cannot listen on {host!r}, port {port} ({error}). Choose a --host that is an "
            "address of this machine, and a --port above 1023."
        ) from None
    # Connections inherit this. Without it a small message may wait 40 ms for the one before it.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def make_server(hall: Hall) -> uvicorn.Server:
    config = uvicorn.Config(
        make_app(hall),
        log_level="warning",
        server_header=False,
        ws_max_size=MESSAGE_BYTES,
        # Connections that die together are found out together, well within Limits.absence.
        ws_ping_interval=10,
        ws_ping_timeout=10,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)


def _allow_open_files(number: int) -> None:
    """The usual allowance, 1,024 or 256, is below the limit on connections."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = number if hard == resource.RLIM_INFINITY else min(number, hard)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def serve(host: str, port: int, folder: Path, guests: Sequence[str]) -> None:
    limits = Limits()
    with (
        closing(Bots(guests)) as bots,
        listen(host, port) as listener,
        database.writing(folder) as connection,
        threadpool_limits(1),
    ):
        print("Getting the bots ready. The first start compiles for up to a minute.", flush=True)
        store = Store(connection)
        try:
            bots.warm_up(store.open_tables())
            # Only now, so that the warm-up is nobody's absence.
            hall = Hall(store, bots, limits)
        except sqlite3.Error as error:
            raise database.damaged(folder / database.FILE, error) from None
        server = make_server(hall)
        _allow_open_files(2 * limits.connections)
        # The event loop wins the interpreter back from a thinking bot five times sooner, and
        # the collector no longer stops every table to walk through numba's objects.
        sys.setswitchinterval(0.001)
        gc.freeze()
        print(
            f"The table is at {_url(listener)} and its data in {folder}. Ctrl-C stops it.",
            flush=True,
        )
        server.run([listener])

"""The command scopa-table: serve the browser table, or export its matches."""

import argparse
from importlib.util import find_spec

from agents.cli.exits import clean_exit
from agents.runtime.settings import user_path
from scopa_env import InputError
from scopa_env.errors import whole_number
from scopa_table.storage.database import export

_EXTRA = ("starlette", "uvicorn", "websockets")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scopa-table",
        description="Serve Scopa and Scopone to browsers: against the bots, daily, and online.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "--host",
        default="127.0.0.1",
        help="the address to listen on; 0.0.0.0 opens the table to your network "
        "(default: %(default)s)",
    )
    add("--port", type=int, default=8040, help="0 takes any free one (default: %(default)s)")
    add(
        "--data",
        default="~/.scopa-table",
        metavar="DIR",
        help="the folder in which matches and scores are kept (default: %(default)s)",
    )
    add(
        "--agent",
        action="append",
        default=[],
        metavar="NAME",
        help="offer a run, an ONNX file or any other player as an opponent; may be repeated",
    )
    add("--export", metavar="FILE", help="write all finished matches as records, and stop")
    return parser


def main() -> None:
    arguments = make_parser().parse_args()
    with clean_exit():
        for name in ("host", "data", "export"):
            if getattr(arguments, name) == "":
                raise InputError(f"--{name} is empty. Give it a value, or leave it out.")
        folder = user_path(arguments.data)
        if arguments.export:
            count = export(folder, user_path(arguments.export))
            print(f"Wrote {count:,} record{'s' * (count > 1)} to {arguments.export}.")
            return
        port = whole_number("--port", arguments.port, 0, 65535)
        if missing := [name for name in _EXTRA if not find_spec(name)]:
            raise InputError(
                f"The table needs {', '.join(missing)}. "
                "In the project's folder, run: pip install '.[table]'"
            )
        from scopa_table.web.server import serve

        serve(arguments.host, port, folder, arguments.agent)

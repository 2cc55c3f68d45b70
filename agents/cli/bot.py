"""The command scopa-bot: serve a player as JSON lines."""

import argparse
import os
import sys

from agents.cli.exits import clean_exit
from agents.players.outside.protocol import serve


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scopa-bot", description="Serve a player as JSON lines on standard input and output."
    )
    parser.add_argument("name", help="a player, such as expert, ismcts:8000 or an exported file")
    parser.add_argument(
        "--game", help="for requests that name none (default: the first it can play)"
    )
    parser.add_argument(
        "--seed", type=int, default=0, help="for requests that bring none (default: %(default)s)"
    )
    return parser


def main() -> None:
    arguments = make_parser().parse_args()
    # Whatever the player prints goes to standard error, so that it cannot spoil an answer.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with clean_exit(), replies:
        serve(arguments.name, arguments.game, arguments.seed, sys.stdin.buffer, replies)


if __name__ == "__main__":
    main()

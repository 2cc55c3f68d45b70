"""The command scopa-analyse: advise on a position, or review a recorded game."""

import argparse
import os
import re
from contextlib import ExitStack

from agents.analysis.advice import advise
from agents.analysis.asking import ANALYST, SMALL_ANALYST
from agents.analysis.review import review
from agents.cli.exits import clean_exit
from agents.runtime.settings import user_path
from scopa_env import InputError, Record
from scopa_env.files import creating


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scopa-analyse",
        description="Advise on a position, or review a recorded game.",
        epilog="""Example: scopa-analyse "scopa; hand 7D 1C 3S; table 4D 3B 9S 10C". Further parts
        are piles, taken, in_pack, seat, leader, last_taker, scope, match, score and history.""",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("subject", metavar="POSITION|FILE", help="a position in quotes, or a file of records")
    add(
        "--player", metavar="NAME", help=f"who judges ({ANALYST}; in a small game, {SMALL_ANALYST})"
    )
    add("--seed", type=int, default=0, help="repeats or varies an answer (default: %(default)s)")
    add("--looks", type=int, metavar="N", help="a position: how often to sample (default: 16)")
    add("--record", type=int, metavar="N", help="a file: which record, from 1 (default: 1)")
    add("--seat", type=int, metavar="S", help="a file: judge only this seat")
    add("--html", metavar="OUT", help="a file: also write the review as a page")
    return parser


def _advise(arguments: argparse.Namespace) -> None:
    if not re.search(r"\bhands?\b", arguments.subject, re.I):
        raise InputError(
            f"{arguments.subject!r:.100} is no file, and no position with a hand. Check the path, "
            'or write a position such as "hand 7D 1C 3S; table 4D 3B 9S 10C".'
        )
    for flag in ("record", "seat", "html"):
        if getattr(arguments, flag) is not None:
            raise InputError(f"--{flag} is for a file of records, and this is a position. Drop it.")
    looks = {} if arguments.looks is None else {"looks": arguments.looks}
    print(advise(arguments.subject, arguments.player, seed=arguments.seed, **looks))


def _review(arguments: argparse.Namespace) -> None:
    if arguments.looks is not None:
        raise InputError("--looks is for a position. For a surer review, use --player master:2000.")
    number = 1 if arguments.record is None else arguments.record
    record = Record.read(user_path(arguments.subject), number)
    with ExitStack() as stack:
        # Opened first, so that a bad path costs no review.
        page = (
            None
            if arguments.html is None
            else stack.enter_context(creating(user_path(arguments.html)))
        )
        result = review(record, arguments.player, seat=arguments.seat, seed=arguments.seed)
        if page:
            page.write(result.html().encode(errors="xmlcharrefreplace"))
    print(f"Record {number} of {arguments.subject}", result, sep="\n")
    if page:
        print(f"\nWrote {arguments.html}")


def main() -> None:
    arguments = make_parser().parse_args()
    with clean_exit():
        is_file = arguments.subject and os.path.lexists(user_path(arguments.subject))
        (_review if is_file else _advise)(arguments)

"""The command scopa-replay: check recorded games, and show them as text or as a GIF."""

import argparse

from agents.cli.exits import clean_exit
from agents.runtime.settings import user_path
from scopa_env import InputError, Record, read_records
from scopa_env.pictures import save_gif


def _animate(file: str, wanted: int | None, out: str, seat: int | None) -> None:
    if wanted is None:
        raise InputError("A GIF shows one record. Choose it with --record, as in --record 1.")
    save_gif(Record.read(user_path(file), wanted), user_path(out) if out else out, seat=seat)
    print(f"Wrote record {wanted} to {out}")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scopa-replay", description="Replay game records and check them against the rules."
    )
    parser.add_argument("file", help="a file of records, one on each line")
    parser.add_argument("--record", type=int, metavar="N", help="show only the N-th, from 1")
    parser.add_argument("--quiet", action="store_true", help="check, and show no moves")
    parser.add_argument("--gif", metavar="OUT", help="save the record as a GIF, and show no moves")
    parser.add_argument("--seat", type=int, metavar="S", help="show in the GIF only what S knows")
    return parser


def main() -> None:
    arguments = make_parser().parse_args()
    with clean_exit():
        if arguments.gif is not None:
            _animate(arguments.file, arguments.record, arguments.gif, arguments.seat)
            return
        if arguments.seat is not None:
            raise InputError("--seat chooses whose view a GIF shows. Add --gif OUT.gif.")
        number = 0
        for number, record in enumerate(read_records(user_path(arguments.file)), 1):
            if not arguments.quiet and arguments.record in (None, number):
                print(f"Record {number}", record.narrate(), "", sep="\n")
            if number == arguments.record:
                break
        if not number or arguments.record not in (None, number):
            raise InputError(f"{arguments.file} holds {number} records, so there is none to show.")
        print(f"Checked {number:,} record{'s' * (number > 1)}: every move and score is right.")

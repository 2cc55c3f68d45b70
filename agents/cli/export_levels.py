"""scopa-levels: export a run as levels of difficulty. `agents.export_levels` does the work."""

import argparse

import agents
from agents.cli.exits import clean_exit


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scopa-levels",
        description="Export easy, medium and hard from a run, if each beats the one below.",
    )
    parser.add_argument("run", help="a finished run's folder, or an exported agent")
    parser.add_argument("--out", help="the folder to write (default: RUN/levels)")
    parser.add_argument(
        "--deals", type=int, default=4000, help="decks for each measurement (default: %(default)s)"
    )
    return parser


def main() -> None:
    arguments = make_parser().parse_args()
    with clean_exit():
        agents.export_levels(arguments.run, arguments.out, deals=arguments.deals)

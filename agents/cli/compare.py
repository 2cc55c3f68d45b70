"""scopa-compare: compare training runs. `agents.compare` does the work."""

import argparse

import agents
from agents.cli.exits import clean_exit


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scopa-compare",
        description="Compare training runs over their seeds, in tables and learning curves.",
        epilog="example: scopa-compare runs/ablation --out paper/ablation",
        argument_default=argparse.SUPPRESS,
    )
    parser.add_argument(
        "runs",
        nargs="+",
        metavar="RUN",
        help="a run, a folder with runs anywhere inside, or a glob; up to 5,000 runs of one game",
    )
    parser.add_argument(
        "--out", metavar="DIR", help="the folder to write to; default a dated one in results/"
    )
    parser.add_argument(
        "--metric", metavar="TAG", help="any tag that the runs logged; default strength/greedy"
    )
    parser.add_argument(
        "--baseline",
        metavar="GROUP",
        help="the group to hold the others against; default the first",
    )
    parser.add_argument("--names", nargs="+", metavar="NAME", help="a label for each group")
    parser.add_argument(
        "--ignore",
        action="append",
        metavar="KEY",
        help="a setting not to group by; may be repeated",
    )
    parser.add_argument("--quiet", dest="progress", action="store_false", help="print nothing")
    return parser


def main() -> None:
    settings = vars(make_parser().parse_intermixed_args())
    with clean_exit():
        agents.compare(**settings)


if __name__ == "__main__":
    main()

"""scopa-export"""

import argparse

from agents.analysis.datasets.config import DEFAULT_DEALS
from agents.analysis.datasets.export import export_dataset
from agents.cli.exits import clean_exit
from agents.outside.program import TIME_LIMIT
from scopa_env.internal import read_house_rules


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scopa-export",
        description="Write players' games, or records, as a data set.",
        epilog="example: scopa-export expert --game scopone --deals 5000 --numpy data/expert",
        argument_default=argparse.SUPPRESS,
    )
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="one player, or two that take turns at each side; or files of records, "
        "which end in .jsonl or are written records:PATH",
    )
    form = parser.add_mutually_exclusive_group(required=True)
    form.add_argument("--numpy", metavar="OUT", help="write .npy files to this new folder")
    form.add_argument("--minari", metavar="ID", help="write a Minari data set, as scopa/greedy-v0")
    parser.add_argument("--game", help="the game to play (default scopa), or whose records to keep")
    parser.add_argument(
        "--rule",
        dest="rules",
        action="append",
        metavar="KEY=VALUE",
        help="a house rule, such as napola=true; repeat it for several",
    )
    parser.add_argument("--reward", metavar="points|win", help="default points")
    parser.add_argument("--history", action="store_true", help="observe every play in order")
    parser.add_argument("--quiet", dest="progress", action="store_false", help="show no progress")
    players = parser.add_argument_group("for players")
    players.add_argument("--deals", type=int, metavar="N", help=f"default {DEFAULT_DEALS}")
    players.add_argument("--matches", type=int, metavar="N", help="whole matches, not deals")
    players.add_argument("--seed", type=int, metavar="N", help="default 0")
    players.add_argument(
        "--time-limit",
        type=float,
        metavar="S",
        help=f"seconds for a move of an outside program (default {TIME_LIMIT:g})",
    )
    records = parser.add_argument_group("for records")
    records.add_argument("--episode", metavar="deal|match", help="keep only these records")
    return parser


def main() -> None:
    settings = vars(_parser().parse_intermixed_args())
    with clean_exit():
        if "rules" in settings:
            settings["rules"] = read_house_rules(" ".join(settings["rules"]))
        made = export_dataset(settings.pop("sources"), **settings)
        episodes = f"{made['episodes']:,} {made['episode']}"
        if made["episodes"] > 1:
            episodes += "s" if made["episode"] == "deal" else "es"
        print(f"Wrote {made['rows']:,} rows from {episodes} of {made['game']} to {made['path']}")
        if skipped := made.get("skipped"):
            print(f"Skipped {skipped:,} record{'s' * (skipped > 1)} of another kind.")


if __name__ == "__main__":
    main()

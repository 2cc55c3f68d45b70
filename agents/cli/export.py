"""The command scopa-export: write games as a data set, or a network as ONNX."""

import argparse
import re
from pathlib import Path
from typing import Any

from agents.cli.exits import clean_exit
from agents.export.datasets.config import DEFAULT_DEALS
from agents.export.datasets.export import export_dataset
from agents.export.onnx.export import export_onnx
from agents.players.outside.program import TIME_LIMIT
from scopa_env import InputError, read_house_rules, resolve_rules


def _reward(text: str) -> object:
    """Weights as in scope=2,cards=0.5 or {scope:2}. Any other text is left for the export."""
    try:
        pairs = (re.split("[=:]", item) for item in text.strip("{}").split(","))
        return {name: float(weight) for name, weight in pairs}
    except ValueError:
        return text


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scopa-export",
        description="Write players' games, or records, as a data set; or a network as ONNX.",
        epilog="examples:\n"
        "  scopa-export expert --game scopone --deals 5000 --numpy data/expert\n"
        "  scopa-export hard_net --game scopa --onnx bot.onnx",
        formatter_class=argparse.RawDescriptionHelpFormatter,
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
    form.add_argument(
        "--onnx",
        metavar="FILE",
        help="write one player's network to this new file, with only --game and --rule",
    )
    parser.add_argument(
        "--game",
        help="the game to play (default scopa, or with --onnx an agent's own), "
        "or whose records to keep",
    )
    parser.add_argument(
        "--rule",
        dest="rules",
        action="append",
        metavar="KEY=VALUE",
        help="a house rule, such as napola=true; repeat it for several",
    )
    parser.add_argument(
        "--reward",
        metavar="REWARD",
        type=_reward,
        help="points (the default), win, or weights for categories, such as scope=2,cards=0.5",
    )
    parser.add_argument("--history", action="store_true", help="observe every play in order")
    parser.add_argument("--quiet", dest="progress", action="store_false", help="show no progress")
    players = parser.add_argument_group("for players")
    players.add_argument(
        "--deals", type=int, metavar="N", help=f"how many deals to play (default {DEFAULT_DEALS})"
    )
    players.add_argument("--matches", type=int, metavar="N", help="whole matches, not deals")
    players.add_argument(
        "--seed", type=int, metavar="N", help="chooses the decks and seeds the players (default 0)"
    )
    players.add_argument(
        "--time-limit",
        type=float,
        metavar="S",
        help=f"seconds for a move of an outside program (default {TIME_LIMIT:g})",
    )
    records = parser.add_argument_group("for records")
    records.add_argument("--episode", metavar="deal|match", help="keep only these records")
    return parser


def _write_dataset(sources: list[str], **settings: Any) -> None:
    made = export_dataset(sources, **settings)
    episodes = f"{made['episodes']:,} {made['episode']}"
    if made["episodes"] > 1:
        episodes += "s" if made["episode"] == "deal" else "es"
    print(f"Wrote {made['rows']:,} rows from {episodes} of {made['game']} to {made['path']}")
    if skipped := made.get("skipped"):
        print(f"Skipped {skipped:,} record{'s' * (skipped > 1)} of another kind.")


def _write_network(sources: list[str], onnx: str, **settings: Any) -> None:
    settings.pop("progress", None)
    if others := sorted(settings.keys() - {"game", "rules"}):
        options = ", ".join(f"--{key.replace('_', '-')}" for key in others)
        raise InputError(f"--onnx writes a network, and no games. Drop {options}.")
    if len(sources) > 1:
        raise InputError(f"A file holds one network. Export {', '.join(sources)} one at a time.")
    made = export_onnx(sources[0], onnx, **settings)
    rules, size = resolve_rules(made["game"], made["rules"]), Path(made["path"]).stat().st_size
    print(f"Wrote {made['player']} for {rules} to {made['path']} ({size / 1e6:.2f} MB)")


def main() -> None:
    settings = vars(make_parser().parse_intermixed_args())
    with clean_exit():
        if "rules" in settings:
            settings["rules"] = read_house_rules(" ".join(settings["rules"]))
        (_write_network if "onnx" in settings else _write_dataset)(**settings)


if __name__ == "__main__":
    main()

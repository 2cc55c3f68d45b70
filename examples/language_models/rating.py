"""What the two rating examples share: their options, and the evaluation."""

import argparse
from collections.abc import Callable, Sequence

from tqdm import tqdm

import agents
from examples.harness import game_parser, within
from scopa_env import TextPlayer

# A model may need minutes for a batch of prompts, where a bot gets seconds for a move.
TIME_LIMIT = 600
Reply = Callable[[list[str]], Sequence[str | None]]


def with_progress(reply: Reply) -> Reply:
    """The same function, counting its replies. An evaluation's own bar only counts whole decks."""
    bar = tqdm(unit=" replies", leave=False, delay=1, position=1)

    def counted(prompts: list[str]) -> Sequence[str | None]:
        replies = reply(prompts)
        bar.update(len(replies))
        return replies

    return counted


def rating_parser(description: str, tokens: int) -> argparse.ArgumentParser:
    parser = game_parser(description)
    parser.add_argument(
        "--deals", type=within(int, 2, 10**7), default=20, help="decks (default 20)"
    )
    parser.add_argument("--against", nargs="+", default=["random"], help="(default random)")
    parser.add_argument("--language", choices=("en", "it"), default="en", help="(default en)")
    parser.add_argument(
        "--tokens",
        type=within(int, 1, 10**6),
        default=tokens,
        help=f"the most in a reply (default {tokens})",
    )
    return parser


def rate(player: TextPlayer, given: argparse.Namespace) -> None:
    """Print the model's margins, and its share of illegal replies."""
    agents.evaluate(
        [player],
        against=given.against,
        game=given.game,
        deals=given.deals,
        seed=given.seed,
        time_limit=TIME_LIMIT,
        # In a small game, that would ask the model about every information state.
        exploitability=False,
    )

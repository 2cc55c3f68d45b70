"""Serve a named player over the protocol."""

import json
import random
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from typing import IO, Any

import numpy as np

from agents.players.outside.protocol import (
    MAX_LINE,
    decode_line,
    decode_view,
    decode_wants,
    encode_move,
)
from agents.players.outside.watched import close_or_warn, describe
from scopa_env import ALL_GAMES, GAMES, InputError, Player, Rules, View, Views, house_rules
from scopa_env.game.rules import SIZES
from scopa_env.players import checked_belief, checked_probabilities, checked_values, load


def serve(name: str, game: str | None, seed: int, requests: IO[bytes], replies: IO[bytes]) -> None:
    """Answer each line until the input ends. A bad request gets an error, and the next a move."""
    with ExitStack() as stack:

        @cache
        def player(rules: Rules) -> Player:
            loaded = load(name, rules.game, seed, rules=rules)
            stack.callback(close_or_warn, name, loaded)
            return loaded

        _answer_lines(player, _first_game(player, [game] if game else ALL_GAMES), requests, replies)


def _answer_lines(
    player: Callable[[Rules], Player], default: str, requests: IO[bytes], replies: IO[bytes]
) -> None:
    def answer(request: Any) -> dict[str, Any]:
        if isinstance(request, dict):  # Many languages write null for what they leave out.
            request = {key: value for key, value in request.items() if value is not None}
        view = decode_view(request, default)
        bot = player(_loaded_for(view.rules))
        wanted = decode_wants(request)
        if "seed" in request:
            bot.reseed(request["seed"])
            # Most hand-written bots draw from these shared generators.
            random.seed(request["seed"])
            np.random.seed(request["seed"] % 2**32)  # noqa: NPY002
        choice = view.index_of(bot.choose(view))
        return encode_move(view.legal_moves[choice]) | _insights(bot, view, choice, wanted)

    while line := requests.readline(MAX_LINE + 1):
        rest = line
        while len(rest) > MAX_LINE and not rest.endswith(b"\n"):
            rest = requests.readline(MAX_LINE + 1)
        if line.strip():
            try:
                reply = answer(decode_line(line))
            except Exception as error:
                reply = {"error": describe(error)}
            replies.write(json.dumps(reply).encode() + b"\n")
            replies.flush()


def _loaded_for(rules: Rules) -> Rules:
    """One player serves a full game under any house rules. A small one is solved for its own."""
    is_full = rules.game in GAMES and house_rules(rules).keys().isdisjoint(SIZES)
    return Rules(rules.game, seats=rules.seats) if is_full else rules


def _insights(bot: Player, view: View, choice: int, wanted: list[str]) -> dict[str, Any]:
    """What was asked beside the move. None says that the player has no such thing."""
    found: dict[str, Any] = dict.fromkeys(wanted)
    if "probabilities" in wanted:
        if bot.probabilities_are_exact():
            found["probabilities"] = checked_probabilities(bot, Views.of(view)).tolist()
        if not bot.probabilities_are_exact():
            chances = [float(index == choice) for index in range(len(view.legal_moves))]
            found |= {"probabilities": chances, "sampled": True}
    for key, ask in (("values", checked_values), ("belief", checked_belief)):
        if key in wanted:
            with suppress(NotImplementedError):
                found[key] = ask(bot, view).tolist()
    return found | {"legal_moves": list(map(encode_move, view.legal_moves))} if wanted else {}


def _first_game(player: Callable[[Rules], Player], games: Sequence[str]) -> str:
    """The first of these games that the player can play. Refuses one that can play none."""
    errors = []
    for rules in map(Rules, games):
        try:
            player(rules)
        except InputError as error:
            errors.append(error)
        else:
            return rules.game
    raise errors[0]

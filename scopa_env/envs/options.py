"""The keywords that every environment takes, and the messages that they share."""

import difflib
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from scopa_env.arrays import Ints
from scopa_env.engine import kernels
from scopa_env.engine.rules.randomness import DECK_DOMAINS
from scopa_env.engine.rules.record import CATEGORIES, Games
from scopa_env.errors import InputError, is_integer, one_of, unknown
from scopa_env.game.actions import describe_illegal
from scopa_env.game.rules import GameLike, Rules, RulesLike, new_games, resolve_rules
from scopa_env.game.snapshot import EPISODES

VERSION = 0
INFO_KEYS = [f"{side}_{name}" for side in ("own", "other") for name in CATEGORIES]
INFO_KEYS.append("illegal_action")


@dataclass(frozen=True)
class Options:
    rules: Rules
    episode: str
    reward: str
    illegal: str
    history: bool
    domain: str

    def new_games(self, size: int) -> Games:
        """Engine records that wait for their first reset. Record `i` is stream `i`."""
        games = new_games(self.rules, size, match=self.episode == "match")
        games["reward_wins"] = self.reward == "win"
        games["domain"] = DECK_DOMAINS.index(self.domain)
        games["stream"] = np.arange(size)
        return games


def check_options(
    game: GameLike,
    rules: RulesLike,
    episode: str,
    reward: str,
    illegal: str,
    version: int,
    history: bool,
    domain: str = "play",
) -> Options:
    if not is_integer(version) or version != VERSION:
        raise InputError(
            f"There is no environment version {version!r}. This release has version {VERSION}; "
            "upgrade scopa-env for a later one."
        )
    return Options(
        resolve_rules(game, rules),
        one_of("episode", episode, EPISODES),
        one_of("reward", reward, ("points", "win")),
        one_of("illegal", illegal, ("raise", "random")),
        bool(history),
        one_of("domain", domain, DECK_DOMAINS),
    )


def not_reset() -> InputError:
    return InputError("No game has been dealt yet. Call reset() first.")


def episode_over() -> InputError:
    return InputError("The episode is over. Call reset() for the next one.")


def screen_touches(options: Options, games: Games, cards: Ints) -> bool:
    """Refuse an illegal touch, or warn that it will be replaced. Gives whether it warned."""
    index = kernels.first_illegal_touch(games, cards)
    if index < 0:
        return False
    reason = describe_illegal(games[index:][:1], int(cards[index]))
    where, spared = (f"in game {index}, ", " No game was advanced.") if len(games) > 1 else ("", "")
    if options.illegal == "raise":
        raise InputError(f"Illegal action: {where}{reason}{spared}")
    warnings.warn(
        f"Illegal action: {where}{reason} A random legal action was played instead, as it will be "
        "from now on without a warning. Choose by the action mask.",
        stacklevel=3,
    )
    return True


def reset_options(options: Any, *known: str) -> dict[str, Any]:
    """The known keys in the `options` of a reset, with their values or None.

    Libraries and their checkers pass keys of their own, so only a near miss of ours is refused.
    """
    given = options or {}
    if not isinstance(given, Mapping):
        raise InputError(f"options must be a dict such as {{'deck': cards}}, not {options!r}.")
    # PettingZoo's conformance test sends the key "options".
    for key in given.keys() - {*known, "options"}:
        word = str(key).strip().lower()
        if word == "seed":
            raise InputError("seed is no reset option. Write reset(seed=...).")
        if difflib.get_close_matches(word, known, cutoff=0.7):
            raise unknown("reset option", key, known)
        warnings.warn(f"{unknown('reset option', key, known)} It is ignored.", stacklevel=3)
    return {key: given.get(key) for key in known}

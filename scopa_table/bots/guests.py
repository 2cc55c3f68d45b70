"""The players of `--agent`. Only the command line names them: all else knows just their labels."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from agents.jobs.settings import user_path
from agents.neural.agent import AGENT_FILE, OtherGame
from agents.neural.player import weights_of
from agents.neural.scoring import ScoringPlayer
from agents.outside.faults import close_or_warn
from agents.outside.program import Hosted, Program, split_command
from agents.outside.python import find_class
from agents.outside.watched import Watched
from scopa_env import GAMES, InputError, Player, Position, Rules
from scopa_env.internal import house_rules, load, split_name, split_pair
from scopa_table.play.dealer import random_deck

_LABEL_LENGTH = 24


@dataclass(frozen=True)
class Guest:
    game: str
    label: str  # gives away no path and no command
    player: Player


def invite(name: str) -> list[Guest]:
    """A player for each game that it can play. One that can play none is refused."""
    guests, errors = [], []
    for rules in map(Rules, GAMES):
        try:
            player = _tried(name, rules)
        except InputError as error:
            errors.append(error)
        else:
            guests.append(Guest(rules.game, _label(name, player), player))
    if not guests:
        # That an agent was trained for another game is only the reason if there is no other.
        raise next((one for one in errors if not isinstance(one, OtherGame)), errors[0])
    return guests


def _tried(name: str, rules: Rules) -> Player:
    """A loaded player that has made a legal move, which also starts or compiles it."""
    kind, argument = split_name(name)
    hosted = kind == "py" and len(split_pair(name)) == 1 and find_class(argument)
    player = Hosted(name, rules) if hosted else load(name, rules.game)
    if isinstance(player, Program):
        player.if_too_slow = "The table waits no longer, so make it answer sooner."
    try:
        if isinstance(player, ScoringPlayer) and house_rules(player.agent.rules):
            raise InputError(
                f"{name} was trained for {player.agent.rules}, and the table plays without house "
                "rules. Name an agent trained without them."
            )
        Watched(name, player).choose(Position.from_deck(random_deck(rules), rules).view(0))
    except BaseException:
        close_or_warn(name, player)
        raise
    return player


def _label(name: str, player: Player) -> str:
    """agent:WORDS:HASH. A file's hash is that of its weights, so it may move."""
    words = "+".join(map(_words, split_pair(name.strip())))
    weights = weights_of(player)
    if split_name(name)[0] == "file" and isinstance(player, ScoringPlayer):
        digest = weights[0]
    else:
        digest = hashlib.sha256(ascii([name, *weights]).encode()).hexdigest()
    return f"agent:{''.join(filter(str.isprintable, words))[:_LABEL_LENGTH]}:{digest[:8]}"


def _words(name: str) -> str:
    kind, argument = split_name(name)
    if argument is None or argument.isdigit():
        return name
    if kind == "file":
        file = user_path(argument).resolve()
        return (
            file.parent.name if file.name == AGENT_FILE else file.name.removesuffix(".safetensors")
        )
    if kind == "cmd":
        command = split_command(argument, windows=os.name == "nt")
        script = command[1:] and os.path.isfile(user_path(command[1]))  # noqa: PTH113
        return Path(command[1] if script else command[0]).stem
    if kind in ("py", "net"):
        return argument.partition(":")[0].rpartition(".")[2]
    return kind

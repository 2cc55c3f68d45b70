"""The players of `--agent`. Only the command line names them: all else knows just their labels."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from agents.networks.agent import AGENT_FILE, OtherGame
from agents.players.network import NetworkPlayer
from agents.players.onnx.player import OnnxPlayer
from agents.players.outside.program import Hosted, Program, split_command
from agents.players.outside.python import find_class
from agents.players.outside.watched import Watched, close_or_warn
from agents.runtime.settings import user_path
from scopa_env import GAMES, InputError, Player, Position, Rules, house_rules
from scopa_env.players import PlayerName, load
from scopa_table.play.dealer import random_deck
from scopa_table.play.table import LEVELS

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
        raise next((error for error in errors if not isinstance(error, OtherGame)), errors[0])
    return guests


def _tried(name: str, rules: Rules) -> Player:
    """A loaded player that has made a legal move, which also starts or compiles it."""
    parsed = PlayerName.parse(name)
    hosted = parsed.kind == "py" and find_class(parsed.class_path)
    player = Hosted(name, rules) if hosted else load(name, rules.game)
    if isinstance(player, Program):
        player.if_too_slow = "The table waits no longer, so make it answer sooner."
    try:
        if house_rules(own := _own_rules(player) or rules):
            raise InputError(
                f"{name} was trained for {own}, and the table plays without house "
                "rules. Name an agent trained without them."
            )
        Watched(name, player).choose(Position.from_deck(random_deck(rules), rules).view(0))
    except BaseException:
        close_or_warn(name, player)
        raise
    return player


def _own_rules(player: Player) -> Rules | None:
    """The rules that a bare network is for."""
    if isinstance(player, NetworkPlayer):
        return player.agent.rules
    return player.rules if isinstance(player, OnnxPlayer) else None


def _label(name: str, player: Player) -> str:
    """agent:WORDS:HASH. A file's hash is that of its weights, so it may move."""
    words = "+".join(map(_words, PlayerName.parse(name).members))
    weights = player.network_hashes()
    if PlayerName.parse(name).kind == "file":
        digest = weights[0]
    else:
        digest = hashlib.sha256(ascii([name, *weights]).encode()).hexdigest()
    return f"agent:{''.join(filter(str.isprintable, words))[:_LABEL_LENGTH]}:{digest[:8]}"


def _words(name: PlayerName) -> str:
    kind, argument = name.entry, name.argument
    if argument is None or argument.isdigit():
        return name.text
    if name.inner and name.kind in LEVELS:  # "hard" alone would read as the table's own level.
        return f"{kind}:{_words(name.inner)}"
    if kind == "file":
        file = user_path(argument).resolve()
        stem = file.name.removesuffix(".safetensors").removesuffix(".onnx")
        return file.parent.name if file.name == AGENT_FILE else stem
    if kind == "cmd":
        command = split_command(argument, windows=os.name == "nt")
        script = command[1:] and os.path.isfile(user_path(command[1]))  # noqa: PTH113
        return Path(command[1] if script else command[0]).stem
    return kind if name.class_path is None else name.class_path.rpartition(".")[2]

"""A player's network as an ONNX file that says what it is, checked before it is written."""

import json
import os
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from agents.export.onnx.choosing import load_network, rules_for
from agents.export.onnx.graph.inputs import INPUTS, Port, checked_knowledge, inputs_of
from agents.export.onnx.graph.values import Value, first_of
from agents.export.onnx.networks import logits_of
from agents.players.network import NetworkPlayer
from agents.ragged import TIE
from agents.runtime.settings import user_path
from scopa_env import (
    HOUSE_RULES,
    InputError,
    Position,
    Rules,
    RulesLike,
    View,
    __version__,
    format_cards,
    house_rules,
    parse_cards,
)
from scopa_env.engine.rules.bits import CARDS
from scopa_env.files import creating, refuse_existing
from scopa_env.players import PlayerName, numbered_levels

FORMAT = 1
OUTPUTS = {
    "probabilities": Port(("moves",), "the chance that the player makes each of `legal_moves`"),
    "logits": Port(("moves",), "the network's score for each. Their softmax is its distribution"),
}
_CHECKED_DEALS = 2
# Far above rounding, and far below what a wrong input does to a logit.
_TOLERANCE = 1e-3
_TRACEABLE = "Use only tensor operations in your class, with no branch on its inputs or their size"


def _outputs(player: NetworkPlayer, rules: Rules) -> dict[str, Value]:
    logits = logits_of(player, checked_knowledge(rules)).reshape(-1)
    chances = logits.softmax() if player.draws_randomly else first_of(logits >= logits.max() - TIE)
    return {"probabilities": chances, "logits": logits}


def _description(name: str, player: NetworkPlayer, rules: Rules) -> dict[str, Any]:
    return {
        "kind": "onnx",
        "format": FORMAT,
        "package_version": __version__,
        "player": PlayerName.parse(name).with_levels(numbered_levels([name])).text,
        "weights_sha256": player.agent.digest(),
        "mixed": player.draws_randomly,
        "game": rules.game,
        "rules": house_rules(rules),
        "all_rules": {key: getattr(rules, key) for key in HOUSE_RULES}
        | {"pack": format_cards(rules.pack)},
        "cards": [str(card) for card in parse_cards(range(CARDS))],
        "inputs": {key: port.meaning for key, port in INPUTS.items()},
        "outputs": {key: port.meaning for key, port in OUTPUTS.items()},
    }


def _random_views(rules: Rules) -> Iterator[View]:
    generator = random.Random(0)
    for _ in range(_CHECKED_DEALS):
        position = Position.from_deck(generator.sample(rules.pack, len(rules.pack)), rules, "match")
        while position.to_move is not None:
            yield position.view(position.to_move)
            position = position.play(generator.choice(position.legal_moves))


def _check(name: str, player: NetworkPlayer, rules: Rules, content: bytes) -> None:
    """Tracing a class of the user's own can go wrong in silence."""
    from agents.export.onnx.model import session_of

    cure = _TRACEABLE if player.agent.architecture.custom else "Upgrade onnxruntime"
    advice = f"{cure}, or serve the player from Python with scopa-bot."
    views = list(_random_views(rules))
    expected = np.concatenate([player.model.logits(Views.of(view)) for view in views])
    if not np.isfinite(expected).all():
        raise InputError(f"{name} gives scores that are not finite. Train it again.")
    try:
        session = session_of(content)
        found = np.concatenate([session.run(["logits"], inputs_of(view))[0] for view in views])
    except Exception as error:  # onnxruntime's errors have no common class.
        raise InputError(f"onnxruntime cannot run {name} ({error}). {advice}") from None
    if found.shape != expected.shape or not np.allclose(found, expected, _TOLERANCE, _TOLERANCE):
        raise InputError(f"In ONNX, {name} scores moves otherwise than in Python. {advice}")


def _new_file(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or not os.path.basename(path):  # noqa: PTH119
        raise InputError(f"{path!r} does not name a file. Give one such as bot.onnx.")
    file = user_path(path)
    refuse_existing(file)
    if not os.path.isdir(file.parent):  # noqa: PTH112 (never raises)
        raise InputError(f"There is no folder {file.parent}. Make it first, or choose another.")
    return file


def export_onnx(
    player: str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    game: str | None = None,
    rules: RulesLike = None,
) -> dict[str, Any]:
    """Write a network, with its features, to a new ONNX file. Gives its metadata, and `path`.

    By default the game and the rules are those that the network was trained for.
    """
    from agents.export.onnx.model import serialised

    file = _new_file(path)
    if not isinstance(player, str | os.PathLike):
        raise InputError(f"Give a player's name or path, such as 'hard_net', not {player!r}.")
    name = player.strip() if isinstance(player, str) else f"file:{os.fspath(player)}"
    network = load_network(name, rules.game if game is None and isinstance(rules, Rules) else game)
    resolved = rules_for(network.agent.rules, rules)
    about = _description(name, network, resolved)
    content = serialised(_outputs(network, resolved), OUTPUTS, {"scopa_env": json.dumps(about)})
    _check(name, network, resolved, content)
    with creating(file) as draft:
        draft.write(content)
    return about | {"path": str(file)}

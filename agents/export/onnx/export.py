"""`export_onnx`: finds a player's network, and writes it as a checked ONNX file."""

import json
import os
import random
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from agents.export.onnx.knowledge import checked_knowledge
from agents.export.onnx.networks import logits_of
from agents.export.onnx.sources import find_network
from agents.export.onnx.values import Value, first_of
from agents.players.network import NetworkPlayer
from agents.players.onnx.format import FORMAT, INPUTS, OUTPUTS, inputs_of
from agents.ragged import TIE
from agents.runtime.formats import METADATA_KEY
from agents.runtime.settings import user_path
from scopa_env import (
    CARDS,
    HOUSE_RULES,
    GameLike,
    InputError,
    Position,
    Rules,
    RulesLike,
    View,
    Views,
    __version__,
    format_cards,
    house_rules,
    parse_cards,
    resolve_rules,
)
from scopa_env.files import creating, refuse_existing
from scopa_env.players import PlayerLike

if TYPE_CHECKING:
    from torch.nn import Module

# The rules that the graph follows, or that do not bear on a move.
EXPRESSED = {
    *("target", "seats", "pack", "hand_size", "table_size", "redeal_kings"),
    *("asso_piglia_tutto", "asso_scopa", "quindici", "fewest_cards", "last_card_scopa"),
    *("napola", "re_bello", "partial_primiera"),
}


def rules_for(trained: Rules, given: RulesLike) -> Rules:
    """The rules that a network was trained for, with these changes. `Rules` replace them whole."""
    if given is None or isinstance(given, Mapping):
        given = house_rules(trained) | dict(given or {})
    rules = resolve_rules(trained.game, given)
    if foreign := sorted(house_rules(rules).keys() - EXPRESSED):
        raise InputError(
            f"An ONNX file cannot express the rule {foreign[0]}. Export the player for a game "
            "without it, or serve it from Python with scopa-bot."
        )
    return rules


# The file


_CHECKED_DEALS = 2
# Far above rounding, and far below what a wrong input does to a logit.
_TOLERANCE = 1e-3
_TRACEABLE = (
    "Make your class draw no random numbers in eval mode and never branch on the number of moves"
)


def _outputs(player: NetworkPlayer, rules: Rules) -> dict[str, Value]:
    logits = logits_of(player.model, checked_knowledge(rules)).reshape(-1)
    probabilities = (
        logits.softmax() if player.draws_randomly else first_of(logits >= logits.max() - TIE)
    )
    return {"probabilities": probabilities, "logits": logits}


def _description(name: str, player: NetworkPlayer, rules: Rules) -> dict[str, Any]:
    return {
        "kind": FORMAT.kind,
        "format": FORMAT.version,
        "package_version": __version__,
        "player": name,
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
    """Run the file beside the player, since tracing a user's class can go wrong in silence."""
    from agents.players.onnx.runtime import cause_of, session_of

    cure = _TRACEABLE if player.agent.architecture.needs_torch else "Upgrade onnxruntime"
    advice = f"{cure}, or serve the player from Python with scopa-bot."
    views = list(_random_views(rules))
    expected = np.concatenate([player.model.logits(Views.of(view)) for view in views])
    if not np.isfinite(expected).all():
        raise InputError(f"{name} gives scores that are not finite. Train it again.")
    try:
        session = session_of(content)
        found = np.concatenate([session.run(["logits"], inputs_of(view))[0] for view in views])
    except Exception as error:  # onnxruntime's errors have no common class.
        raise InputError(f"onnxruntime cannot run {name} ({cause_of(error)}). {advice}") from None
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
    player: "PlayerLike | Module",
    path: str | os.PathLike[str],
    *,
    game: GameLike | None = None,
    rules: RulesLike = None,
) -> dict[str, Any]:
    """Write a network, with the code of its inputs, to a new ONNX file that plays without Python.

    Args:
        player: A network's name or path, such as "hard_net" or a run's folder; the player that
            `agents.load` gives for one; or a `torch.nn.Module` with the interface of a network,
            which is left as it is.
        path: The file to write.
        game: A game's name, or whole `Rules`. By default, the game that the network was trained
            for. A module cannot tell that, so its default is "scopa".
        rules: Changes to the house rules that it was trained for.

    Returns:
        The file's metadata, and its `path`.

    Raises:
        InputError: If the player has no network, ONNX cannot express it, or the file exists.
    """
    from agents.export.onnx.model import serialised

    file = _new_file(path)
    if isinstance(game, Rules):
        rules = resolve_rules(game, rules)
        game = None
    if game is None and isinstance(rules, Rules):
        game = rules.game
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"torch\.")  # of a module that is only tried out
        name, network = find_network(player, game, rules)
        resolved = rules_for(network.agent.rules, rules)
        about = _description(name, network, resolved)
        outputs = _outputs(network, resolved)
        content = serialised(outputs, OUTPUTS, {METADATA_KEY: json.dumps(about)})
        _check(name, network, resolved, content)
    with creating(file) as draft:
        draft.write(content)
    return about | {"path": str(file)}

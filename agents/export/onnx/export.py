"""`export_onnx`: finds a player's network, and writes it as a checked ONNX file."""

import json
import os
import random
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from agents.export.onnx.knowledge import INPUTS, Port, checked_knowledge, inputs_of
from agents.export.onnx.networks import logits_of
from agents.export.onnx.values import Value, first_of
from agents.networks.agent import OtherGame
from agents.players.levels import WEIGHTS
from agents.players.network import NetworkPlayer
from agents.ragged import TIE
from agents.runtime.settings import user_path
from scopa_env import (
    ALL_GAMES,
    CARDS,
    GAMES,
    HOUSE_RULES,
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
from scopa_env.players import PlayerName, load, numbered_levels

_SHIPPED = ("easy", "medium", "hard_net")
_SEARCHES = ("hard", "master", "responder")
_OWN = "a run's folder or its agent.safetensors"
# The rules that the graph follows, or that do not bear on a move.
EXPRESSED = {
    *("target", "seats", "pack", "hand_size", "table_size", "redeal_kings"),
    *("asso_piglia_tutto", "asso_scopa", "quindici", "fewest_cards", "last_card_scopa"),
    *("napola", "re_bello", "partial_primiera"),
}


def _way_out(game: str) -> str:
    if game in GAMES:
        return f"Name {', '.join(_SHIPPED)}, or {_OWN}."
    return f"No network ships for {game}. Train one, and name {_OWN}."


def _network_of_search(name: PlayerName, game: str) -> str:
    """What to export in place of a search, in words."""
    if (inner := name.inner) and name.kind != "responder":
        if inner.kind in _SEARCHES:
            return _network_of_search(inner, game)
        try:
            _check_kind(inner, game)
        except InputError as error:
            return str(error)
        path = PlayerName.parse(inner.file)
        return (
            f"Export its network, {path if inner.kind == 'file' and path.is_bare_path else inner}."
        )
    if game not in GAMES:
        return _way_out(game)
    if name.level == 1:
        return "Export its network, hard_net@1."
    sparse = WEIGHTS / game / "sparse.safetensors"
    return f"Export its network, hard_net. It also asks a sparse one, {sparse}."


def _check_kind(name: PlayerName, game: str) -> None:
    """Refuse a player without a network, by its name: loading it might start a program."""
    if not name.is_known:
        load(name.text, game)  # This refuses it, with the nearest known name.
    if name.kind in _SEARCHES:
        raise InputError(
            f"{name} searches, and a file can hold only a network. {_network_of_search(name, game)}"
        )
    if name.kind == "sample":
        return _check_kind(name.inner, game) if name.inner else None
    if name.kind in _SHIPPED and game not in GAMES:
        raise InputError(f"{name} plays only {', '.join(GAMES)}. {_way_out(game)}")
    if name.kind not in (*_SHIPPED, "file", "net"):
        raise InputError(f"{name} has no network to export. {_way_out(game)}")


def load_network(name: str, game: str | None) -> NetworkPlayer:
    """The player for this game, or without one, for the first game that it plays."""
    wanted, parsed = Rules(ALL_GAMES[0] if game is None else game).game, PlayerName.parse(name)
    if parsed.pair:
        raise InputError(
            f"{name} is a pair, and a file holds one network. Export {parsed.pair[0]} and "
            f"{parsed.pair[1]} one at a time."
        )
    _check_kind(parsed, wanted)
    for tried in (wanted, *ALL_GAMES):
        try:
            player = load(name, tried)
        except OtherGame:
            continue
        if game is not None and tried != wanted:
            raise InputError(
                f"{name} was trained for {tried}, not {wanted}. Leave the game out to export it "
                f"for {tried}, or name an agent trained for {wanted}."
            )
        assert isinstance(player, NetworkPlayer)
        return player
    raise AssertionError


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
    probabilities = (
        logits.softmax() if player.draws_randomly else first_of(logits >= logits.max() - TIE)
    )
    return {"probabilities": probabilities, "logits": logits}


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
    """Run the file beside the player, since tracing a user's class can go wrong in silence."""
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
    """Write a network, with the code of its features, to a new ONNX file that plays without Python.

    Args:
        player: A network's name or path, such as "hard_net" or a run's folder.
        path: The file to write.
        game: By default, the game that the network was trained for.
        rules: Changes to the house rules that it was trained for.

    Returns:
        The file's metadata, and its `path`.

    Raises:
        InputError: If the player has no network, ONNX cannot express it, or the file exists.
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

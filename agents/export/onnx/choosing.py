"""The network that a player's name stands for, or the reason why it has none to export."""

from collections.abc import Mapping

from agents.networks.agent import OtherGame
from agents.players.levels import WEIGHTS
from agents.players.network import NetworkPlayer
from scopa_env import ALL_GAMES, GAMES, InputError, Rules, RulesLike, house_rules, resolve_rules
from scopa_env.players import PlayerName, load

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
    """By the name alone, since loading another player might start a program or solve a game."""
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
    """Without a game, for the first that it plays."""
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
    """Those that a network was trained for, with the given changes. A `Rules` is taken whole."""
    if given is None or isinstance(given, Mapping):
        given = house_rules(trained) | dict(given or {})
    rules = resolve_rules(trained.game, given)
    if foreign := sorted(house_rules(rules).keys() - EXPRESSED):
        raise InputError(
            f"An ONNX file cannot express the rule {foreign[0]}. Export the player for a game "
            "without it, or serve it from Python with scopa-bot."
        )
    return rules

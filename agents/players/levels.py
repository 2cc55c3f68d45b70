"""The shipped opponents by name: each is a network, or a preset of the search around networks.

A numbered level plays as its release shipped it, for good. A stronger one gets the next number.
"""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from agents.networks.agent import Agent, read_standard_agent
from agents.networks.inference import NetworkModel
from agents.networks.inputs import has_rounds
from agents.players.network import NetworkPlayer
from agents.search import (
    GreedyModel,
    Model,
    Models,
    OpponentModel,
    PlayerModel,
    Preset,
    SearchPlayer,
    presets,
)
from scopa_env import CARDS, GAMES, InputError, Player, Rules
from scopa_env.players import GreedyPlayer, Levels, PlayerName, numbered_levels

WEIGHTS = Path(__file__).parents[1] / "weights"
LEVELS = ("easy", "medium", "hard_net", "hard", "master")
MAX_WORLDS = 100_000
# A known player's own move is certain, but for this: no sequence of plays may have probability 0.
_SURPRISES = 1e-9


def shipped(network: str, rules: Rules) -> Agent:
    """One of the files in `weights`: "easy", "medium", "hard" or "sparse"."""
    if rules.game not in GAMES:
        raise InputError(
            f"The shipped levels play {', '.join(GAMES)}, and not {rules.game}. Name nash, a "
            "baseline, an agent that you trained for it, or a search such as master:expert."
        )
    return read_standard_agent(str(WEIGHTS / rules.game / f"{network}.safetensors"), rules.game)


def has_usual_sizes(rules: Rules) -> bool:
    """Whether the seats, the hands, the table and the pack are those of the game's preset."""
    usual, sizes = Rules(rules.game), ("seats", "hand_size", "table_size", "pack")
    return all(getattr(rules, size) == getattr(usual, size) for size in sizes)


def _bare_network(kind: str, network: str, argument: str | None, rules: Rules) -> NetworkPlayer:
    PlayerName.of(kind, argument).refuse_argument()
    return NetworkPlayer(shipped(network, rules))


def load_easy(argument: str | None, rules: Rules) -> NetworkPlayer:
    return _bare_network("easy", "easy", argument, rules)


def load_medium(argument: str | None, rules: Rules) -> NetworkPlayer:
    return _bare_network("medium", "medium", argument, rules)


def load_hard_net(argument: str | None, rules: Rules) -> NetworkPlayer:
    return _bare_network("hard_net", "hard", argument, rules)


# The first levels: one model, and no opponent models.


def _first_level(player: Player, preset: Preset) -> SearchPlayer:
    """The search around any player, without what that player cannot tell it."""
    if not isinstance(player, NetworkPlayer):
        # Its probabilities may rank none of the moves that it would not make.
        return SearchPlayer(Models(PlayerModel(player)), replace(preset, candidates=CARDS))
    # A head that no loss has shaped answers with noise.
    untrained = player.agent.untrained
    if "belief" in untrained:
        _warn(untrained["belief"], "it deals the unseen cards uniformly")
    if preset.rollout_from and (setting := untrained.get("critic") or untrained.get("oracle")):
        preset = replace(preset, horizon=CARDS)
        _warn(setting, "it plays each world to the endgame, which is slower")
    return SearchPlayer(Models(player.model), preset)


def _warn(setting: str, instead: str) -> None:
    warnings.warn(
        f"This agent was trained with {setting}, so a head that the search would ask is "
        f"untrained. Instead, {instead}. Train without that setting for the full search.",
        stacklevel=2,
    )


def _worlds(name: PlayerName) -> int | None:
    return None if name.count is None else name.number(1, MAX_WORLDS)


def _inner_player(name: PlayerName, rules: Rules) -> Player:
    return name.inner.load(rules) if name.inner else NetworkPlayer(shipped("hard", rules))


def load_hard_1(argument: str | None, rules: Rules) -> SearchPlayer:
    """hard@1, or hard@1:PLAYER."""
    return _first_level(_inner_player(PlayerName.of("hard", argument), rules), presets.HARD_1)


def load_master_1(argument: str | None, rules: Rules) -> SearchPlayer:
    """master@1, with :N, :PLAYER or both."""
    name = PlayerName.of("master", argument)
    preset = presets.master_1(rules, _worlds(name))
    return _first_level(_inner_player(name, rules), preset)


# The second levels model the other seats, for which they need a sparse network.


def _shipped_models(rules: Rules) -> Models:
    """In Scopone the large network is the stronger, and the sparse one stands in for it."""
    # A numbered level never changes its moves, so these keep the arithmetic that they came with.
    quick = NetworkModel.of(shipped("sparse", rules), wraps=True)
    large = NetworkModel.of(shipped("hard", rules))
    prior, other = (quick, large) if has_rounds(Rules(rules.game)) else (large, quick)
    other.warns = False  # The prior says so if the rules are foreign.
    return Models.with_usual_opponents(prior, quick, large)


def _is_quick(agent: Agent) -> bool:
    """Whether a search can ask its policy and its critic thousands of times for a move."""
    return agent.architecture.sparse > 0 and "critic" not in agent.untrained


def _models_others(name: PlayerName, rules: Rules) -> bool:
    """Whether a second level can model the other seats, for which it needs a quick network."""
    if name.inner is None:
        return has_usual_sizes(rules)
    is_file = name.inner.kind == "file"
    return is_file and _is_quick(read_standard_agent(name.inner.argument, rules.game))


def _second_level(name: PlayerName, rules: Rules, preset: Preset, first: Preset) -> SearchPlayer:
    """A search by `preset`, or by the `first` level's where it cannot model the other seats."""
    if not _models_others(name, rules):
        # A bare level keeps to its limit of work under every house rule.
        first = first if name.inner else replace(first, steps=preset.steps)
        return _first_level(_inner_player(name, rules), first)
    if name.inner is None:
        return SearchPlayer(_shipped_models(rules), preset)
    return _on_quick_agent(read_standard_agent(name.inner.argument, rules.game), preset)


def _on_quick_agent(agent: Agent, preset: Preset) -> SearchPlayer:
    model = NetworkModel.of(agent)
    return SearchPlayer(Models.with_usual_opponents(model, model), preset)


def load_hard_2(argument: str | None, rules: Rules) -> SearchPlayer:
    """hard, or hard:PLAYER."""
    return _second_level(
        PlayerName.of("hard", argument), rules, presets.hard_2(rules), presets.HARD_1
    )


def load_master_2(argument: str | None, rules: Rules) -> SearchPlayer:
    """master, with :N, :PLAYER or both."""
    name = PlayerName.of("master", argument)
    worlds = _worlds(name)
    return _second_level(
        name, rules, presets.master_2(rules, worlds), presets.master_1(rules, worlds)
    )


def hard_on(agent: Agent) -> SearchPlayer:
    """The player that hard:FILE would be, if the agent were written to FILE."""
    if _is_quick(agent):
        return _on_quick_agent(agent, presets.hard_2(agent.rules))
    return _first_level(NetworkPlayer(agent), presets.HARD_1)


def load_responder(argument: str | None, rules: Rules) -> SearchPlayer:
    """responder:PLAYER, or responder:N:PLAYER."""
    name, small_game = PlayerName.of("responder", argument), rules.game not in GAMES
    if name.inner is None:
        raise InputError("Name the player to answer, as in responder:hard_net.")
    worlds, greedy = _worlds(name), GreedyModel()
    models = Models.with_usual_opponents(greedy, greedy) if small_game else _shipped_models(rules)
    player = name.inner.load(rules)
    if isinstance(player, SearchPlayer):
        # Thousands of its searches for one move would take minutes, so its prior stands in.
        opponent = OpponentModel(player.models.prior, 1, temperature=0.5, epsilon=0.03)
    else:
        model: Model = GreedyModel() if type(player) is GreedyPlayer else PlayerModel(player, 0)
        opponent = OpponentModel(model, 1, temperature=1, epsilon=_SURPRISES)
    preset = presets.responder(rules, worlds, small_game, not isinstance(player, SearchPlayer))
    return SearchPlayer(replace(models, opponents=(opponent,)), preset)


def levels_used(
    names: Iterable[str | PlayerName], rules: Rules, levels: Levels | None = None
) -> Levels:
    """What to record of the players' levels. `levels` says what the bare ones were loaded as.

    A second level that cannot model the others searches as the first, and is recorded so. The key
    is a bare level. Where that stood for two, the older has its player's whole name as the key.
    """
    singles = [single for name in names for single in PlayerName.parse(name).walk()]
    levels = numbered_levels(singles) if levels is None else levels
    found = {}
    for single in singles:
        second = levels.get(single.entry, single.entry) in ("hard@2", "master@2")
        if second and not _models_others(single, rules):
            found[single] = f"{single.kind}@1"
        elif single.entry in levels:
            found[single] = levels[single.entry]
    used = Levels()
    for single, level in sorted(found.items(), key=lambda item: item[1] not in levels.values()):
        if used.setdefault(single.entry, level) != level:
            used[single.text] = level
    return used

"""OpenSpiel's game and state, over the tree of a deal."""

import random
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import pyspiel

from scopa_env.adapters.openspiel.observer import Observer
from scopa_env.adapters.openspiel.tree import CHANCE, TERMINAL, Node, deal_anew
from scopa_env.engine import kernels
from scopa_env.engine.rules.bits import CARDS, card_of
from scopa_env.engine.rules.sizes import cards_dealt, deal_length, seat_after, side_of
from scopa_env.errors import InputError
from scopa_env.game.cards import (
    Card,
    Move,
    card_set,
    cards_in,
    format_cards,
    pack_move,
    parse_cards,
)
from scopa_env.game.facts import read_seat
from scopa_env.game.rules import (
    ALL_GAMES,
    HOUSE_RULES,
    Rules,
    RulesLike,
    house_rules,
    new_games,
    resolve_rules,
)


def _parameters(rules: dict[str, Any]) -> dict[str, Any]:
    """A match's target means nothing in one deal."""
    return {key: value for key, value in rules.items() if key != "target"}


def _game_type(name: str) -> Any:
    preset, kind = Rules(name), pyspiel.GameType
    defaults = {key: getattr(preset, key) for key in HOUSE_RULES} | {
        "pack": format_cards(preset.pack)
    }
    return kind(
        short_name=name,
        long_name=name.replace("_", " ").title(),
        dynamics=kind.Dynamics.SEQUENTIAL,
        chance_mode=kind.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kind.Information.IMPERFECT_INFORMATION,
        utility=kind.Utility.ZERO_SUM,
        reward_model=kind.RewardModel.TERMINAL,
        max_num_players=4,
        min_num_players=preset.seats,
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_parameters(defaults),
    )


def _widest_margin(rules: Rules) -> int:
    """A bound: what a side scores with the whole pack, and a scopa for each of its plays."""
    games = new_games(rules, 1)
    games["piles"][0, 0], games["scope"][0, 0] = card_set(rules.pack), deal_length(rules) // 2
    kernels.finish_deals(games)
    return int(games["score"][0, 0])


class Game(pyspiel.Game):
    """One deal. Player 0 leads, and each seat's return is its side's margin."""

    name: str

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        self.rules = rules = resolve_rules(self.name, params)
        self.root, margin = Node.root(rules), _widest_margin(rules)
        info = pyspiel.GameInfo(
            num_distinct_actions=CARDS,
            max_chance_outcomes=CARDS,
            num_players=rules.seats,
            min_utility=-margin,
            max_utility=margin,
            utility_sum=0,
            # A card is played once at most, and picked from the table once at most.
            max_game_length=deal_length(rules) + self.max_chance_nodes_in_history(),
        )
        super().__init__(_game_type(self.name), info, house_rules(rules))

    def __reduce__(self) -> tuple[Any, ...]:
        return load_game, (self.name, house_rules(self.rules))

    def new_initial_state(self) -> "State":
        return State(self)

    def max_chance_nodes_in_history(self) -> int:
        return cards_dealt(self.rules, deal_length(self.rules))

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer:
        if isinstance(iig_obs_type, dict):  # C++ leaves the type out, rather than give None.
            iig_obs_type, params = None, iig_obs_type
        if params:
            raise InputError(f"The observer of {self.name} has no parameters. Drop {params}.")
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        return Observer(self.rules, kind)


class State(pyspiel.State):
    """OpenSpiel copies and pickles the attributes, so the node is the only one."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.node = game.root

    def __reduce__(self) -> tuple[Any, ...]:
        return state_after, (self.get_game(), self.node.actions)

    def __str__(self) -> str:
        steps = zip(self.full_history(), self.node.actions, strict=True)
        return " ".join(f"{'+' * (step.player == CHANCE)}{Card(card)}" for step, card in steps)

    def current_player(self) -> int:
        return self.node.player

    def is_terminal(self) -> bool:
        return self.node.player == TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(self.node.outcomes())

    def _legal_actions(self, player: int) -> list[int]:
        return list(self.node.branches)

    def _apply_action(self, action: int) -> None:
        self.node = self.node.child(action)

    def _action_to_string(self, player: int, action: int) -> str:
        verb = "deal" if player == CHANCE else "take" if self.node.begun else "play"
        return f"{verb} {Card(action)}"

    def returns(self) -> list[float]:
        score = self.node.games["score"][0].tolist()
        sides = map(side_of, range(self.node.rules.seats))
        return [float(score[side] - score[1 - side]) for side in sides]

    def resample_from_infostate(self, player_id: int, sampler: Callable[[], float]) -> "State":
        """A state that the seat cannot tell from this one, as likely as chance alone makes it."""
        node, seat = self.node, read_seat("player_id", player_id, self.node.rules)
        if len(node.dealt) == 1:  # Nothing is hidden while the table is being dealt.
            return state_after(self.get_game(), node.actions)
        cards = iter(
            deal_anew(node.rules, node.dealt[0], node.plays, seat, node.hand(seat), sampler)
        )
        steps = self.full_history()
        actions = [next(cards) if step.player == CHANCE else step.action for step in steps]
        return state_after(self.get_game(), actions)


def state_after(game: Game, actions: Iterable[int]) -> State:
    state = State(game)
    for action in actions:
        state.apply_action(action)
    return state


def state_knowing(game: Game, table: int, plays: Sequence[int], hand: int, seed: int = 0) -> State:
    """A state with this opening table and these plays, in which the seat to move has this hand."""
    seat, sampler = seat_after(game.rules, 0, len(plays)), random.Random(seed).random
    state, cards = State(game), iter(deal_anew(game.rules, table, plays, seat, hand, sampler))
    while (node := state.node).player == CHANCE or len(node.plays) < len(plays):
        chance = node.player == CHANCE
        state.apply_action(next(cards) if chance else node.action_to(plays[len(node.plays)]))
    return state


def state_named(game: Game, text: str) -> State:
    """A state in which the seat to move has this information-state string."""
    with suppress(ValueError, LookupError, StopIteration):
        parts = {key: rest for key, _, rest in (part.partition(" ") for part in text.split(" | "))}
        table, dealt, begun = (
            card_set(parse_cards(cards.strip("-")))
            for cards in (parts["opening"], parts["dealt"], parts.get("begun", ""))
        )
        plays = [pack_move(Move.parse(play)) for play in parts["plays"].split(", ") if play != "-"]
        hand = dealt & ~card_set(map(card_of, plays))
        state = state_knowing(game, table, plays, hand)
        for card in cards_in(begun & hand) + cards_in(begun & ~hand):
            state.apply_action(card)
        if state.node.branches and state.information_state_string() == text:
            return state
    raise InputError(f"{text!r} is no information state of a seat to move in {game}.")


def load_game(game: str = "scopa", rules: RulesLike = None) -> Game:
    """`pyspiel.load_game`, with the rules as the rest of this package takes them."""
    return _load(resolve_rules(game, rules))


@cache
def _load(rules: Rules) -> Game:
    game: Game = pyspiel.load_game(rules.game, _parameters(house_rules(rules)))
    return game


# OpenSpiel lets go of a factory after Python has stopped, which only a class survives.
for _name in ALL_GAMES:
    pyspiel.register_game(_game_type(_name), type("Game", (Game,), {"name": _name}))

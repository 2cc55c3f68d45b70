"""The games that the OpenSpiel tests play, and ways to walk them."""

import dataclasses
import random

import pyspiel
import pytest

from scopa_env import (
    Move,
    Position,
    Rules,
    parse_cards,
)
from scopa_env.adapters.openspiel import load_game
from tests.helpers import deck_with

# Small enough to walk whole. Three cards of a rank make for a choice of ways.
WAYS = Rules("scopa_tiny", pack="1D 2D 3D 1C 1S", hand_size=2, table_size=1)
ROUNDS = Rules("scopa", pack="1C 7D 7C 8D 8S", hand_size=1, table_size=1, quindici=True)
FOUR_SEATS = dataclasses.replace(ROUNDS, seats=4)
KINGS = Rules(
    "scopa_tiny", pack="7D 10D 1C 10C 10S 10B", hand_size=1, table_size=3, redeal_kings=True
)
WALKED = {"ways": WAYS, "rounds": ROUNDS, "four": FOUR_SEATS, "kings": KINGS}
each_walked = pytest.mark.parametrize("rules", WALKED.values(), ids=WALKED)
# Its leader's 5D has dozens of ways.
CROWDED = Rules("scopa", quindici=True, table_size=8)
CROWDED_TABLE, CROWDED_HANDS = "1D 2D 3D 1C 2C 3C 4C 4S", "5D 6D 7D 8D 9D 10D"


def game_of(rules):
    return load_game(rules.game, rules)


def after(game, actions):
    state = game.new_initial_state()
    for action in parse_cards(actions):
        state.apply_action(action)
    return state


def crowded():
    position = Position.from_deck(deck_with(f"{CROWDED_HANDS} {CROWDED_TABLE}"), CROWDED)
    return after(game_of(CROWDED), f"{CROWDED_TABLE} {CROWDED_HANDS}"), position


def random_states(game, seed):
    generator, state = random.Random(seed), game.new_initial_state()
    while not state.is_terminal():
        yield state
        actions, chances = state.legal_actions(), dict(state.chance_outcomes())
        state = state.child(generator.choices(actions, [chances.get(a, 1) for a in actions])[0])
    yield state


def cards_dealt(state):
    return [step.action for step in state.full_history() if step.player == pyspiel.PlayerId.CHANCE]


def plays_shown(state):
    """The whole moves, as an information state lists them."""
    text = state.information_state_string(0).split(" | ")[3].removeprefix("plays ")
    return [Move.parse(move) for move in text.split(", ") if move != "-"]


def whole_moves(state, policy=None, chance=1.0):
    """The move at the end of each sequence of actions, and its chance under a policy."""
    for action in state.legal_actions():
        child = state.child(action)
        reach = chance * (policy.action_probabilities(state)[action] if policy else 1)
        if len(plays := plays_shown(child)) > len(plays_shown(state)):
            yield plays[-1], reach
        else:
            yield from whole_moves(child, policy, reach)

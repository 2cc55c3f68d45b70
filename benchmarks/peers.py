"""Other environments under random legal play, each as a function that makes some steps."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np

# Plays for a moment and gives the number of steps made.
Burst = Callable[[], int]


def aec(env: Any) -> Burst:
    """PettingZoo's usual loop. The closing `step(None)` calls cost time and count for nothing."""
    env.reset(seed=0)

    def burst() -> int:
        steps = 0
        env.reset()
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(random.choice(observation["action_mask"].nonzero()[0].tolist()))
                steps += 1
        return steps

    return burst


def tic_tac_toe() -> Burst:
    import pettingzoo

    return aec(pettingzoo.make("aec", "classic/tictactoe-v3"))


def hearts() -> Burst:
    """Through the buffer API. Hearts has an information-state tensor and no other observation."""
    import pyspiel
    from open_spiel.python.observation import INFO_STATE_OBS_TYPE, make_observation

    game = pyspiel.load_game("hearts")
    observation = make_observation(game, INFO_STATE_OBS_TYPE)

    def burst() -> int:
        steps = 0
        state = game.new_initial_state()
        while not state.is_terminal():
            legal = state.legal_actions()
            if not state.is_chance_node():
                observation.set_from(state, state.current_player())
                state.legal_actions_mask()
                steps += 1
            state.apply_action(random.choice(legal))
        return steps

    return burst


def leduc(size: int) -> Burst:
    """Choice, step and restart in one compiled function."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("leduc_holdem")
    step = jax.vmap(auto_reset(env.step, env.init))

    def advance(state: Any, key: Any) -> tuple[Any, Any]:
        key, choosing, stepping = jax.random.split(key, 3)
        actions = jax.random.categorical(choosing, jax.numpy.log(state.legal_action_mask))
        return step(state, actions, jax.random.split(stepping, size)), key

    compiled, key = jax.jit(advance), jax.random.PRNGKey(0)
    carry = [jax.jit(jax.vmap(env.init))(jax.random.split(key, size)), key]

    def burst() -> int:
        carry[:] = compiled(*carry)
        np.asarray(carry[0].observation), np.asarray(carry[0].legal_action_mask)
        return size

    return burst

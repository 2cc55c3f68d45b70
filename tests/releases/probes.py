"""Questions that are put to a release when it is frozen, and again to every later one.

They use only what the releases document, so that they run on each of them.
"""

import argparse
import hashlib
import importlib.metadata
import inspect
import random
import sys
from importlib import import_module
from unittest import mock

import gymnasium
import numpy as np
import pettingzoo

import agents
import scopa_env
from scopa_env import Move, Position, Rules, View, Views

LEVELS = ("easy", "medium", "hard_net", "hard", "master")
BASELINES = ("random", "greedy", "expert", "ismcts")
PUBLIC_MODULES = ("scopa_env", "scopa_env.pictures", "agents")


def decks(rules):
    generator = random.Random(str(rules))
    while True:
        yield sorted(range(40), key=lambda _: generator.random())


def self_play(name, game, house, episode, deals):
    """The moves of some deals in which one player fills every seat."""
    rules = Rules(game, **house)
    player, pack, lines = agents.load(name, game, 5, rules=rules), decks(rules), []
    position = None
    for _ in range(deals):
        if position is None or position.done:
            position = Position.from_deck(next(pack), rules, episode)
        else:
            position = position.next_deal(next(pack))
        while position.to_move is not None:
            position = position.play(player.choose(position.view(position.to_move)))
        lines.append(", ".join(str(play.move) for play in position.history))
    return lines


def other_moves(name, game, house, episode, lines):
    """Along the deals that `self_play` gave: how many of the player's moves are now others."""
    rules = Rules(game, **house)
    player, pack, others = agents.load(name, game, 5, rules=rules), decks(rules), 0
    position = None
    for line in lines:
        if position is None or position.done:
            position = Position.from_deck(next(pack), rules, episode)
        else:
            position = position.next_deal(next(pack))
        for move in map(Move.parse, line.split(", ")):
            others += player.choose(position.view(position.to_move)) != move
            position = position.play(move)
    return others


def _digest(arrays):
    digest = hashlib.sha256()
    for array in arrays:
        scaled = np.round(np.asarray(array) * 997.0)
        digest.update(np.where(abs(scaled) < 2**31, scaled, -(2**31)).astype("<i4").tobytes())
    return digest.hexdigest()[:12]


def _play_aec(env):
    if not env.agents:
        env.reset(seed=1)
    for _ in range(60):
        seen, reward, ended, _, info = env.last()
        yield _digest([*seen.values(), reward, list(info.values())])
        if ended:
            env.reset()
        else:
            env.step(seen["action_mask"].argmax())


def _play_parallel(env):
    for _ in range(60):
        if not env.agents:
            env.reset()
        masks = {agent: env.aec.observe(agent)["action_mask"] for agent in env.agents}
        seen, rewards, *_ = env.step({agent: mask.argmax() for agent, mask in masks.items()})
        yield _digest([*seen["player_1"].values(), list(rewards.values())])


def _play_gymnasium(env):
    for _ in range(25):
        seen, reward, ended, *_ = env.step(env.unwrapped.action_masks().argmax(axis=-1))
        yield _digest([*(seen.values() if isinstance(seen, dict) else [seen]), reward, ended])
        if isinstance(env, gymnasium.Env) and ended:
            env.reset()


def _play_batch(games):
    for _ in range(50):
        step = games.step_moves(games.moves().counts - 1)
        yield _digest([step.observation, step.rewards, step.done])


def _play_on(position):
    while position.to_move is not None:
        position = position.play(position.legal_moves[-1])
    yield from map(str, [*position.history, position.points])


def _choose(player):
    position = Position.from_deck(next(decks("for a player")), Rules("scopa"))
    while not position.done:
        position = position.play(player.choose(position.view(position.to_move)))
    yield from map(str, position.history)


def behaviour(thing):
    """What an object does when it is used, as one line."""
    kinds = {
        pettingzoo.AECEnv: _play_aec,
        pettingzoo.ParallelEnv: _play_parallel,
        (gymnasium.Env, gymnasium.vector.VectorEnv): _play_gymnasium,
        scopa_env.batch: _play_batch,
        Position: _play_on,
        View: lambda view: [repr(view), str(view.legal_moves), *_play_on(view.sample(1))],
        Views: lambda views: [*map(repr, views), _digest([views.moves(features=1).features])],
        scopa_env.Player: _choose,
        scopa_env.Record: lambda record: [record.to_json()],
        (scopa_env.Step, scopa_env.Moves): lambda arrays: [
            _digest(getattr(arrays, name) for name in arrays.__dataclass_fields__)
        ],
        object: lambda value: [repr(value)],
    }
    use = next(use for kind, use in kinds.items() if isinstance(thing, kind))
    return "; ".join(use(thing))


def _parameters(function):
    """[name, kind, default] for each. A missing default is None, and any other is text."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)] for p in parameters
    ]


def _flags(main):
    found = []

    def stop(parser, *_):
        found.extend(word for action in parser._actions for word in action.option_strings)
        sys.exit()

    with mock.patch.multiple(argparse.ArgumentParser, parse_args=stop, parse_intermixed_args=stop):
        try:
            main()
        except SystemExit:
            return found


def _defaults(values, prefix=""):
    for key, value in values.items():
        if isinstance(value, dict) and value:
            yield from _defaults(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def surface():
    """Every public name with its parameters, and every flag, setting and registered id."""
    things = {
        f"{module}.{name}": getattr(import_module(module), name)
        for module in PUBLIC_MODULES
        for name in import_module(module).__all__
    }
    things["gymnasium.make"] = type(gymnasium.make("scopa_env/Scopa-v0"))
    things["gymnasium.make_vec"] = type(gymnasium.make_vec("scopa_env/Scopa-v0"))
    for path, thing in list(things.items()):
        for base in reversed(getattr(thing, "__mro__", ())):
            if base.__module__.startswith(("scopa_env", "agents")):
                members = (name for name in vars(base) if not name.startswith("_"))
                things |= {f"{path}.{name}": getattr(thing, name) for name in members}
    entries = importlib.metadata.distribution("scopa-env").entry_points
    commands = {entry.name: entry for entry in entries.select(group="console_scripts")}
    train = import_module("agents.training.config").TrainConfig().model_dump()
    evaluate = import_module("agents.evaluation.config").EvaluateConfig().model_dump()
    return {
        "names": {path: _parameters(thing) for path, thing in things.items()},
        "flags": {
            name: [] if name in ("scopa-train", "scopa-evaluate") else _flags(entry.load())
            for name, entry in commands.items()
        },
        "settings": dict(_defaults({"train": train, "evaluate": evaluate})),
        "players": sorted(entry.name for entry in entries.select(group="scopa_env.players")),
        "ids": sorted(name for name in gymnasium.registry if name.startswith("scopa_env/")),
    }
